//! Format 1 holds advice with commands that can crash a server or block a job, so its advice is
//! never shown. These steps take its place.

use lltop_model::finding::FindingKind;

pub fn generic(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::MetadataStorm => {
            "If it happens again, ask the owner of the job why it opens or looks up so many files."
        }
        FindingKind::BandwidthHog => {
            "If it slows other users again, ask the owner of the job to reduce or postpone its I/O."
        }
        FindingKind::SmallIo => {
            "Ask the owner of the job for requests of 1 MiB or more, without O_DIRECT or a sync after each."
        }
        FindingKind::LockFight => {
            "Look for a file or directory that several nodes change at once, and give each node its own."
        }
        FindingKind::HotTarget => {
            "Ask the owner of the busy files to stripe new files over more OSTs."
        }
        FindingKind::SlowTarget => {
            "Check the server's logs from that time for a failing disk or a rebuild."
        }
        FindingKind::Queueing => "Check which jobs and clients used that server at the time.",
    }
}

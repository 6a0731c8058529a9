//! The notices about how a frame was read, recorded or merged.

use jiff::tz::TimeZone;
use lltop_model::notice::list_targets;
use lltop_model::observation::{CollectionEvidence, Observation};
use lltop_model::{units, when};

use super::phrase::node_set;

const NO_JOBS_BY_NODE: &str = "no traffic is assigned to jobs by node";

/// `zone` is called only if the message shows a time.
pub fn message(
    evidence: &CollectionEvidence,
    notice: &Observation,
    zone: impl FnOnce() -> TimeZone,
) -> String {
    use CollectionEvidence::*;
    let hosts = || node_set(&notice.places);
    match evidence {
        SameMounts { counted_as } => format!("{}: same mounts as {counted_as}, so they are counted once, under that name", hosts()),
        ClientsNotConnected { targets } => format!("{}: not connected to {}", hosts(), list_targets(targets)),
        SchedulerFailed { cause } => format!("No response from the scheduler, so its names may be missing and {NO_JOBS_BY_NODE}: {cause}"),
        SchedulerLate => format!("The scheduler did not respond in time, so {NO_JOBS_BY_NODE}"),
        SchedulerHidesJobs => format!(
            "Slurm hides other users' jobs from this user (PrivateData), so {NO_JOBS_BY_NODE}; run lltop as root or as a Slurm operator"
        ),
        FileNotRead { cause } => format!("Not read, so any load in it is unknown: {cause}"),
        BaselineDamaged { path } => format!("{path}: Damaged counter lines skipped; saved text must not be wrapped, cut or quoted"),
        RepeatedReading { path, host } => format!(
            "{path} has several readings of {host}, and only the first counts; give each a file of its own"
        ),
        MemoryLimited { limit_bytes } => format!(
            "To stay within {} MiB of memory, small jobs and clients are summed; totals are exact",
            limit_bytes >> 20
        ),
        RecordingProblem { cause } => cause.clone(),
        FramesMerged { frames, from, to, measured_ms, has_holes } => {
            let zone = zone();
            let [from, to] = [from, to].map(|time| when::show(*time, &zone));
            let measured = units::duration(*measured_ms as f64 / 1000.0);
            let holes = if *has_holes { ", where some time was not recorded" } else { "" };
            format!("Means over {measured} measured from {from} to {to}{holes}; frames merged: {frames}")
        }
        SomeJobsFromScheduler => "Where job statistics were off, jobs are inferred from the scheduler's node allocation".into(),
        IdsSummed => "Too many ids to list: the smallest are summed as (others), and still count for their user, account and program".into(),
        FindingsOmitted { count } => format!("Shorter findings left out: {count}"),
    }
}

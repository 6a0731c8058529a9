//! Evidence about how a frame was read, recorded or merged.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::target::Target;

/// Something that a reader should know about the origin of a frame.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CollectionEvidence {
    /// The places show the same mounts as another client, so those are counted once.
    SameMounts {
        /// The name under which they are counted.
        counted_as: Arc<str>,
    },
    /// The places have lost their connection to targets.
    ClientsNotConnected {
        /// Those targets.
        targets: Vec<Target>,
    },
    /// The scheduler's command failed.
    SchedulerFailed {
        /// The error, which may quote the command.
        cause: String,
    },
    /// The scheduler did not confirm in time which jobs ran on which nodes.
    SchedulerLate,
    /// Slurm's `PrivateData` hides the jobs of other users.
    SchedulerHidesJobs,
    /// A file among saved text was skipped.
    FileNotRead {
        /// The error, which names the file.
        cause: String,
    },
    /// The saved text of the baseline has lines that could not be parsed.
    BaselineDamaged {
        /// The file or directory.
        path: String,
    },
    /// Saved text has several readings of one server, and only the first counts.
    RepeatedReading {
        /// The file or directory.
        path: String,
        /// The server.
        host: Arc<str>,
    },
    /// Small jobs and clients were summed, to stay within a memory limit.
    MemoryLimited {
        /// The limit.
        limit_bytes: u64,
    },
    /// A recording could not be written or read in full.
    RecordingProblem {
        /// The error, which may name a file.
        cause: String,
    },
    /// The frame is the mean of several.
    FramesMerged {
        /// How many.
        frames: u64,
        /// The start of the first.
        from: Timestamp,
        /// The end of the last.
        to: Timestamp,
        /// The time that was measured, in milliseconds.
        measured_ms: u64,
        /// Some time between `from` and `to` was not recorded.
        has_holes: bool,
    },
    /// In some merged frames, job statistics were off and jobs were inferred from the scheduler.
    SomeJobsFromScheduler,
    /// The merged frames have too many ids, so the smallest are summed.
    IdsSummed,
    /// The merged frames have too many findings, so the shortest are left out.
    FindingsOmitted {
        /// How many were left out.
        count: usize,
    },
}

//! What a server's sampler tells the collector.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::assemble::{Answer, JobAnswer};

use super::trouble::Trouble;

pub(super) type Reporter<'a> = &'a (dyn Fn(Report) + Sync);

pub(super) enum Report {
    /// With the NIDs that are new to this server.
    Clients(Box<Answer>, Vec<Arc<str>>),
    /// Until the next report, the client counters wait for the job statistics. Only the forced
    /// command of an older lltop does that.
    JobsAsked,
    Jobs(JobAnswer),
    Failed(Trouble),
    JobsFailed(Trouble),
    /// The job read has been running for so long.
    JobsOverdue(Duration),
    Health {
        is_healthy: bool,
        /// For how long "healthy" may be shown.
        valid_for: Duration,
    },
    /// With the cause, unless `lctl` simply printed nothing.
    HealthUnknown(Option<String>),
    /// Why its answers come as plain text from now on.
    Unreduced(String),
    /// Something to tell the user once.
    Notice(String),
}

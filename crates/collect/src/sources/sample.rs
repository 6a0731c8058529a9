//! What the sources of a server produce.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::log_event::LogEvent;
use lltop_model::usage::Reading;

use crate::counters::{ExportSample, JobSample};

pub(crate) enum ServerSample {
    /// With the NIDs that are new to this server.
    Exports(Box<ExportSample>, Vec<Arc<str>>),
    /// The server has begun to read its jobs in the same request as its exports, so the next
    /// exports must wait. Only the forced command of an older lltop does that.
    JobsStarted,
    Jobs(JobSample),
    /// The result of `health_check`, and the time until it is read again.
    Health {
        is_healthy: bool,
        period: Duration,
    },
    /// New messages in the kernel log.
    LogEvents(Vec<LogEvent>),
    /// The accounting of its targets, for each kind of owner.
    Usage(Vec<Reading>),
}

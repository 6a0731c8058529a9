//! What the flags decide about the sources of the load views.

use std::time::Duration;

use crate::counters::Selection;
use crate::driver::source::ReadTimeout;
use crate::reduce;

#[derive(Debug, Clone, Default)]
pub(crate) struct SourceSettings {
    pub interval: Duration,
    /// The value of `--timeout`.
    pub timeout: Option<Duration>,
    pub selection: Selection,
    pub reduce: reduce::Mode,
    pub is_persistent: bool,
    pub reads_recent_log: bool,
    pub usage_interval: Option<Duration>,
}

impl SourceSettings {
    /// The timeout for counters. By default it is the interval, and at least 7 s.
    pub fn counter_timeout(&self) -> Duration {
        let default = (self.interval).clamp(Duration::from_secs(7), ReadTimeout::LONGEST);
        self.timeout.unwrap_or(default)
    }
}

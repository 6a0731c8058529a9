//! How the load views read their hosts.

use std::time::Duration;

use lltop_transport::Connector;

use crate::counters::Selection;
use crate::driver::scheduler::FirstFrame;
use crate::reduce;
use crate::sources::settings::SourceSettings;

/// How load is read from servers or clients.
#[derive(Clone)]
pub struct LoadOptions {
    /// How hosts are reached.
    pub connector: Connector,
    /// The time between frames.
    pub interval: Duration,
    /// The longest silence of a host. By default it is the interval, and at least 7 s.
    pub timeout: Option<Duration>,
    /// Whether the first frame waits for every host.
    pub first_frame: FirstFrame,
    /// Which targets count.
    pub selection: Selection,
    /// Whether job statistics are read.
    pub jobs: JobUse,
    /// When the awk filter is used.
    pub reduce: reduce::Mode,
    /// Whether the kernel logs of the last few minutes count, and not only new messages.
    pub reads_recent_log: bool,
    /// How often servers are read for usage by owner, if at all.
    pub usage_interval: Option<Duration>,
}

/// What job statistics are needed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobUse {
    /// They are costly, so a view that cannot show them does not read them.
    None,
    /// For findings, or for views that may be chosen later.
    Extra,
    /// The first frame would be empty without them, so it waits for them.
    Rows,
}

impl LoadOptions {
    pub(super) fn source_settings(&self) -> SourceSettings {
        SourceSettings {
            interval: self.interval,
            timeout: self.timeout,
            selection: self.selection.clone(),
            reduce: self.reduce,
            reads_recent_log: self.reads_recent_log,
            usage_interval: self.usage_interval,
            is_persistent: self.connector.options().persist,
        }
    }
}

//! What the counters of a server gained between two responses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::TargetDelta;
use lltop_model::frame::JobStats;
use lltop_model::lifetime::Lifetimes;
use lltop_model::status::{ServerConnection, Service, TargetStatus};
use lltop_model::target::Target;

/// A server's complete response about its clients and targets.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExportSample {
    /// How long the response took. `None` for saved text.
    pub fetch_s: Option<f64>,
    /// The time until the server is read again if it is throttled, and otherwise 0.
    pub period_s: f64,
    /// Every target that it serves now.
    pub targets: Vec<TargetStatus>,
    /// The traffic of each target that has a baseline.
    pub deltas: Vec<TargetDelta>,
    /// The targets whose deltas may be too low, because of a reset or a new baseline.
    pub gaps: Vec<Target>,
    /// Its request queues.
    pub services: Vec<Service>,
    /// The totals of the counters that had no baseline.
    pub lifetimes: Lifetimes,
    /// The result of `health_check`, if the response has it.
    pub healthy: Option<bool>,
    /// The NIDs that belong to other servers.
    pub server_nids: Vec<Arc<str>>,
    /// The connections from other servers, for the targets whose UUIDs were read.
    pub server_connections: BTreeMap<Target, BTreeSet<ServerConnection>>,
    /// How many lines could not be parsed.
    pub skipped_lines: u64,
}

/// A server's complete response about its jobs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobSample {
    /// How long ago it was requested.
    pub age_s: f64,
    /// The time until the jobs are read again if they are throttled, and otherwise 0.
    pub period_s: f64,
    /// Whether any target has jobs.
    pub stats: JobStats,
    /// The traffic of each target that has a baseline.
    pub deltas: Vec<TargetDelta>,
    /// The targets whose deltas may be too low.
    pub gaps: Vec<Target>,
    /// How many lines could not be parsed.
    pub skipped_lines: u64,
}

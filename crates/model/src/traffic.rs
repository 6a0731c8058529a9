//! The traffic of all targets in a frame, by client or by job.

use std::sync::Arc;

use crate::delta::{TargetDelta, Who};
use crate::load::Load;
use crate::target::Kind;

/// Which counters a view was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The counters of each client: the servers' exports, or the clients' own.
    Clients,
    /// The servers' `job_stats`.
    JobStats,
    /// Client counters, attributed to the job that runs on each client.
    Scheduler,
}

/// One table of a frame's traffic: a delta for each target, with cells by client or by job.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Traffic {
    /// Sorted by target name. A target with only a baseline has no delta.
    pub deltas: Vec<FrameDelta>,
    /// Empty unless cells were left out to save space.
    pub folded: Vec<Folded>,
}

/// A target's delta in a frame, and whether it is new.
#[derive(Debug, Clone, PartialEq)]
pub struct FrameDelta {
    /// Shared with the later frames that repeat it.
    pub delta: Arc<TargetDelta>,
    /// False for a stale delta, which gives rates but was counted in an earlier frame.
    pub fresh: bool,
}

/// One client's or job's cells that were left out, added up over targets. The same cells, added
/// up over clients, are each delta's [folded](Who::is_folded) cells, so both totals stay exact.
#[derive(Debug, Clone, PartialEq)]
pub struct Folded {
    /// The client, job or group that made the traffic.
    pub who: Who,
    /// The name of the targets' file system.
    pub fs: Arc<str>,
    /// Whether the targets are OSTs or MDTs.
    pub kind: Kind,
    /// The sum of the cells that were left out.
    pub load: Load,
    /// Some of it comes from stale deltas.
    pub is_stale: bool,
}

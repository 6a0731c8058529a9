//! The traffic of all targets in a frame, by client or by job.

use std::sync::Arc;

use crate::delta::{TargetDelta, Who};
use crate::load::Load;
use crate::target::Kind;

/// Which counters a view was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Clients,
    JobStats,
    /// Client counters, charged to the job that runs on each client.
    Scheduler,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Traffic {
    /// By target name. A target with only a baseline has none.
    pub deltas: Vec<FrameDelta>,
    /// Empty unless cells were left out to save space.
    pub folded: Vec<Folded>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FrameDelta {
    pub delta: Arc<TargetDelta>,
    /// False for a held delta, which gives rates but was counted in an earlier frame.
    pub fresh: bool,
}

/// One client's or job's cells that were left out, added up over targets. The same cells, added
/// up over clients, are each delta's [folded](Who::is_folded) cells, so both totals stay exact.
#[derive(Debug, Clone, PartialEq)]
pub struct Folded {
    pub who: Who,
    pub fs: Arc<str>,
    pub kind: Kind,
    pub load: Load,
    /// Some of it comes from held deltas.
    pub held: bool,
}

//! What the counters had gained before lltop first read them. It shows how fast a target usually is.

use std::sync::Arc;

use crate::delta::Cell;
use crate::series::SeriesSet;
use crate::status::Service;
use crate::target::Target;

/// The totals of the counters that were read for the first time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lifetimes {
    /// The entries of one target are to be added. From clients, there is one for each mount.
    pub targets: Vec<TargetLifetime>,
    /// Each service, with its server.
    pub services: Vec<(Arc<str>, Service)>,
}

/// A target's totals since it was mounted, or since its counters were cleared.
#[derive(Debug, Clone, PartialEq)]
pub struct TargetLifetime {
    /// The OST or MDT.
    pub target: Target,
    /// The time that the totals cover. `None` before Lustre 2.15, and if they lack some clients.
    pub span_s: Option<f64>,
    /// The sum over its clients.
    pub traffic: Cell,
    /// Its histograms.
    pub series: SeriesSet,
}

impl Lifetimes {
    /// Adds the totals of other counters.
    pub fn append(&mut self, mut other: Self) {
        self.targets.append(&mut other.targets);
        self.services.append(&mut other.services);
    }
}

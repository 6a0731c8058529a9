//! What a rule is given, and what it returns.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::observation::{Detail, Observation, Rule};
use lltop_model::target::{Kind, Target};

use super::scene::Scene;

/// A rule's findings. An empty list means that all is well.
pub(super) type Checked = Result<Vec<Observation>, LackedData>;

/// A rule on load. Its kind is listed as unchecked when it lacks data.
pub(super) type LoadRule = dyn for<'a> Rule<Window<'a>, Checked>;

/// The frames do not show whether all is well.
#[derive(Debug)]
pub(super) struct LackedData;

/// The newest frame, and a few from just before it.
pub(super) struct Window<'a> {
    /// The newest frame, with its totals.
    pub scene: Scene<'a>,
    /// Oldest first.
    pub earlier: &'a [Arc<Frame>],
    /// False if clients are read and none of them counts its waits for locks.
    pub counts_lock_waits: bool,
}

impl Window<'_> {
    /// The targets whose job statistics cover another period than their load.
    pub fn with_outdated_jobs(&self) -> impl Iterator<Item = &Target> {
        let frame = self.scene.frame;
        let outdated = frame.jobs.deltas.iter().filter(|it| !frame.is_current(it));
        outdated.map(|entry| &entry.delta.target)
    }

    /// For a rule that needs a culprit on targets of this kind. A job on many nodes shows only in
    /// job statistics, so finding nothing proves nothing while those are outdated.
    pub fn unless_jobs_are_outdated(&self, kind: Kind, findings: Vec<Observation>) -> Checked {
        if findings.is_empty() && self.with_outdated_jobs().any(|it| it.kind() == kind) {
            return Err(LackedData);
        }
        Ok(findings)
    }
}

/// The detail for a finding whose values may come from a late host's last response.
pub(super) fn stale_if(is_stale: bool) -> Option<Detail> {
    is_stale.then_some(Detail::StaleValues)
}

//! What both ways of finding lock contention share.

use lltop_model::observation::{LoadAdvice, LoadEvidence, Observation, ObservationKind, Severity};
use lltop_model::target::Kind;

use crate::load::blame::Blame;
use crate::load::frame_load::TargetLoad;
use crate::load::rule::stale_if;

/// Low, since contention throttles itself: each turn costs a callback, a flush and a grant.
pub(super) const MIN_WAITS_PER_S: f64 = 10.0;

/// So many waits matter even on a busy target.
pub(super) const MANY_WAITS_PER_S: f64 = 100.0;

pub(super) fn describe(
    evidence: LoadEvidence,
    targets: &[&TargetLoad],
    blame: Option<Blame>,
    first_step: LoadAdvice,
) -> Observation {
    let remedy = if targets.iter().any(|it| it.target.kind() == Kind::Mdt) {
        LoadAdvice::SplitDirectory
    } else {
        LoadAdvice::SplitFile
    };
    let is_stale =
        targets.iter().any(|it| it.is_stale()) || blame.as_ref().is_some_and(|it| it.is_stale());
    Observation::new(ObservationKind::LockContention, Severity::Warning, evidence)
        .at(targets.iter().map(|it| it.entity()))
        .caused_by(blame.iter().flat_map(Blame::named))
        .with_details(stale_if(is_stale))
        .with_advice([first_step, remedy])
}

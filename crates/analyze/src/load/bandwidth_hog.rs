//! One culprit moves most of a file system's many bytes.

use lltop_model::observation::{
    IoDirection, LoadAdvice, LoadEvidence, Observation, ObservationKind, Rule,
};
use lltop_model::target::Kind;
use lltop_model::units::MIB;

use super::blame::blame;
use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, Scope, bytes};

/// About the bandwidth of one OST. A smaller load slows nobody down.
const MIN_BYTES_PER_S: f64 = 500.0 * MIB;

/// The minimum grows with the size of the file system.
const MIN_BYTES_PER_S_AND_OST: f64 = 20.0 * MIB;

/// Finds a culprit with most of the bandwidth of a file system.
pub(super) struct BandwidthHog;

impl Rule<Window<'_>, Checked> for BandwidthHog {
    fn kind(&self) -> ObservationKind {
        ObservationKind::BandwidthHog
    }

    fn check(&self, window: &Window) -> Checked {
        let scene = &window.scene;
        scene.file_systems.first().ok_or(LackedData)?;
        let hogs = scene.file_systems.iter().filter_map(|fs| hog(scene, fs));
        window.unless_jobs_are_outdated(Kind::Ost, hogs.collect())
    }
}

fn hog(scene: &Scene, scope: &Scope) -> Option<Observation> {
    let osts = scene.within(scope);
    let minimum = MIN_BYTES_PER_S.max(MIN_BYTES_PER_S_AND_OST * osts.len() as f64);
    if osts.iter().map(|ost| bytes(&ost.load)).sum::<f64>() < minimum {
        return None;
    }
    let blame = blame(scene, scope, bytes).filter(|blame| blame.amount >= minimum)?;
    let direction = match blame.load.write_bytes.rate / blame.amount {
        ..0.01 => IoDirection::Read,
        0.99.. => IoDirection::Write,
        _ => IoDirection::Both,
    };
    let finding = BandwidthHog.finding(LoadEvidence::Bandwidth {
        fs: scope.fs.into(),
        direction,
        bytes_per_s: blame.amount,
    });
    Some(
        finding
            .at(blame.places(scene, scope, bytes))
            .caused_by([blame.culprit()])
            .with_details(stale_if(
                blame.is_stale || osts.iter().any(|ost| ost.is_stale()),
            ))
            .with_advice([LoadAdvice::ContactOwner, LoadAdvice::ReduceBandwidth]),
    )
}

//! A few senders move most of a file system's many bytes.

use lltop_model::observation::{IoDirection, LoadEvidence, Observation, ObservationKind, Rule};
use lltop_model::units::MIB;

use crate::load::blame::Blame;
use crate::load::frame_load::{FrameLoad, Scope};
use crate::load::measures::bytes;
use crate::load::rule::{Checked, RuleInput, stale_if};

/// About the bandwidth of one OST.
const MIN_BYTES_PER_S: f64 = 500.0 * MIB;

/// The minimum grows with the size of the file system.
const MIN_BYTES_PER_S_AND_OST: f64 = 20.0 * MIB;

pub(in crate::load) struct MuchBandwidth;

impl Rule<RuleInput<'_>, Checked> for MuchBandwidth {
    fn kind(&self) -> ObservationKind {
        ObservationKind::BandwidthHog
    }

    fn check(&self, RuleInput { load, .. }: &RuleInput) -> Checked {
        let file_systems = load.file_systems.iter();
        Ok(file_systems.filter_map(|fs| remark(load, fs)).collect())
    }
}

fn remark(load: &FrameLoad, scope: &Scope) -> Option<Observation> {
    let osts = load.within(scope);
    let minimum = MIN_BYTES_PER_S.max(MIN_BYTES_PER_S_AND_OST * osts.len() as f64);
    if osts.iter().map(|ost| bytes(&ost.load)).sum::<f64>() < minimum {
        return None;
    }
    let blame = Blame::of(load, scope, bytes).at_least(minimum)?;
    let direction = match blame.load().write_bytes.rate / blame.amount() {
        ..0.01 => IoDirection::Read,
        0.99.. => IoDirection::Write,
        _ => IoDirection::Both,
    };
    let remark = MuchBandwidth.remark(LoadEvidence::Bandwidth {
        fs: scope.fs().into(),
        direction,
        bytes_per_s: blame.amount(),
    });
    let is_stale = blame.is_stale() || osts.iter().any(|ost| ost.is_stale());
    Some(
        remark
            .at(blame.places(load, scope, bytes))
            .caused_by(blame.named())
            .with_details(stale_if(is_stale)),
    )
}

//! An OST has far more load than its peers.
//!
//! MDTs are left out: the first one usually has most of the work, and that is no fault.

use lltop_model::observation::{
    LoadAdvice, LoadEvidence, LoadUnit, Observation, ObservationKind, Rule,
};
use lltop_model::units::MIB;

use crate::load::blame::Blame;
use crate::load::frame_load::{FrameLoad, TargetLoad};
use crate::load::measures::{Measure, bytes, io_requests};
use crate::load::rule::{Checked, RuleInput, stale_if};

/// With fewer OSTs there is no usual load to compare with.
const MIN_OSTS: usize = 3;

/// A hot OST has this many times the upper quartile of the load.
const FACTOR: f64 = 3.0;

/// Only the busiest OSTs are examined, to limit the cost.
const MAX_CANDIDATES: usize = 4;

/// Each measure, and a load that any OST handles easily.
const MEASURES: [(Measure, f64, LoadUnit); 2] = [
    (bytes, 200.0 * MIB, LoadUnit::Bytes),
    (io_requests, 200.0, LoadUnit::Requests),
];

pub(in crate::load) struct UnevenLoad;

impl Rule<RuleInput<'_>, Checked> for UnevenLoad {
    fn kind(&self) -> ObservationKind {
        ObservationKind::HotTarget
    }

    fn check(&self, RuleInput { load, .. }: &RuleInput) -> Checked {
        let mut remarks: Vec<Observation> = Vec::new();
        for scope in &load.file_systems {
            let mut osts = load.within(scope);
            osts.retain(|ost| !load.is_recovering(ost.target));
            if osts.len() < MIN_OSTS {
                continue;
            }
            for (measure, minimum, unit) in MEASURES {
                osts.sort_by(|a, b| measure(&b.load).total_cmp(&measure(&a.load)));
                // Not the median, or an idle pool would make every other OST hot.
                let (busiest, others) = osts.split_at((osts.len() / 4).max(1));
                let usual = measure(&others[0].load);
                for ost in busiest.iter().take(MAX_CANDIDATES) {
                    let is_new = !remarks.iter().any(|it| it.places == [ost.entity()]);
                    if is_new && measure(&ost.load) >= minimum.max(FACTOR * usual) {
                        remarks.push(remark(load, ost, measure, unit, usual));
                    }
                }
            }
        }
        Ok(remarks)
    }
}

fn remark(
    load: &FrameLoad,
    ost: &TargetLoad,
    measure: Measure,
    unit: LoadUnit,
    usual_per_s: f64,
) -> Observation {
    let blame = Blame::of(load, &load.scope([ost.target]), measure);
    let evidence = LoadEvidence::UnevenLoad {
        target: ost.target.clone(),
        unit,
        per_s: measure(&ost.load),
        usual_per_s,
    };
    let remark = UnevenLoad.remark(evidence).caused_by(blame.named());
    let list_files = LoadAdvice::ListFiles {
        target: ost.target.clone(),
        user: remark.culprit().and_then(|it| it.user.clone()),
    };
    remark
        .at([ost.entity()])
        .with_details(stale_if(ost.is_stale() || blame.is_stale()))
        .with_advice([list_files, LoadAdvice::StripeWider])
}

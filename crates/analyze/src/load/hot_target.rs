//! An OST has far more load than its peers.
//!
//! MDTs are left out: the first one usually has most of the work, and that is no fault.

use lltop_model::observation::{
    LoadAdvice, LoadEvidence, LoadUnit, Observation, ObservationKind, Rule,
};
use lltop_model::units::MIB;

use super::blame::{Measure, blame};
use super::queueing;
use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, TargetLoad, bytes, io_requests};

/// With fewer OSTs there is no usual load to compare with.
const MIN_OSTS: usize = 3;

/// A hot OST has this many times the upper quartile of the load. Random placement stays below it.
const FACTOR: f64 = 3.0;

/// Only the busiest OSTs are examined, to limit the cost.
const MAX_CANDIDATES: usize = 8;

struct LoadMetric {
    measure: Measure,
    /// Any OST handles less than this easily.
    minimum: f64,
    unit: LoadUnit,
}

const METRICS: [LoadMetric; 2] = [
    LoadMetric {
        measure: bytes,
        minimum: 200.0 * MIB,
        unit: LoadUnit::Bytes,
    },
    LoadMetric {
        measure: io_requests,
        minimum: 1000.0,
        unit: LoadUnit::Requests,
    },
];

/// Finds the OSTs with far more bytes or requests than the others.
pub(super) struct HotTarget;

impl Rule<Window<'_>, Checked> for HotTarget {
    fn kind(&self) -> ObservationKind {
        ObservationKind::HotTarget
    }

    fn check(&self, window: &Window) -> Checked {
        let scene = &window.scene;
        let mut findings: Option<Vec<Observation>> = None;
        for scope in &scene.file_systems {
            let mut osts = scene.within(scope);
            osts.retain(|ost| !scene.is_recovering(ost.target));
            if osts.len() < MIN_OSTS {
                continue;
            }
            let found = findings.get_or_insert_default();
            for metric in &METRICS {
                let amount = |ost: &TargetLoad| (metric.measure)(&ost.load);
                osts.sort_by(|a, b| amount(b).total_cmp(&amount(a)));
                // Not the median, or an idle pool would make every other OST hot.
                let (busiest, others) = osts.split_at((osts.len() / 4).max(1));
                let usual = amount(others[0]);
                for ost in busiest.iter().take(MAX_CANDIDATES) {
                    let is_new = !found.iter().any(|it| it.places == [ost.entity()]);
                    if is_new && amount(ost) >= metric.minimum.max(FACTOR * usual) {
                        found.push(describe(scene, ost, metric, usual));
                    }
                }
            }
        }
        findings.ok_or(LackedData)
    }
}

fn describe(scene: &Scene, ost: &TargetLoad, metric: &LoadMetric, usual_per_s: f64) -> Observation {
    let blame = blame(scene, &scene.scope_of(ost.target), metric.measure);
    let is_stale = ost.is_stale() || blame.as_ref().is_some_and(|it| it.is_stale);
    let list_files = LoadAdvice::ListFiles {
        target: ost.target.clone(),
        user: blame.as_ref().and_then(|it| it.who.user.clone()),
    };
    let evidence = LoadEvidence::UnevenLoad {
        target: ost.target.clone(),
        unit: metric.unit,
        per_s: (metric.measure)(&ost.load),
        usual_per_s,
    };
    HotTarget
        .finding(evidence)
        .at([ost.entity()])
        .caused_by(blame.as_ref().map(|it| it.culprit()))
        .with_details(queueing::wait_on(scene, ost))
        .with_details(stale_if(is_stale))
        .with_advice(blame.map(|_| LoadAdvice::ContactOwner))
        .with_advice([list_files, LoadAdvice::StripeWider])
}

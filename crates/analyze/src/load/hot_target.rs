//! An OST has far more load than its peers.
//!
//! MDTs are left out: the first one usually has most of the work, and that is no fault.

use lltop_model::text::{or_placeholder, shell_safe};
use lltop_model::units::{self, MIB};

use super::blame::{Measure, blame};
use super::scene::{Scene, TargetLoad, bytes, io_requests};
use super::{Draft, Verdict, advice, queueing, words};

/// Fewer have no usual load to compare with.
const LEAST_OSTS: usize = 3;

/// Times the load that three quarters of the OSTs stay within. Random placement stays below it.
const FACTOR: f64 = 3.0;

/// Bounds the cost.
const HOTTEST: usize = 8;

struct Gauge {
    measure: Measure,
    /// Any OST bears less than this with ease.
    least: f64,
    show: fn(f64) -> String,
}

const GAUGES: [Gauge; 2] = [
    Gauge {
        measure: bytes,
        least: 200.0 * MIB,
        show: words::bandwidth,
    },
    Gauge {
        measure: io_requests,
        least: 1000.0,
        show: |rate| format!("{} requests/s", units::rate(rate)),
    },
];

pub(super) fn check(scene: &Scene) -> Verdict {
    let mut verdict: Verdict = None;
    for scope in &scene.file_systems {
        let mut osts = scene.within(scope);
        osts.retain(|ost| !scene.is_recovering(ost.target));
        if osts.len() < LEAST_OSTS {
            continue;
        }
        let drafts = verdict.get_or_insert_default();
        for gauge in &GAUGES {
            let amount = |ost: &TargetLoad| (gauge.measure)(&ost.load);
            osts.sort_by(|a, b| amount(b).total_cmp(&amount(a)));
            // Not the median, or an idle pool would make every other OST hot.
            let (busiest, others) = osts.split_at((osts.len() / 4).max(1));
            let usual = amount(others[0]);
            for ost in busiest.iter().take(HOTTEST) {
                let is_new = !drafts
                    .iter()
                    .any(|draft| draft.places == [ost.target.name()]);
                if is_new && amount(ost) >= gauge.least.max(FACTOR * usual) {
                    drafts.push(describe(scene, ost, gauge, usual));
                }
            }
        }
    }
    verdict
}

fn describe(scene: &Scene, ost: &TargetLoad, gauge: &Gauge, usual: f64) -> Draft {
    let names = &scene.frame.names;
    let blame = blame(scene, &scene.scope_of(ost.target), gauge.measure);
    let mut message = format!(
        "{} takes {} while most OSTs take {} or less",
        ost.target,
        (gauge.show)((gauge.measure)(&ost.load)),
        (gauge.show)(usual),
    );
    let mut advice = String::new();
    let mut owner = String::new();
    if let Some(blame) = &blame {
        let share = units::percent(blame.share());
        message += &format!("; {} makes {share} of it", words::culprit(blame, names));
        advice = advice::contact_owner(&blame.who, names) + " ";
        if let Some(uid) = blame.who.user.as_deref().and_then(shell_safe) {
            owner = format!(" --uid {uid}");
        }
    }
    message += &queueing::remark(scene, ost);
    advice += &format!(
        "List the files there with `lfs find DIR --type f --ost {}_UUID{owner}`. \
         Ask their owner to stripe new files over more OSTs; do not migrate a file that is in use.",
        or_placeholder(ost.target.name(), "TARGET"),
    );
    Draft {
        places: vec![ost.name()],
        share: blame.as_ref().map(|blame| blame.share()),
        message,
        advice,
        held: ost.is_held() || blame.as_ref().is_some_and(|blame| blame.held),
        who: blame.map(|blame| blame.who).unwrap_or_default(),
    }
}

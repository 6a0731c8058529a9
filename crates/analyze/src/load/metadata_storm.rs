//! One culprit makes most of the many requests to an MDT.

use lltop_model::load::Load;
use lltop_model::op::Op;
use lltop_model::target::Kind;
use lltop_model::units;

use super::blame::blame;
use super::scene::{Scene, TargetLoad};
use super::{Draft, Verdict, advice, queueing, words};

/// A shell, an editor or a build stays below this, and no MDS notices it.
const LEAST_REQUESTS_PER_S: f64 = 500.0;

/// Bounds the cost on a site with many busy MDTs.
const BUSIEST_MDTS: usize = 16;

pub(super) fn check(scene: &Scene) -> Verdict {
    let mut mdts: Vec<_> = scene
        .targets
        .iter()
        .filter(|it| it.target.kind() == Kind::Mdt)
        .collect();
    if mdts.is_empty() {
        return None;
    }
    // Unlike `requests`, this is never less for a total than for a part of it.
    let at_most = |load: &Load| load.requests().rate + load.count(Op::ENQUEUE).rate;
    mdts.retain(|mdt| at_most(&mdt.load) >= LEAST_REQUESTS_PER_S);
    mdts.sort_by(|a, b| requests(&b.load).total_cmp(&requests(&a.load)));
    let busiest = mdts.into_iter().take(BUSIEST_MDTS);
    Some(busiest.filter_map(|mdt| storm(scene, mdt)).collect())
}

fn requests(load: &Load) -> f64 {
    load.requests().rate + failed_lookups(load)
}

/// Opens and getattrs travel inside enqueues. A lookup that fails is counted as nothing else.
fn failed_lookups(load: &Load) -> f64 {
    let carried = [Op::OPEN, Op::GETATTR, Op::named("getxattr")].map(|op| load.count(op).rate);
    let (enqueues, carried) = (load.count(Op::ENQUEUE).rate, carried.iter().sum::<f64>());
    if enqueues > 2.0 * carried {
        enqueues - carried
    } else {
        0.0
    }
}

fn storm(scene: &Scene, mdt: &TargetLoad) -> Option<Draft> {
    let names = &scene.frame.names;
    let blame = blame(scene, &scene.scope_of(mdt.target), requests)?;
    if blame.amount < LEAST_REQUESTS_PER_S {
        return None;
    }
    let mostly = if failed_lookups(&blame.load) > blame.amount / 2.0 {
        "lock requests that find nothing, as lookups of missing names do".to_owned()
    } else {
        words::main_operations(&blame.load)
    };
    let message = format!(
        "{} makes {} of the requests to {} ({}/s), mostly {mostly}{}",
        words::culprit(&blame, names),
        units::percent(blame.share()),
        mdt.target,
        units::rate(blame.amount),
        queueing::remark(scene, mdt),
    );
    Some(Draft {
        places: vec![mdt.name()],
        share: Some(blame.share()),
        message,
        advice: advice::look_and_throttle(&blame, names, Kind::Mdt),
        held: blame.held || mdt.is_held(),
        who: blame.who,
    })
}

//! One culprit makes most of the many requests to an MDT, or most of them are failed lookups.

use std::collections::BTreeMap;

use lltop_model::finding::Culprit;
use lltop_model::load::Load;
use lltop_model::op::Op;
use lltop_model::target::Kind;
use lltop_model::units;

use super::blame::{blame, can_be_blamed, key_of};
use super::scene::{Scene, TargetLoad};
use super::{Draft, Verdict, advice, queueing, words};

/// A shell, an editor or a build stays below this, and no MDS notices it.
const LEAST_REQUESTS_PER_S: f64 = 500.0;

/// Bounds the cost on a site with many busy MDTs.
const BUSIEST_MDTS: usize = 16;

const FINDING_NOTHING: &str = "lock requests that find nothing, as lookups of missing names do";
const CARRYING_LOOKUPS: &str = "lock requests, in which clients send opens, stats and lookups";
const LOOKUP_CAUSES: &str =
    "Look for a job that searches a long path of programs, libraries or Python modules there.";

pub(super) fn check(scene: &Scene) -> Verdict {
    let mut mdts: Vec<_> = scene
        .targets
        .iter()
        .filter(|it| it.target.kind() == Kind::Mdt)
        .collect();
    if mdts.is_empty() {
        return None;
    }
    let mut blind_servers: BTreeMap<&str, Vec<&TargetLoad>> = BTreeMap::new();
    for &mdt in mdts.iter().filter(|it| !it.shown.slice.locks_known) {
        blind_servers.entry(mdt.server).or_default().push(mdt);
    }
    let (mut drafts, mut checked) = (Vec::new(), true);
    for (server, its_mdts) in blind_servers {
        match lookups_by_service(scene, server, &its_mdts) {
            Some(found) if !found.is_empty() => {
                // Whoever leads the requests that are counted makes few of them all.
                mdts.retain(|mdt| mdt.server != server);
                drafts.extend(found);
            }
            verdict => checked &= verdict.is_some(),
        }
    }
    // Unlike `requests`, this is never less for a total than for a part of it.
    let at_most = |load: &Load| load.requests().rate + load.count(Op::ENQUEUE).rate;
    mdts.retain(|mdt| at_most(&mdt.load) >= LEAST_REQUESTS_PER_S);
    mdts.sort_by(|a, b| requests(&b.load).total_cmp(&requests(&a.load)));
    let busiest = mdts.into_iter().take(BUSIEST_MDTS);
    drafts
        .extend(busiest.filter_map(|mdt| storm(scene, mdt).or_else(|| spread_lookups(scene, mdt))));
    (checked || !drafts.is_empty()).then_some(drafts)
}

fn requests(load: &Load) -> f64 {
    load.requests().rate + failed_lookups(load)
}

/// By a client's counters, which know opens and getattrs only as the enqueues that carry them.
/// A create may travel in one too.
fn rpcs(load: &Load) -> f64 {
    let enqueues = load.count(Op::ENQUEUE).rate;
    load.requests().rate + (enqueues - load.count(Op::named("create")).rate).max(0.0)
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
    let is_from_clients = scene.frame.mounts.is_some();
    let measure = if is_from_clients { rpcs } else { requests };
    let blame = blame(scene, &scene.scope_of(mdt.target), measure)?;
    if blame.amount < LEAST_REQUESTS_PER_S {
        return None;
    }
    let mostly = if is_from_clients && blame.load.requests().rate < blame.amount / 2.0 {
        CARRYING_LOOKUPS.to_owned()
    } else if !is_from_clients && failed_lookups(&blame.load) > blame.amount / 2.0 {
        FINDING_NOTHING.to_owned()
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
        advice: advice::contact_owner(&blame.who, names)
            + " Ask them to open, list or look up fewer files.",
        held: blame.held || mdt.is_held(),
        who: blame.who,
    })
}

/// The enqueues that no request explains, if they are a storm in themselves. Any request may come
/// with one: a `mkdir` follows a failed lookup.
fn unexplained(enqueues: f64, requests: f64) -> Option<f64> {
    Some(enqueues - requests).filter(|&excess| excess > requests && excess >= LEAST_REQUESTS_PER_S)
}

/// Job statistics count no locks, so without a scheduler a wide job's lookups have no culprit.
fn spread_lookups(scene: &Scene, mdt: &TargetLoad) -> Option<Draft> {
    let scope = scene.scope_of(mdt.target);
    let rows = Vec::from_iter(scope.clients().rows.iter().filter(|row| can_be_blamed(row)));
    let enqueues = rows.iter().map(|row| row.load.count(Op::ENQUEUE).rate);
    let excess = unexplained(enqueues.sum(), mdt.load.requests().rate)?;
    let amounts = rows.iter().map(|row| failed_lookups(&row.load));
    let most = amounts.fold(0.0, f64::max);
    let hosts: Vec<&str> = rows
        .iter()
        .filter(|row| failed_lookups(&row.load) > most / 10.0)
        .filter_map(|row| Some(words::host(key_of(row)?, &scene.frame.names)))
        .collect();
    let what = scene
        .frame
        .mounts
        .as_ref()
        .map_or(FINDING_NOTHING, |_| CARRYING_LOOKUPS);
    Some(Draft {
        who: Culprit::default(),
        places: vec![mdt.name()],
        share: None,
        message: format!(
            "most requests to {} ({}/s) are {what}; they come from {}{}",
            mdt.target,
            units::rate(excess),
            words::list(&hosts),
            queueing::remark(scene, mdt),
        ),
        advice: format!("See those clients with `--mdt -s lock`. {LOOKUP_CAUSES}"),
        held: mdt.is_held(),
    })
}

/// Judges a server whose exports count no locks; `None` if it cannot be told.
fn lookups_by_service(scene: &Scene, server: &str, mdts: &[&TargetLoad]) -> Verdict {
    // The service counts for all clients of all the server's MDTs.
    scene.frame.clients.slices.first()?;
    let served = scene.frame.targets.iter();
    let served = served.filter(|it| &*it.server == server && it.target.kind() == Kind::Mdt);
    if served.count() > mdts.len() {
        return None;
    }
    let mut services = scene.services(server, Kind::Mdt);
    let service = services.find(|it| &*it.name == "mdt")?;
    let enqueues = service.per_s(service.inode_enqueues?)?;
    let requests = mdts.iter().map(|mdt| mdt.load.requests().rate).sum();
    let describe = |excess| Draft {
        who: Culprit::default(),
        places: mdts.iter().map(|mdt| mdt.name()).collect(),
        share: None,
        message: format!(
            "most requests to {} ({}/s) are {FINDING_NOTHING}; it counts no locks by client, so whose they are is unknown",
            words::list(&[server]),
            units::rate(excess),
        ),
        advice: format!(
            "On a client, `lctl get_param 'mdc.*.stats'` counts its own as ldlm_ibits_enqueue. {LOOKUP_CAUSES}"
        ),
        held: mdts.iter().any(|mdt| mdt.is_held()),
    };
    Some(Vec::from_iter(
        unexplained(enqueues, requests).map(describe),
    ))
}

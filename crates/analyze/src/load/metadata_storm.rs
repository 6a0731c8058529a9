//! One culprit makes most of the many requests to an MDT, or most of them are failed lookups.

use std::collections::BTreeMap;

use lltop_model::load::Load;
use lltop_model::observation::{
    LoadAdvice, LoadEvidence, Observation, ObservationKind, RequestMix, Rule,
};
use lltop_model::op::Op;
use lltop_model::series::Series;
use lltop_model::target::Kind;

use super::blame::{blame, can_be_blamed, client_of};
use super::queueing;
use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, TargetLoad};

/// A shell, an editor or a build stays below this, and no MDS notices it.
const MIN_REQUESTS_PER_S: f64 = 500.0;

/// Bounds the cost on a site with many busy MDTs.
const MAX_CANDIDATES: usize = 16;

/// Finds the MDTs with a storm of requests, and its culprit where there is one.
pub(super) struct MetadataStorm;

impl Rule<Window<'_>, Checked> for MetadataStorm {
    fn kind(&self) -> ObservationKind {
        ObservationKind::MetadataStorm
    }

    fn check(&self, window: &Window) -> Checked {
        let scene = &window.scene;
        let mut mdts: Vec<_> = scene
            .targets
            .iter()
            .filter(|it| it.target.kind() == Kind::Mdt)
            .collect();
        if mdts.is_empty() {
            return Err(LackedData);
        }
        let mut blind_servers: BTreeMap<&str, Vec<&TargetLoad>> = BTreeMap::new();
        for &mdt in mdts.iter().filter(|it| !it.shown.delta.locks_known) {
            blind_servers.entry(mdt.server).or_default().push(mdt);
        }
        let (mut findings, mut checked) = (Vec::new(), true);
        for (server, its_mdts) in blind_servers {
            match lookups_by_service(scene, server, &its_mdts) {
                Some(found) if !found.is_empty() => {
                    // The top sender of the counted requests sends only a small part of all requests.
                    mdts.retain(|mdt| mdt.server != server);
                    findings.extend(found);
                }
                outcome => checked &= outcome.is_some(),
            }
        }
        // Unlike `requests`, this is never less for a total than for a part of it.
        let upper_bound = |load: &Load| load.requests().rate + load.count(Op::ENQUEUE).rate;
        mdts.retain(|mdt| upper_bound(&mdt.load) >= MIN_REQUESTS_PER_S);
        mdts.sort_by(|a, b| requests(&b.load).total_cmp(&requests(&a.load)));
        let busiest = mdts.into_iter().take(MAX_CANDIDATES);
        findings.extend(
            busiest.filter_map(|mdt| storm(scene, mdt).or_else(|| spread_lookups(scene, mdt))),
        );
        if !checked && findings.is_empty() {
            return Err(LackedData);
        }
        window.unless_jobs_are_outdated(Kind::Mdt, findings)
    }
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

fn storm(scene: &Scene, mdt: &TargetLoad) -> Option<Observation> {
    let is_from_clients = scene.is_from_clients();
    let measure = if is_from_clients { rpcs } else { requests };
    let blame = blame(scene, &scene.scope_of(mdt.target), measure)?;
    if blame.amount < MIN_REQUESTS_PER_S {
        return None;
    }
    let mostly = if is_from_clients && blame.load.requests().rate < blame.amount / 2.0 {
        RequestMix::LockRequests
    } else if !is_from_clients && failed_lookups(&blame.load) > blame.amount / 2.0 {
        RequestMix::FailedLookups
    } else {
        RequestMix::Operations(main_operations(&blame.load))
    };
    let evidence = LoadEvidence::MetadataRequests {
        target: mdt.target.clone(),
        requests_per_s: blame.amount,
        mostly,
    };
    Some(
        MetadataStorm
            .finding(evidence)
            .at([mdt.entity()])
            .caused_by([blame.culprit()])
            .with_details(queueing::wait_on(scene, mdt))
            .with_details(stale_if(blame.is_stale || mdt.is_stale()))
            .with_advice([LoadAdvice::ContactOwner, LoadAdvice::ReduceMetadataLoad]),
    )
}

/// The fewest operations, and at most three, that make up most of a load's requests.
fn main_operations(load: &Load) -> Vec<String> {
    let mut left = load.requests().rate * 0.7;
    let busiest = load.busiest(false).into_iter().take(3).take_while(|op| {
        let needed = left > 0.0;
        left -= op.count.rate;
        needed
    });
    busiest.map(|op| op.op.name().to_owned()).collect()
}

/// The enqueues that no request explains, if they are a storm in themselves. Any request may come
/// with one: a `mkdir` follows a failed lookup.
fn unexplained(enqueues: f64, requests: f64) -> Option<f64> {
    Some(enqueues - requests).filter(|&excess| excess > requests && excess >= MIN_REQUESTS_PER_S)
}

/// Job statistics count no locks, so without a scheduler a wide job's lookups have no culprit.
fn spread_lookups(scene: &Scene, mdt: &TargetLoad) -> Option<Observation> {
    let scope = scene.scope_of(mdt.target);
    let rows = Vec::from_iter(scope.clients().rows.iter().filter(|row| can_be_blamed(row)));
    let enqueues = rows.iter().map(|row| row.load.count(Op::ENQUEUE).rate);
    let excess = unexplained(enqueues.sum(), mdt.load.requests().rate)?;
    let amounts = rows.iter().map(|row| failed_lookups(&row.load));
    let most = amounts.fold(0.0, f64::max);
    let sources = rows
        .iter()
        .filter(|row| failed_lookups(&row.load) > most / 10.0);
    let evidence = LoadEvidence::SpreadLookups {
        target: mdt.target.clone(),
        requests_per_s: excess,
        mostly: match scene.is_from_clients() {
            true => RequestMix::LockRequests,
            false => RequestMix::FailedLookups,
        },
    };
    let finding = Observation {
        witnesses: sources.filter_map(|row| client_of(row)).collect(),
        ..MetadataStorm.finding(evidence)
    };
    Some(
        finding
            .at([mdt.entity()])
            .with_details(queueing::wait_on(scene, mdt))
            .with_details(stale_if(mdt.is_stale()))
            .with_advice([LoadAdvice::ShowLockingClients, LoadAdvice::CheckSearchPaths]),
    )
}

/// Judges a server whose exports count no locks; `None` if the data is not enough.
fn lookups_by_service(
    scene: &Scene,
    server: &str,
    mdts: &[&TargetLoad],
) -> Option<Vec<Observation>> {
    // The service counts for all clients of all the server's MDTs.
    scene.frame.clients.deltas.first()?;
    let served = scene.frame.targets.iter();
    let served = served.filter(|it| &*it.server == server && it.target.kind() == Kind::Mdt);
    if served.count() > mdts.len() {
        return None;
    }
    let mut services = scene.services(server, Kind::Mdt);
    let service = services.find(|it| &*it.name == "mdt")?;
    let enqueues = service.rate(Series::InodeEnqueues)?;
    let requests = mdts.iter().map(|mdt| mdt.load.requests().rate).sum();
    let describe = |requests_per_s| {
        let server = server.into();
        MetadataStorm
            .finding(LoadEvidence::ServerLookups {
                server,
                requests_per_s,
            })
            .at(mdts.iter().map(|mdt| mdt.entity()))
            .with_details(stale_if(mdts.iter().any(|mdt| mdt.is_stale())))
            .with_advice([
                LoadAdvice::CountLookupsOnClient,
                LoadAdvice::CheckSearchPaths,
            ])
    };
    Some(Vec::from_iter(
        unexplained(enqueues, requests).map(describe),
    ))
}

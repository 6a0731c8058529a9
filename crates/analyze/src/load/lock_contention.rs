//! Clients keep taking a lock from each other.
//!
//! A completion callback grants a lock that a client had to wait for. Job statistics count no locks,
//! so they name a job only where nobody else's requests could explain the waits.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::delta::{Cell, LOOPBACK_NID, Who};
use lltop_model::entity::Entity;
use lltop_model::load::Load;
use lltop_model::observation::{
    LoadAdvice, LoadEvidence, LockShare, Observation, ObservationKind, Rule,
};
use lltop_model::op::Op;
use lltop_model::query::{Key, Row};
use lltop_model::series::Series;
use lltop_model::target::Kind;

use super::blame::{Blame, Measure, blame, can_be_blamed, client_of, key_of};
use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, Scope, TargetLoad, io_requests};

/// Low, since contention throttles itself: each turn costs a callback, a flush and a grant.
const MIN_WAITS_PER_S: f64 = 10.0;

/// A client is in contention when this share of its lock requests has to wait. One that calls `fstat`
/// and then `write` on new files waits for half: for its own lock.
const MIN_WAIT_SHARE: f64 = 0.75;

/// Or when this share waits with no blocking callback, which a wait for its own lock always has.
const MIN_WAIT_SHARE_FOR_OTHERS: f64 = 0.25;

/// Stray waits of many clients add up on a busy target, so they must be this share of its lock
/// requests, unless they reach [`MANY_WAITS_PER_S`].
const MIN_SHARE: f64 = 0.1;
const MANY_WAITS_PER_S: f64 = 100.0;

/// A writer that is left alone needs one extent lock for all its writes to a file.
const MIN_ENQUEUES_PER_WRITE: f64 = 0.5;

/// A turn with a lock brings a write, and perhaps a read before it. Far more I/O is other work.
const MAX_IO_PER_TURN: f64 = 4.0;

/// A small file takes one or two extent locks.
const MAX_ENQUEUES_PER_OPEN: f64 = 2.5;

/// Only the targets with the most waits are examined, to limit the cost.
const MAX_CANDIDATES: usize = 16;

/// Finds the targets on which clients wait for each other's locks.
pub(super) struct LockContention;

impl Rule<Window<'_>, Checked> for LockContention {
    fn kind(&self) -> ObservationKind {
        ObservationKind::LockContention
    }

    fn check(&self, window: &Window) -> Checked {
        if !window.counts_lock_waits {
            return Err(LackedData);
        }
        let scene = &window.scene;
        let (mut counted, blind): (Vec<_>, Vec<_>) = scene
            .targets
            .iter()
            .partition(|it| it.shown.delta.locks_known);
        let mut blind_servers: BTreeMap<&str, Vec<&TargetLoad>> = BTreeMap::new();
        for ost in blind.into_iter().filter(|it| it.target.kind() == Kind::Ost) {
            blind_servers.entry(ost.server).or_default().push(ost);
        }
        let mut checked = !counted.is_empty() || !blind_servers.is_empty();

        let callbacks = |it: &TargetLoad| it.load.count(Op::COMPLETION_CALLBACK).rate;
        counted.retain(|it| callbacks(it) >= MIN_WAITS_PER_S);
        counted.sort_by(|a, b| callbacks(b).total_cmp(&callbacks(a)));
        counted.truncate(MAX_CANDIDATES);
        let scopes = Vec::from_iter(counted.iter().map(|it| scene.scope_of(it.target)));
        let judge =
            |(target, scope): (&&TargetLoad, _)| by_callbacks(scene, target, scope, &scopes);
        let mut findings = Vec::from_iter(counted.iter().zip(&scopes).filter_map(judge));

        for (server, osts) in blind_servers {
            if findings.len() < MAX_CANDIDATES {
                match by_service(scene, server, &osts) {
                    Some(found) => findings.extend(found),
                    None => checked = false,
                }
            }
        }
        if !checked && findings.is_empty() {
            return Err(LackedData);
        }
        Ok(findings)
    }
}

/// The waits of a client that is in contention, by a client's own counters.
fn frequent_waits(load: &Load) -> f64 {
    let waits = load.count(Op::COMPLETION_CALLBACK).rate;
    let is_contested = waits >= MIN_WAIT_SHARE * load.count(Op::ENQUEUE).rate;
    if is_contested { waits } else { 0.0 }
}

/// The same by a server's counters, which also have blocking callbacks.
fn contested_waits(load: &Load) -> f64 {
    let waits = load.count(Op::COMPLETION_CALLBACK).rate;
    let for_others = waits - load.count(Op::BLOCKING_CALLBACK).rate;
    if for_others >= MIN_WAIT_SHARE_FOR_OTHERS * load.count(Op::ENQUEUE).rate {
        waits
    } else {
        frequent_waits(load)
    }
}

/// `contested` has every target on which clients wait, this one included.
fn by_callbacks(
    scene: &Scene,
    target: &TargetLoad,
    scope: &Scope,
    contested: &[Scope],
) -> Option<Observation> {
    let waits: Measure = match scene.is_from_clients() {
        true => frequent_waits,
        false => contested_waits,
    };
    let rows = scope.clients().rows.iter();
    let contenders: Vec<&Row> = rows
        .filter(|row| can_be_blamed(row) && waits(&row.load) > 0.0)
        .collect();
    let sum = |measure: Measure| contenders.iter().map(|row| measure(&row.load)).sum::<f64>();
    let waited = sum(waits);
    let enqueues = target.load.count(Op::ENQUEUE).rate;
    let minimum = (MIN_SHARE * enqueues).clamp(MIN_WAITS_PER_S, MANY_WAITS_PER_S);
    // The other side may be a client that is not monitored.
    let least_contenders = if scene.is_from_clients() { 1 } else { 2 };
    if waited < minimum || contenders.len() < least_contenders {
        return None;
    }
    let affected = BTreeSet::from_iter(contenders.iter().filter_map(|row| client_of(row)));
    let by_io = || {
        let all = sum(|load| load.requests().rate);
        let blame = blame(scene, scope, io_requests)?;
        let job = blame.who.job.as_deref()?;
        // An append to a striped file waits on every stripe, and writes to one.
        let others_io: f64 = contested.iter().map(|it| io_of_others(it, job)).sum();
        let others = others_io + all - sum(io_requests);
        let fits = (waited / 2.0..=MAX_IO_PER_TURN * waited).contains(&blame.amount);
        (fits && others < waited / 2.0 && all >= waited / 2.0).then_some(blame)
    };
    // A client that waits more than the others is no more to blame than they are.
    let by_scheduler = || {
        let blame = blame(scene, scope, waits).filter(|it| it.key != Key::Client)?;
        (!is_contradicted(scene, scope, &blame, &affected)).then_some(blame)
    };
    let (blame, share_of) = by_io()
        .map(|it| (it, LockShare::Io))
        .or_else(|| Some((by_scheduler()?, LockShare::Waits)))
        .unzip();
    let requested = sum(|load| load.count(Op::ENQUEUE).rate);
    let evidence = LoadEvidence::LockWaits {
        target: target.target.clone(),
        waits_per_s: waited,
        waiting_share: waited / requested.max(waited),
        share_of,
    };
    let first_step = match blame {
        Some(_) => LoadAdvice::ContactOwner,
        None => LoadAdvice::FindUsers,
    };
    Some(Observation {
        affected: affected.into_iter().collect(),
        ..describe(evidence, &[target], blame, first_step)
    })
}

/// The reads and writes a second in `scope` that job statistics do not give to `job`.
fn io_of_others(scope: &Scope, job: &str) -> f64 {
    let (clients, jobs) = (scope.clients(), scope.jobs());
    let own = jobs.rows.iter().filter(|row| key_of(row) == Some(job));
    let own: f64 = own.map(|row| io_requests(&row.load)).sum();
    io_requests(&clients.total.load).max(io_requests(&jobs.total.load)) - own
}

/// Whether job ids show another job on `clients` than the one that the scheduler has there.
fn is_contradicted(
    scene: &Scene,
    scope: &Scope,
    blame: &Blame,
    clients: &BTreeSet<Entity>,
) -> bool {
    let names = &scene.frame.names;
    let nodes = BTreeSet::from_iter(clients.iter().map(|it| names.canonical(it)));
    let deltas = scene.frame.current_jobs();
    let deltas = deltas.filter(|shown| scope.holds(&shown.delta.target));
    let mut cells = deltas.flat_map(|shown| &shown.delta.cells);
    cells.any(|cell| {
        let Who::Job(id) = &cell.who else {
            return false;
        };
        let owner = names.owner(id);
        let is_there = |host| nodes.contains(&names.canonical(&Entity::client(host)));
        let is_other = match &blame.who.job {
            Some(job) => owner.parts.job.is_some_and(|it| it != &**job),
            None => owner.uid != blame.who.user.as_deref(),
        };
        is_other && owner.parts.host.is_some_and(is_there)
    })
}

/// Whether two clients write to it, one at least a tenth as often as the busiest.
fn has_several_writers(scene: &Scene, ost: &TargetLoad) -> bool {
    let counts = ost.cells().map(|(cell, _)| cell.count(Op::WRITE));
    let most = counts.max().unwrap_or(0);
    let busy = ost.cells().filter(|it| it.0.count(Op::WRITE) > most / 10);
    let writers: BTreeSet<&str> = busy.filter_map(|it| user_client(scene, it.0)).collect();
    writers.len() > 1
}

/// The files a second that the clients of these OSTs open. `None` with no MDT in view.
fn opens_of_clients(scene: &Scene, osts: &[&TargetLoad]) -> Option<f64> {
    let mdts = (scene.targets.iter()).filter(|it| it.target.kind() == Kind::Mdt);
    mdts.clone().next()?;
    let cells = osts.iter().flat_map(|ost| ost.cells());
    let clients: BTreeSet<&str> = cells.filter_map(|it| user_client(scene, it.0)).collect();
    let opens = mdts
        .flat_map(|mdt| mdt.cells())
        .filter(|(cell, _)| user_client(scene, cell).is_some_and(|it| clients.contains(it)))
        .map(|(cell, span_s)| cell.count(Op::OPEN).max(cell.count(Op::CLOSE)) as f64 / span_s);
    Some(opens.sum())
}

/// Judges a server whose exports count no locks; `None` if the data is not enough.
fn by_service(scene: &Scene, server: &str, osts: &[&TargetLoad]) -> Option<Vec<Observation>> {
    let rate = |series| {
        let rates = scene
            .services(server, Kind::Ost)
            .filter_map(|it| it.rate(series));
        rates.reduce(|a, b| a + b)
    };
    let (enqueues, written) = (rate(Series::ExtentEnqueues)?, rate(Series::Writes)?);
    if enqueues.min(written) < MIN_WAITS_PER_S {
        return Some(Vec::new());
    }
    // Job statistics alone cannot tell one writer from several.
    scene.frame.clients.deltas.first()?;
    let mut shared = osts.to_vec();
    shared.retain(|ost| has_several_writers(scene, ost));
    if enqueues < MIN_ENQUEUES_PER_WRITE * written {
        // Other writes may hide contention.
        return (shared.is_empty() || enqueues < MANY_WAITS_PER_S).then(Vec::new);
    }
    let amount = |ost: &TargetLoad| io_requests(&ost.load);
    let Some(&busiest) = shared.iter().max_by(|a, b| amount(a).total_cmp(&amount(b))) else {
        return Some(Vec::new());
    };
    // Each file that is opened needs locks too, so many small files look just the same.
    let opens = opens_of_clients(scene, osts);
    if opens.is_some_and(|opens| MAX_ENQUEUES_PER_OPEN * opens >= enqueues) {
        return None;
    }

    let evidence = LoadEvidence::ExtentLocks {
        server: server.into(),
        locks_per_s: enqueues,
        writes_per_s: written,
        may_be_small_files: opens.is_none(),
    };
    let elsewhere = osts.iter().map(|ost| amount(ost)).sum::<f64>() - amount(busiest);
    if elsewhere < enqueues / 2.0 {
        shared = vec![busiest];
    }
    // One write can take a lock on every stripe of its file, on this server or another, so the number
    // of writes does not show who owns the locks.
    Some(vec![describe(
        evidence,
        &shared,
        None,
        LoadAdvice::CountWaitsOnClients,
    )])
}

fn user_client<'a>(scene: &Scene, cell: &'a Cell) -> Option<&'a str> {
    match &cell.who {
        Who::Client(nid) if &**nid != LOOPBACK_NID && !scene.frame.server_nids.contains(nid) => {
            Some(nid)
        }
        _ => None,
    }
}

fn describe(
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
        targets.iter().any(|it| it.is_stale()) || blame.as_ref().is_some_and(|it| it.is_stale);
    LockContention
        .finding(evidence)
        .at(targets.iter().map(|it| it.entity()))
        .caused_by(blame.as_ref().map(Blame::culprit))
        .with_details(stale_if(is_stale))
        .with_advice([first_step, remedy])
}

//! Clients keep taking a lock from each other.
//!
//! A completion callback grants a lock that a client had to wait for. Job statistics count no locks,
//! so they name a job only where nobody else's requests could explain the waits.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::load::Load;
use lltop_model::names::node_name;
use lltop_model::op::Op;
use lltop_model::query::{Key, Row};
use lltop_model::slice::{Cell, LOOPBACK_NID, Who};
use lltop_model::status::Service;
use lltop_model::target::Kind;
use lltop_model::units;

use super::blame::{Blame, Measure, blame, can_be_blamed, key_of};
use super::scene::{Scene, Scope, TargetLoad, io_requests};
use super::{Draft, Verdict, advice, words};

/// Low, since a fight throttles itself: each turn costs a callback, a flush and a grant.
const LEAST_WAITS_PER_S: f64 = 10.0;

/// A client is in a fight when this share of its lock requests has to wait. One that calls `fstat`
/// and then `write` on new files waits for half: for its own lock.
const CONTESTED: f64 = 0.75;

/// Or when this share waits with no blocking callback, which a wait for its own lock always has.
const CONTESTED_BY_OTHERS: f64 = 0.25;

/// Stray waits of many clients add up on a busy target, so they must be this share of its lock
/// requests, unless they reach [`MANY_WAITS_PER_S`].
const LEAST_SHARE: f64 = 0.1;
const MANY_WAITS_PER_S: f64 = 100.0;

/// A writer that is left alone needs one extent lock for all its writes to a file.
const LEAST_ENQUEUES_PER_WRITE: f64 = 0.5;

/// A turn with a lock brings a write, and perhaps a read before it. Far more I/O is other work.
const MOST_IO_PER_TURN: f64 = 4.0;

/// A small file takes one or two extent locks.
const MOST_ENQUEUES_PER_OPEN: f64 = 2.5;

/// Bounds the cost.
const WORST_TARGETS: usize = 16;

pub(super) fn check(scene: &Scene) -> Verdict {
    let (mut counted, blind): (Vec<_>, Vec<_>) = scene
        .targets
        .iter()
        .partition(|it| it.shown.slice.locks_known);
    let mut blind_servers: BTreeMap<&str, Vec<&TargetLoad>> = BTreeMap::new();
    for ost in blind.into_iter().filter(|it| it.target.kind() == Kind::Ost) {
        blind_servers.entry(ost.server).or_default().push(ost);
    }
    let mut checked = !counted.is_empty() || !blind_servers.is_empty();

    let callbacks = |it: &TargetLoad| it.load.count(Op::COMPLETION_CALLBACK).rate;
    counted.retain(|it| callbacks(it) >= LEAST_WAITS_PER_S);
    counted.sort_by(|a, b| callbacks(b).total_cmp(&callbacks(a)));
    counted.truncate(WORST_TARGETS);
    let scopes = Vec::from_iter(counted.iter().map(|it| scene.scope_of(it.target)));
    let judge = |(target, scope): (&&TargetLoad, _)| by_callbacks(scene, target, scope, &scopes);
    let mut drafts = Vec::from_iter(counted.iter().zip(&scopes).filter_map(judge));

    for (server, osts) in blind_servers {
        if drafts.len() < WORST_TARGETS {
            match by_service(scene, server, &osts) {
                Some(found) => drafts.extend(found),
                None => checked = false,
            }
        }
    }
    (checked || !drafts.is_empty()).then_some(drafts)
}

/// The waits of a client that is in a fight, by a client's own counters.
fn frequent_waits(load: &Load) -> f64 {
    let waits = load.count(Op::COMPLETION_CALLBACK).rate;
    let is_contested = waits >= CONTESTED * load.count(Op::ENQUEUE).rate;
    if is_contested { waits } else { 0.0 }
}

/// The same by a server's counters, which also have blocking callbacks.
fn contested_waits(load: &Load) -> f64 {
    let waits = load.count(Op::COMPLETION_CALLBACK).rate;
    let for_others = waits - load.count(Op::BLOCKING_CALLBACK).rate;
    if for_others >= CONTESTED_BY_OTHERS * load.count(Op::ENQUEUE).rate {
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
) -> Option<Draft> {
    let waits: Measure = match scene.frame.mounts {
        Some(_) => frequent_waits,
        None => contested_waits,
    };
    let rows = scope.clients().rows.iter();
    let fighters: Vec<&Row> = rows
        .filter(|row| can_be_blamed(row) && waits(&row.load) > 0.0)
        .collect();
    let sum = |measure: Measure| fighters.iter().map(|row| measure(&row.load)).sum::<f64>();
    let waited = sum(waits);
    let enqueues = target.load.count(Op::ENQUEUE).rate;
    let least = (LEAST_SHARE * enqueues).clamp(LEAST_WAITS_PER_S, MANY_WAITS_PER_S);
    // The other side may be a client that was not asked.
    let least_fighters = if scene.frame.mounts.is_some() { 1 } else { 2 };
    if waited < least || fighters.len() < least_fighters {
        return None;
    }
    let names = &scene.frame.names;
    let hosts: BTreeSet<&str> = fighters
        .iter()
        .filter_map(|row| Some(words::host(key_of(row)?, names)))
        .collect();
    let hosts = Vec::from_iter(hosts);
    let asked = sum(|load| load.count(Op::ENQUEUE).rate);
    let evidence = format!(
        "{} waited for {} locks a second on {}, {} of those asked for",
        words::list(&hosts),
        units::rate(waited),
        target.target,
        units::percent(waited / asked.max(waited)),
    );
    let by_io = || {
        let all = sum(|load| load.requests().rate);
        let blame = blame(scene, scope, io_requests)?;
        let job = blame.who.job.as_deref()?;
        // An append to a striped file waits on every stripe, and writes to one.
        let others_io: f64 = contested.iter().map(|it| io_of_others(it, job)).sum();
        let others = others_io + all - sum(io_requests);
        let fits = (waited / 2.0..=MOST_IO_PER_TURN * waited).contains(&blame.amount);
        (fits && others < waited / 2.0 && all >= waited / 2.0).then_some(blame)
    };
    // A client that waits more than the others is no more to blame than they are.
    let by_scheduler = || {
        let blame = blame(scene, scope, waits).filter(|it| it.key != Key::Client)?;
        (!is_contradicted(scene, scope, &blame, &hosts)).then_some(blame)
    };
    let blame = by_io()
        .map(|it| (it, "makes", "reads and writes there"))
        .or_else(|| Some((by_scheduler()?, "has", "waits")));
    let message = match &blame {
        Some((blame, verb, what)) => format!(
            "{} fights over locks and {verb} {} of the {what}: {evidence}",
            words::culprit(blame, names),
            units::percent(blame.share()),
        ),
        None => format!("{evidence}; the counters do not show which job it is"),
    };
    let blame = blame.map(|(blame, ..)| blame);
    let first_step = match &blame {
        Some(blame) => advice::contact_owner(&blame.who, names),
        None => advice::find_users(hosts, names),
    };
    Some(draft(&[target], blame, message, &first_step))
}

/// The reads and writes a second in `scope` that job statistics do not give to `job`.
fn io_of_others(scope: &Scope, job: &str) -> f64 {
    let (clients, jobs) = (scope.clients(), scope.jobs());
    let own = jobs.rows.iter().filter(|row| key_of(row) == Some(job));
    let own: f64 = own.map(|row| io_requests(&row.load)).sum();
    io_requests(&clients.total.load).max(io_requests(&jobs.total.load)) - own
}

/// Whether job ids show another job on `hosts` than the one that the scheduler has there.
fn is_contradicted(scene: &Scene, scope: &Scope, blame: &Blame, hosts: &[&str]) -> bool {
    let nodes: BTreeSet<&str> = hosts.iter().map(|host| node_name(host)).collect();
    let slices = scene.frame.current_jobs();
    let slices = slices.filter(|shown| scope.holds(&shown.slice.target));
    let mut cells = slices.flat_map(|shown| &shown.slice.cells);
    cells.any(|cell| {
        let Who::Job(id) = &cell.who else {
            return false;
        };
        let owner = scene.frame.names.owner(id);
        let is_there = (owner.parts.host).is_some_and(|host| nodes.contains(node_name(host)));
        let is_other = match &blame.who.job {
            Some(job) => owner.parts.job.is_some_and(|it| it != job),
            None => owner.uid != blame.who.user.as_deref(),
        };
        is_there && is_other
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

/// Judges a server whose exports count no locks; `None` if it cannot be told.
fn by_service(scene: &Scene, server: &str, osts: &[&TargetLoad]) -> Verdict {
    let rate = |count: fn(&Service) -> u64| {
        let rates = scene
            .services(server, Kind::Ost)
            .filter_map(|it| it.per_s(count(it)));
        rates.reduce(|a, b| a + b)
    };
    let (enqueues, written) = (rate(|it| it.extent_enqueues)?, rate(|it| it.writes)?);
    if enqueues.min(written) < LEAST_WAITS_PER_S {
        return Some(Vec::new());
    }
    // Job statistics alone cannot tell one writer from several.
    scene.frame.clients.slices.first()?;
    let mut shared = osts.to_vec();
    shared.retain(|ost| has_several_writers(scene, ost));
    if enqueues < LEAST_ENQUEUES_PER_WRITE * written {
        // Other writes may hide a fight.
        return (shared.is_empty() || enqueues < MANY_WAITS_PER_S).then(Vec::new);
    }
    let amount = |ost: &TargetLoad| io_requests(&ost.load);
    let Some(&busiest) = shared.iter().max_by(|a, b| amount(a).total_cmp(&amount(b))) else {
        return Some(Vec::new());
    };
    // Each file that is opened needs locks too, so many small files look just the same.
    let opens = opens_of_clients(scene, osts);
    if opens.is_some_and(|opens| MOST_ENQUEUES_PER_OPEN * opens >= enqueues) {
        return None;
    }

    let mut evidence = format!(
        "{} grants {} extent locks a second for {} writes",
        words::list(&[server]),
        units::rate(enqueues),
        units::rate(written),
    );
    if opens.is_none() {
        evidence += ", which many small files would also explain";
    }
    let elsewhere = osts.iter().map(|ost| amount(ost)).sum::<f64>() - amount(busiest);
    if elsewhere < enqueues / 2.0 {
        shared = vec![busiest];
    }
    // One write can take a lock on every stripe of its file, on this server or another, so no count
    // of writes shows whose the locks are.
    let message = format!(
        "clients seem to fight over locks: {evidence}; it counts no locks by client, so whose they are is unknown"
    );
    let first_step = "`lltop --source clients` counts each client's own waits for locks.";
    Some(vec![draft(&shared, None, message, first_step)])
}

fn user_client<'a>(scene: &Scene, cell: &'a Cell) -> Option<&'a str> {
    match &cell.who {
        Who::Client(nid) if &**nid != LOOPBACK_NID && !scene.frame.server_nids.contains(nid) => {
            Some(nid)
        }
        _ => None,
    }
}

fn draft(
    targets: &[&TargetLoad],
    blame: Option<Blame>,
    message: String,
    first_step: &str,
) -> Draft {
    let remedy = if targets.iter().any(|it| it.target.kind() == Kind::Mdt) {
        "Look for a directory that several nodes change at once, and give each its own."
    } else {
        "Look for a file that several nodes write or append to, and give each its own file or \
         whole stripes."
    };
    Draft {
        places: targets.iter().map(|it| it.name()).collect(),
        share: blame.as_ref().map(Blame::share),
        message,
        advice: format!("{first_step} {remedy}"),
        held: targets.iter().any(|it| it.is_held()) || blame.as_ref().is_some_and(|it| it.held),
        who: blame.map(|blame| blame.who).unwrap_or_default(),
    }
}

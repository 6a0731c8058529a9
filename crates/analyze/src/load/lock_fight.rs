//! Clients keep taking a lock from each other.
//!
//! A completion callback grants a lock that a client had to wait for. Blocking callbacks say
//! nothing: a harmless delete makes many.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::load::Load;
use lltop_model::op::Op;
use lltop_model::query::Row;
use lltop_model::slice::{Cell, LOOPBACK_NID, Who};
use lltop_model::status::Service;
use lltop_model::target::Kind;
use lltop_model::units;

use super::blame::{Blame, blame, can_be_blamed, key_of};
use super::scene::{Scene, Scope, TargetLoad, io_requests};
use super::{Draft, Verdict, advice, words};

/// Low, since a fight throttles itself: each turn costs a callback, a flush and a grant.
const LEAST_WAITS_PER_S: f64 = 10.0;

/// A client is in a fight when this share of its lock requests has to wait.
const CONTESTED: f64 = 0.5;

/// Stray waits of many clients add up on a busy target, so they must be this share of its lock
/// requests, unless they reach [`MANY_WAITS_PER_S`].
const LEAST_SHARE: f64 = 0.1;
const MANY_WAITS_PER_S: f64 = 100.0;

/// A writer that is left alone needs one extent lock for all its writes to a file.
const LEAST_ENQUEUES_PER_WRITE: f64 = 0.5;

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
    let worst = counted.into_iter().take(WORST_TARGETS);
    let mut drafts: Vec<Draft> = worst.filter_map(|it| by_callbacks(scene, it)).collect();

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

fn waits(load: &Load) -> f64 {
    let waits = load.count(Op::COMPLETION_CALLBACK).rate;
    if waits >= CONTESTED * load.count(Op::ENQUEUE).rate {
        waits
    } else {
        0.0
    }
}

fn writes(load: &Load) -> f64 {
    load.count(Op::WRITE).rate
}

fn by_callbacks(scene: &Scene, target: &TargetLoad) -> Option<Draft> {
    let scope = scene.scope_of(target.target);
    let rows = scope.clients().rows.iter();
    let fighters: Vec<&Row> = rows
        .filter(|row| can_be_blamed(row) && waits(&row.load) > 0.0)
        .collect();
    let waited: f64 = fighters.iter().map(|row| waits(&row.load)).sum();
    let enqueues = target.load.count(Op::ENQUEUE).rate;
    if waited < (LEAST_SHARE * enqueues).clamp(LEAST_WAITS_PER_S, MANY_WAITS_PER_S) {
        return None;
    }
    let asked: f64 = fighters
        .iter()
        .map(|row| row.load.count(Op::ENQUEUE).rate)
        .sum();
    let mut message = format!(
        "{} waited for {} locks a second on {}, {} of those asked for",
        clients(scene, fighters.iter().filter_map(|row| key_of(row))),
        units::rate(waited),
        target.target,
        units::percent(waited / asked.max(waited)),
    );
    let by_waits = blame(scene, &scope, waits).map(|blame| (blame, "has", "waits"));
    let by_io = || {
        Some((
            doer_of_their_io(scene, &scope, &fighters)?,
            "makes",
            "reads and writes there",
        ))
    };
    let blame = by_waits.or_else(by_io).map(|(blame, verb, what)| {
        let (who, share) = (
            words::culprit(&blame, &scene.frame.names),
            units::percent(blame.share()),
        );
        message = format!("{who} fights over locks and {verb} {share} of the {what}: {message}");
        blame
    });
    Some(draft(scene, &[target], blame, message))
}

/// Job statistics count no locks, but a job whose I/O must overlap the fighters' is theirs.
fn doer_of_their_io(scene: &Scene, scope: &Scope, fighters: &[&Row]) -> Option<Blame> {
    let theirs: f64 = fighters.iter().map(|row| io_requests(&row.load)).sum();
    let blame = blame(scene, scope, io_requests).filter(|blame| blame.who.job.is_some())?;
    (theirs > 0.0 && blame.amount + theirs - blame.total >= theirs / 2.0).then_some(blame)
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
    let is_suspect = enqueues.min(written) >= LEAST_WAITS_PER_S
        && enqueues >= LEAST_ENQUEUES_PER_WRITE * written;
    let ost = osts
        .iter()
        .copied()
        .max_by(|a, b| writes(&a.load).total_cmp(&writes(&b.load)))?;
    if !is_suspect {
        return Some(Vec::new());
    }
    // Job statistics alone cannot tell one writer from several.
    scene.frame.clients.slices.first()?;
    // Those who write a tenth as often as the busiest, or more.
    let most = ost
        .cells()
        .map(|(cell, _)| cell.count(Op::WRITE))
        .max()
        .unwrap_or(0);
    let busy = ost
        .cells()
        .filter(|(cell, _)| cell.count(Op::WRITE) > most / 10);
    let writers: BTreeSet<&str> = busy
        .filter_map(|(cell, _)| user_client(scene, cell))
        .collect();
    if writers.len() < 2 {
        return Some(Vec::new());
    }
    // Each file that is opened needs a lock too, so many small files look just the same.
    let mut mdts = scene
        .targets
        .iter()
        .filter(|it| it.target.kind() == Kind::Mdt)
        .peekable();
    let sees_opens = mdts.peek().is_some();
    let on_server: BTreeSet<&str> = osts
        .iter()
        .flat_map(|ost| ost.cells())
        .filter_map(|(cell, _)| user_client(scene, cell))
        .collect();
    let opens: f64 = mdts
        .flat_map(|mdt| mdt.cells())
        .filter(|(cell, _)| user_client(scene, cell).is_some_and(|it| on_server.contains(it)))
        .map(|(cell, span_s)| cell.count(Op::OPEN).max(cell.count(Op::CLOSE)) as f64 / span_s)
        .sum();
    if opens >= enqueues / 2.0 {
        return None;
    }

    let mut message = format!(
        "{} grants {} extent locks a second for {} writes",
        words::list(&[server]),
        units::rate(enqueues),
        units::rate(written),
    );
    let is_one_ost = writes(&ost.load) >= written / 2.0;
    let blame =
        blame(scene, &scene.scope_of(ost.target), writes).filter(|_| is_one_ost && sees_opens);
    let writers = clients(scene, writers.into_iter());
    message = match &blame {
        Some(blame) => format!(
            "{} seems to fight over locks and makes {} of the writes to {}: {message}",
            words::culprit(blame, &scene.frame.names),
            units::percent(blame.share()),
            ost.target,
        ),
        None => format!(
            "{writers} seem to fight over locks on {}: {message}",
            ost.target
        ),
    };
    if !sees_opens {
        message += ", which many small files would also explain";
    }
    let places = if is_one_ost { &[ost] } else { osts };
    Some(vec![draft(scene, places, blame, message)])
}

fn user_client<'a>(scene: &Scene, cell: &'a Cell) -> Option<&'a str> {
    match &cell.who {
        Who::Client(nid) if &**nid != LOOPBACK_NID && !scene.frame.server_nids.contains(nid) => {
            Some(nid)
        }
        _ => None,
    }
}

fn clients<'a>(scene: &'a Scene, nids: impl Iterator<Item = &'a str>) -> String {
    let hosts: BTreeSet<&str> = nids
        .map(|nid| words::host(nid, &scene.frame.names))
        .collect();
    words::list(&Vec::from_iter(hosts))
}

fn draft(scene: &Scene, targets: &[&TargetLoad], blame: Option<Blame>, message: String) -> Draft {
    let look = match &blame {
        Some(blame) => advice::look(blame, &scene.frame.names),
        None => "See what runs on those clients with `squeue -w NODES`.".to_owned(),
    };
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
        advice: format!("{look} {remedy}"),
        held: targets.iter().any(|it| it.is_held()) || blame.as_ref().is_some_and(|it| it.held),
        who: blame.map(|blame| blame.who).unwrap_or_default(),
    }
}

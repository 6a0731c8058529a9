//! Clients keep taking a lock from each other.
//!
//! A completion callback grants a lock that a client had to wait for. Job statistics count no locks,
//! so they name a job only where nobody else's requests could explain the waits.

mod by_service;
mod finding;

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::entity::Entity;
use lltop_model::load::Load;
use lltop_model::observation::{
    Culprit, LoadAdvice, LoadEvidence, LockShare, Observation, ObservationKind, Rule,
};
use lltop_model::op::Op;
use lltop_model::query::Row;
use lltop_model::target::Kind;

use self::finding::{MANY_WAITS_PER_S, MIN_WAITS_PER_S, describe};
use crate::load::blame::{Blame, can_be_blamed, client_of, key_of};
use crate::load::frame_load::{FrameLoad, Scope, TargetLoad};
use crate::load::measures::{Measure, io_requests};
use crate::load::rule::{Checked, LackedData, RuleInput};

/// A client is in contention when this share of its lock requests has to wait. One that calls `fstat`
/// and then `write` on new files waits for half: for its own lock.
const MIN_WAIT_SHARE: f64 = 0.75;

/// Or when this share waits with no blocking callback, which a wait for its own lock always has.
const MIN_WAIT_SHARE_FOR_OTHERS: f64 = 0.25;

/// Stray waits of many clients add up on a busy target, so they must be this share of its lock
/// requests, unless they reach [`MANY_WAITS_PER_S`].
const MIN_SHARE: f64 = 0.1;

/// A turn with a lock brings a write, and perhaps a read before it. Far more I/O is other work.
const MAX_IO_PER_TURN: f64 = 4.0;

/// Only the targets with the most waits are examined, to limit the cost.
const MAX_CANDIDATES: usize = 16;

/// Finds the targets on which clients wait for each other's locks.
pub(super) struct LockContention;

impl Rule<RuleInput<'_>, Checked> for LockContention {
    fn kind(&self) -> ObservationKind {
        ObservationKind::LockContention
    }

    fn check(&self, input: &RuleInput) -> Checked {
        if !input.load.counts_lock_waits {
            return Err(LackedData);
        }
        let frame_load = &input.load;
        let (mut counted, uncounted): (Vec<_>, Vec<_>) = frame_load
            .targets
            .iter()
            .partition(|it| it.entry.delta.locks_known);
        let mut uncounted_servers: BTreeMap<&str, Vec<&TargetLoad>> = BTreeMap::new();
        for ost in uncounted
            .into_iter()
            .filter(|it| it.target.kind() == Kind::Ost)
        {
            uncounted_servers.entry(ost.server).or_default().push(ost);
        }
        let mut checked = !counted.is_empty() || !uncounted_servers.is_empty();

        let callbacks = |it: &TargetLoad| it.load.count(Op::COMPLETION_CALLBACK).rate;
        counted.retain(|it| callbacks(it) >= MIN_WAITS_PER_S);
        counted.sort_by(|a, b| callbacks(b).total_cmp(&callbacks(a)));
        counted.truncate(MAX_CANDIDATES);
        let scopes = Vec::from_iter(counted.iter().map(|it| frame_load.scope([it.target])));
        let evaluate =
            |(target, scope): (&&TargetLoad, _)| by_callbacks(frame_load, target, scope, &scopes);
        let mut findings = Vec::from_iter(counted.iter().zip(&scopes).filter_map(evaluate));

        for (server, osts) in uncounted_servers {
            if findings.len() < MAX_CANDIDATES {
                match by_service::findings(frame_load, server, &osts) {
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
    frame_load: &FrameLoad,
    target: &TargetLoad,
    scope: &Scope,
    contested: &[Scope],
) -> Option<Observation> {
    let waits: Measure = match frame_load.is_from_clients() {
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
    let least_contenders = if frame_load.is_from_clients() { 1 } else { 2 };
    if waited < minimum || contenders.len() < least_contenders {
        return None;
    }
    let affected = BTreeSet::from_iter(contenders.iter().filter_map(|row| client_of(row)));
    let by_io = || {
        let all = sum(|load| load.requests().rate);
        let blame = Blame::of(frame_load, scope, io_requests).only_leader()?;
        let job = blame.culprits.first()?.who.job.as_deref()?;
        // An append to a striped file waits on every stripe, and writes to one.
        let others_io: f64 = contested.iter().map(|it| io_of_others(it, job)).sum();
        let others = others_io + all - sum(io_requests);
        let fits = (waited / 2.0..=MAX_IO_PER_TURN * waited).contains(&blame.amount());
        (fits && others < waited / 2.0 && all >= waited / 2.0).then_some(blame)
    };
    // A client that waits more than the others is no more to blame than they are.
    let by_scheduler = || {
        let blame = Blame::of(frame_load, scope, waits).only_leader()?;
        let leader = blame.culprits.first().filter(|it| !it.is_only_a_client())?;
        (!is_contradicted(frame_load, scope, &leader.who, &affected)).then_some(blame)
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
    frame_load: &FrameLoad,
    scope: &Scope,
    culprit: &Culprit,
    clients: &BTreeSet<Entity>,
) -> bool {
    let names = &frame_load.frame.names;
    let nodes = BTreeSet::from_iter(clients.iter().map(|it| names.canonical(it)));
    scope.job_ids().any(|id| {
        let owner = names.owner(id);
        let is_there = |host| nodes.contains(&names.canonical(&Entity::client(host)));
        let is_other = match &culprit.job {
            Some(job) => owner.parts.job.is_some_and(|it| it != &**job),
            None => owner.uid != culprit.user.as_deref(),
        };
        is_other && owner.parts.host.is_some_and(is_there)
    })
}

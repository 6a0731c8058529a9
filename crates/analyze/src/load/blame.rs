//! Who carries a load: a job, else a user, else a client.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::finding::Culprit;
use lltop_model::load::Load;
use lltop_model::query::{self, Filter, Key, Origin, Row, View};
use lltop_model::slice::Who;

use super::scene::Scope;

/// A culprit carries this many times the load of the next, so that equals accuse nobody.
const LEAD: f64 = 3.0;

/// The share of a job's load that one client must carry to be named with it.
const PLAINLY: f64 = 0.75;

/// How much of a load counts, per second.
pub(super) type Measure = fn(&Load) -> f64;

pub(super) struct Blame {
    pub who: Culprit,
    /// The one of `who` whose load this is.
    pub key: Key,
    pub load: Load,
    /// Its load by the measure, and everyone's.
    pub amount: f64,
    pub total: f64,
    pub held: bool,
    /// A job's whole ids, where job statistics gave them.
    pub ids: BTreeSet<Arc<str>>,
    pub nodes: BTreeSet<String>,
}

impl Blame {
    pub fn share(&self) -> f64 {
        self.amount / self.total
    }

    /// The targets in `scope` that take a real part of its load: a tenth of the busiest one's.
    pub fn places(&self, scope: &Scope, measure: Measure) -> Vec<String> {
        let value = match self.key {
            Key::Job => &self.who.job,
            Key::User => &self.who.user,
            _ => &self.who.client,
        };
        let only = Filter::exactly(self.key, value.as_deref().map(Arc::from));
        let rows = query::run(scope.frame, &scope.query(Key::Target).filtered(only)).rows;
        let most = rows
            .iter()
            .map(|row| measure(&row.load))
            .fold(0.0, f64::max);
        let used = rows.iter().filter(|row| measure(&row.load) >= most / 10.0);
        let names: BTreeSet<&str> = used.filter_map(key_of).collect();
        names.into_iter().map(str::to_owned).collect()
    }
}

/// Whoever carries at least half of the load in `scope`, and far more than anyone else.
pub(super) fn blame(scope: &Scope, measure: Measure) -> Option<Blame> {
    let clients = scope.clients();
    let total = sum(clients, measure, |_| true);
    // Servers' requests carry job ids too, so those cannot be trusted where servers dominate.
    if total <= 0.0 || sum(clients, measure, |row| row.label.is_some()) > total / 2.0 {
        return None;
    }
    let by_job = scope.jobs().and_then(|jobs| {
        // Jobs and clients are read at different moments: take the total that accuses less.
        let total = total.max(sum(jobs, measure, |_| true));
        leading_job(scope, jobs, measure, total).or_else(|| leading_user(jobs, measure, total))
    });
    let Some(mut blame) = by_job else {
        let (row, amount) = leader(&clients.rows, measure, total)?;
        let who = Culprit {
            client: key_of(row).map(str::to_owned),
            ..Culprit::default()
        };
        return Some(blame_row(who, Key::Client, row, amount, total));
    };
    blame.who.client = sole_client(&blame, clients, measure);
    Some(blame)
}

pub(super) fn key_of(row: &Row) -> Option<&str> {
    row.key.first()?.as_deref()
}

/// Not an estimate, a server, `0@lo`, a shared node or a blank id.
pub(super) fn can_be_blamed(row: &Row) -> bool {
    let is_named = key_of(row).is_some_and(|key| !key.is_empty());
    is_named && row.label.is_none() && !row.estimated && !row.load.timeless
}

fn sum(view: &View, measure: Measure, keep: impl Fn(&Row) -> bool) -> f64 {
    view.rows
        .iter()
        .filter(|row| keep(row))
        .map(|row| measure(&row.load))
        .sum()
}

/// Those who can be blamed and have some load, largest first.
fn ranked(rows: &[Row], measure: Measure) -> Vec<(&Row, f64)> {
    let rows = rows.iter().filter(|row| can_be_blamed(row));
    let mut ranked: Vec<_> = rows.map(|row| (row, measure(&row.load))).collect();
    ranked.retain(|(_, amount)| *amount > 0.0);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

fn leader(rows: &[Row], measure: Measure, total: f64) -> Option<(&Row, f64)> {
    let ranked = ranked(rows, measure);
    let next = ranked.get(1).map_or(0.0, |(_, amount)| *amount);
    let first = ranked.first().copied();
    first.filter(|(_, amount)| *amount >= total / 2.0 && *amount >= LEAD * next)
}

fn blame_row(who: Culprit, key: Key, row: &Row, amount: f64, total: f64) -> Blame {
    Blame {
        who,
        key,
        load: row.load.clone(),
        amount,
        total,
        held: row.held,
        ids: BTreeSet::new(),
        nodes: BTreeSet::new(),
    }
}

fn leading_job(scope: &Scope, jobs: &View, measure: Measure, total: f64) -> Option<Blame> {
    let (row, amount) = leader(&jobs.rows, measure, total)?;
    let (job, names) = (key_of(row)?, &scope.frame.names);
    let user = row.uid.as_deref().map(str::to_owned);
    let who = Culprit {
        client: None,
        job: Some(job.to_owned()),
        user,
    };
    let mut blame = blame_row(who, Key::Job, row, amount, total);
    if jobs.origin == Origin::JobStats {
        let slices = scope
            .frame
            .jobs
            .slices
            .iter()
            .filter(|it| scope.holds(&it.slice.target));
        for cell in slices.flat_map(|shown| &shown.slice.cells) {
            if let Who::Job(id) = &cell.who
                && id.contains(job)
                && !blame.ids.contains(id)
            {
                let owner = names.owner(id);
                if owner.job == job {
                    blame.ids.insert(id.clone());
                    blame.nodes.extend(owner.parts.host.map(str::to_owned));
                }
            }
        }
    }
    if blame.nodes.is_empty()
        && let Some(scheduled) = names
            .owner(blame.ids.first().map_or(job, |id| id))
            .scheduled
    {
        blame
            .nodes
            .extend(scheduled.nodes.iter().map(|node| node.to_string()));
    }
    Some(blame)
}

/// The tasks of an array are many small jobs, but one person's doing.
fn leading_user(jobs: &View, measure: Measure, total: f64) -> Option<Blame> {
    let mut users: BTreeMap<&Arc<str>, Row> = BTreeMap::new();
    for job in jobs.rows.iter().filter(|row| can_be_blamed(row)) {
        if let Some(uid) = &job.uid {
            let new = || Row {
                key: vec![Some(uid.clone())],
                ..Row::default()
            };
            let user = users.entry(uid).or_insert_with(new);
            user.load.add(&job.load, |_| true);
            user.held |= job.held;
        }
    }
    // Where all jobs run as one user, that user's share says nothing.
    if users.len() < 2 {
        return None;
    }
    let users: Vec<Row> = users.into_values().collect();
    let (row, amount) = leader(&users, measure, total)?;
    let who = Culprit {
        user: key_of(row).map(str::to_owned),
        ..Culprit::default()
    };
    Some(blame_row(who, Key::User, row, amount, total))
}

/// No counter joins jobs to clients, but two large parts of one total must overlap.
fn sole_client(blame: &Blame, clients: &View, measure: Measure) -> Option<String> {
    let (row, amount) = *ranked(&clients.rows, measure).first()?;
    let overlap = amount + blame.amount - blame.total;
    let is_its_only_node = blame.nodes.len() == 1 && amount >= blame.total / 2.0;
    let carried = if is_its_only_node { amount } else { overlap };
    key_of(row)
        .filter(|_| carried >= PLAINLY * blame.amount)
        .map(str::to_owned)
}

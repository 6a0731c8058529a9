//! Finds who causes a load: a job if possible, then a user, then a client.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::Who;
use lltop_model::entity::Entity;
use lltop_model::load::{Load, Weight};
use lltop_model::observation::Culprit;
use lltop_model::query::{Key, Row};
use lltop_model::traffic::FrameDelta;

use super::scene::{Scene, Scope};

/// A culprit has this many times the load of the next, so that none of two equals is blamed.
const MIN_LEAD: f64 = 3.0;

/// The share of a job's load that one client must carry to be named with it.
const MIN_CLIENT_SHARE: f64 = 0.75;

/// How much of a load counts, per second.
pub(super) type Measure = fn(&Load) -> f64;

/// A culprit and its load.
pub(super) struct Blame {
    pub who: Culprit,
    /// Whether the load is that of the job, the user or the client in `who`.
    pub key: Key,
    pub load: Load,
    /// Its load by the measure. `total` is the load of everyone.
    pub amount: f64,
    pub total: f64,
    pub is_stale: bool,
    /// The whole job ids whose traffic it is, or else the clients.
    ids: BTreeSet<Arc<str>>,
    clients: BTreeSet<Arc<str>>,
    /// A job's nodes, as far as they are known.
    nodes: BTreeSet<Arc<str>>,
}

impl Blame {
    /// The culprit, with its share of everyone's load.
    pub fn culprit(&self) -> Culprit {
        Culprit {
            share: Some(self.amount / self.total),
            ..self.who.clone()
        }
    }

    /// The targets in `scope` that take a real part of its load: a tenth of the busiest one's.
    pub fn places(&self, scene: &Scene, scope: &Scope, measure: Measure) -> Vec<Entity> {
        let deltas: Vec<_> = if self.ids.is_empty() {
            scene.frame.clients.deltas.iter().collect()
        } else {
            scene.frame.current_jobs().collect()
        };
        let amount = |entry: &FrameDelta| {
            let mut load = Load::default();
            for cell in entry.delta.cells.iter().filter(|cell| self.owns(&cell.who)) {
                load.add_cell(cell, Weight::of(cell, entry.delta.span_s, true), |_| true);
            }
            (Entity::from(&entry.delta.target), measure(&load))
        };
        let deltas = deltas
            .into_iter()
            .filter(|entry| scope.holds(&entry.delta.target));
        let amounts: Vec<_> = deltas.map(amount).collect();
        let most = amounts
            .iter()
            .map(|(_, amount)| *amount)
            .fold(0.0, f64::max);
        let used = amounts
            .into_iter()
            .filter(|(_, amount)| *amount >= most / 10.0);
        used.map(|(target, _)| target).collect()
    }

    fn owns(&self, who: &Who) -> bool {
        match who {
            Who::Job(id) => self.ids.contains(id),
            Who::Client(nid) => self.clients.contains(nid),
            Who::Group(_) | Who::Untagged | Who::Folded => false,
        }
    }
}

/// Rows that belong together: a job's, a user's or a client's.
struct Candidate<'a> {
    name: &'a str,
    rows: Vec<&'a Row>,
    amount: f64,
}

/// Whoever carries at least half of the load in `scope`, and far more than anyone else.
pub(super) fn blame(scene: &Scene, scope: &Scope, measure: Measure) -> Option<Blame> {
    let (clients, jobs) = (&scope.clients().rows, &scope.jobs().rows);
    let sum =
        |rows: &mut dyn Iterator<Item = &Row>| rows.map(|row| measure(&row.load)).sum::<f64>();
    // Jobs and clients are read at different moments: use the larger total, which gives smaller shares.
    let total = sum(&mut clients.iter()).max(sum(&mut jobs.iter()));
    // Servers' requests carry job ids too, so those cannot be trusted where servers dominate.
    if sum(&mut clients.iter().filter(|row| row.label.is_some())) > total / 2.0 {
        return None;
    }
    let names = &scene.frame.names;
    let job_on = |row: &Row| scene.job_on(key_of(row)?);
    let uid_of = |job: &str| names.jobs.get(job)?.uid.as_deref();
    let by_client = candidates(clients, measure, key_of);
    let lead = |key, candidates: &[Candidate]| leader(key, candidates, total);
    // Where all jobs run as one user, that user's share says nothing.
    let lead_user = |users: Vec<Candidate>| lead(Key::User, &users).filter(|_| users.len() > 1);

    let tagged = |mut blame: Blame| {
        blame.clients.clear();
        find_ids(&mut blame, scene, scope);
        blame
    };
    let scheduled = |mut blame: Blame| {
        blame.who.user = blame.who.job.as_deref().and_then(uid_of).map(Arc::from);
        blame
    };
    let mut blame = lead(Key::Job, &candidates(jobs, measure, key_of))
        .map(tagged)
        .or_else(|| lead(Key::Job, &candidates(clients, measure, job_on)).map(scheduled))
        .or_else(|| lead_user(candidates(jobs, measure, |row| row.uid.as_deref())).map(tagged))
        .or_else(|| lead_user(candidates(clients, measure, |row| uid_of(job_on(row)?))))
        .or_else(|| lead(Key::Client, &by_client))?;

    if let Some(job) = blame.who.job.as_deref().filter(|_| blame.nodes.is_empty())
        && let Some(job) = names
            .owner(blame.ids.first().map_or(job, |id| id))
            .scheduled
    {
        blame.nodes.extend(job.nodes.iter().cloned());
    }
    let client = by_client.first().filter(|client| carries(client, &blame));
    blame.who.client = client.map(|client| client.name.into());
    Some(blame)
}

pub(super) fn key_of(row: &Row) -> Option<&str> {
    row.key.first()?.as_deref()
}

/// The client of a row by client.
pub(super) fn client_of(row: &Row) -> Option<Entity> {
    row.key.first()?.clone().map(Entity::client)
}

/// Not an estimate, a server, `0@lo` or a blank id.
pub(super) fn can_be_blamed(row: &Row) -> bool {
    let is_named = key_of(row).is_some_and(|key| !key.is_empty());
    is_named && row.label.is_none() && !row.estimated && !row.load.has_no_span
}

/// Those who can be blamed and have some load, largest first.
fn candidates<'a>(
    rows: &'a [Row],
    measure: Measure,
    name: impl Fn(&'a Row) -> Option<&'a str>,
) -> Vec<Candidate<'a>> {
    let mut candidates = BTreeMap::new();
    for row in rows.iter().filter(|row| can_be_blamed(row)) {
        let amount = measure(&row.load);
        if let Some(name) = name(row).filter(|_| amount > 0.0) {
            let candidate = candidates.entry(name).or_insert(Candidate {
                name,
                rows: Vec::new(),
                amount: 0.0,
            });
            candidate.rows.push(row);
            candidate.amount += amount;
        }
    }
    let mut candidates: Vec<_> = candidates.into_values().collect();
    candidates.sort_by(|a, b| b.amount.total_cmp(&a.amount));
    candidates
}

fn leader(key: Key, candidates: &[Candidate], total: f64) -> Option<Blame> {
    let next = candidates.get(1).map_or(0.0, |candidate| candidate.amount);
    let first = candidates
        .first()
        .filter(|it| it.amount >= (total / 2.0).max(MIN_LEAD * next))?;
    let name = Some(first.name.into());
    let mut who = Culprit::default();
    match key {
        Key::Job => (who.job, who.user) = (name, first.rows.first()?.uid.as_deref().map(Arc::from)),
        Key::User => who.user = name,
        _ => who.client = name,
    }
    let mut load = Load::default();
    first
        .rows
        .iter()
        .for_each(|row| load.add(&row.load, |_| true));
    Some(Blame {
        who,
        key,
        load,
        amount: first.amount,
        total,
        is_stale: first.rows.iter().any(|row| row.is_stale),
        ids: BTreeSet::new(),
        clients: first
            .rows
            .iter()
            .filter_map(|row| row.key.first()?.clone())
            .collect(),
        nodes: BTreeSet::new(),
    })
}

/// Gathers the whole ids behind a job or a user, and the hosts that a job's ids name.
fn find_ids(blame: &mut Blame, scene: &Scene, scope: &Scope) {
    let deltas = scene
        .frame
        .current_jobs()
        .filter(|entry| scope.holds(&entry.delta.target));
    let job = blame.who.job.as_deref();
    let ids = deltas
        .flat_map(|entry| &entry.delta.cells)
        .filter_map(|cell| match &cell.who {
            Who::Job(id) if job.is_none_or(|job| id.contains(job)) => Some(id),
            _ => None,
        });
    for id in BTreeSet::from_iter(ids) {
        let owner = scene.frame.names.owner(id);
        if job == Some(owner.job) {
            blame.nodes.extend(owner.parts.host.map(Arc::from));
        } else if job.is_some() || owner.uid != blame.who.user.as_deref() {
            continue;
        }
        blame.ids.insert(id.clone());
    }
    blame.who.hosts = blame.nodes.iter().cloned().collect();
}

/// Whether one client sends most of the blamed load. No counter links job ids to clients, but two
/// large parts of one total must overlap.
fn carries(client: &Candidate, blame: &Blame) -> bool {
    let is_its_only_node = blame.nodes.len() == 1 && client.amount >= blame.total / 2.0;
    let carried = if is_its_only_node || blame.clients.contains(client.name) {
        client.amount
    } else {
        client.amount + blame.amount - blame.total
    };
    carried >= MIN_CLIENT_SHARE * blame.amount
}

//! Finds who causes a load: jobs if possible, then users, then clients.

mod party;
mod ranking;
mod senders;

use std::collections::BTreeMap;

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::load::{Load, Weight};
use lltop_model::observation::Culprit;
use lltop_model::traffic::FrameDelta;

pub(super) use self::party::{Party, can_be_blamed, client_of, key_of};
use self::ranking::Past;
use super::frame_load::{FrameLoad, Scope};
use super::measures::Measure;

/// A sole leader has this many times the load of the next, so that none of two equals is named.
const MIN_LEAD: f64 = 3.0;

/// A sender has brought new load if it has more than this many times its earlier load.
const MIN_CHANGE: f64 = 1.6;

/// A remark names those with this share, or else many clients that are alike.
const REMARKABLE_SHARE: f64 = 0.2;

/// Up to this many jobs of one user are named. More are grouped under the user.
const MAX_JOBS_OF_USER: usize = 4;

/// The share of a user's load that the named jobs must have, and that one client must carry of a
/// job's load to be named with it.
const MOST: f64 = 0.75;

/// The senders of a load, divided into those who stand out and the rest.
#[derive(Default)]
pub(super) struct Blame {
    /// Largest first. It is empty if the load is spread evenly.
    pub culprits: Vec<Party>,
    /// Everyone else who has some load.
    pub others: Vec<Party>,
    /// The whole load by the measure, including what has no sender.
    pub total: f64,
}

impl Blame {
    /// Those with a large share.
    pub fn of(load: &FrameLoad, scope: &Scope, measure: Measure) -> Self {
        Self::of_rise(load, scope, measure, None, None)
    }

    /// Those who explain a rise in the load. `usual` is the load that the scope normally has, by the
    /// same measure, and `before` is a frame from before the rise.
    pub fn of_rise(
        load: &FrameLoad,
        scope: &Scope,
        measure: Measure,
        usual: Option<f64>,
        before: Option<&Frame>,
    ) -> Self {
        let (mut parties, total) = senders::find(load, scope, measure);
        let unchanged =
            before.and_then(|before| take_unchanged(&mut parties, total, before, scope, measure));
        let past = match (&unchanged, usual) {
            (Some(unchanged), _) => Past::Unchanged(sum(unchanged)),
            (None, Some(usual)) => Past::Usual(usual),
            (None, None) => Past::Unknown,
        };
        let mut groups = by_user(parties);
        // Where all jobs run as one user, that user's share says nothing.
        if let [jobs] = groups.as_slice() {
            let amounts = Vec::from_iter(jobs.iter().map(|it| it.amount));
            if (1..=ranking::FEW).contains(&ranking::count_culprits(&amounts, total, past)) {
                groups = Vec::from_iter(groups.into_iter().flatten().map(|job| vec![job]));
            }
        }
        let amounts = Vec::from_iter(groups.iter().map(|jobs| sum(jobs)));
        let others = groups.split_off(ranking::count_culprits(&amounts, total, past));
        let mut culprits = Vec::from_iter(groups.into_iter().flat_map(jobs_or_user));
        culprits.sort_by(|a, b| b.amount.total_cmp(&a.amount));
        senders::add_job_ids(&mut culprits, load, scope);
        if let [only] = culprits.as_mut_slice() {
            add_client(only, total, load, scope, measure);
        }
        Self {
            culprits,
            others: others.into_iter().chain(unchanged).flatten().collect(),
            total,
        }
    }

    /// Keeps the culprit only if there is one, with half of the load and far more than anyone else.
    pub fn only_leader(self) -> Option<Self> {
        let next = self.others.iter().map(|it| it.amount).fold(0.0, f64::max);
        let least = (self.total / 2.0).max(MIN_LEAD * next);
        matches!(&self.culprits[..], [only] if only.amount >= least).then_some(self)
    }

    /// Keeps the culprits if they have `minimum` together, and half of the whole load.
    pub fn at_least(mut self, minimum: f64) -> Option<Self> {
        // Many clients that are alike may be one job. Many jobs that are alike are an even load.
        if self.culprits.len() <= ranking::FEW || !self.culprits.iter().all(Party::is_only_a_client)
        {
            (self.culprits).retain(|party| party.amount >= REMARKABLE_SHARE * self.total);
        }
        (self.amount() >= minimum.max(self.total / 2.0)).then_some(self)
    }

    /// The culprits, each with its share of everyone's load.
    pub fn named(&self) -> impl Iterator<Item = Culprit> {
        self.culprits.iter().map(|party| Culprit {
            share: Some(party.amount / self.total),
            ..party.who.clone()
        })
    }

    /// The culprits' load by the measure.
    pub fn amount(&self) -> f64 {
        sum(&self.culprits)
    }

    /// The culprits' whole load.
    pub fn load(&self) -> Load {
        let mut load = Load::default();
        (self.culprits.iter()).for_each(|party| load.add(&party.load, |_| true));
        load
    }

    pub fn is_stale(&self) -> bool {
        self.culprits.iter().any(|party| party.is_stale)
    }

    /// The targets in `scope` that take a real part of the culprits' load: a tenth of the busiest
    /// one's.
    pub fn places(&self, load: &FrameLoad, scope: &Scope, measure: Measure) -> Vec<Entity> {
        let is_by_client = self.culprits.iter().any(|it| !it.clients.is_empty());
        let deltas: Vec<_> = match is_by_client {
            true => load.frame.clients.deltas.iter().collect(),
            false => load.frame.current_jobs().collect(),
        };
        let amount = |entry: &FrameDelta| {
            let mut own = Load::default();
            for cell in &entry.delta.cells {
                if self.culprits.iter().any(|party| party.owns(&cell.who)) {
                    own.add_cell(cell, Weight::of(cell, entry.delta.span_s, true), |_| true);
                }
            }
            (Entity::from(&entry.delta.target), measure(&own))
        };
        let deltas = deltas.into_iter();
        let amounts = Vec::from_iter(
            deltas
                .filter(|it| scope.holds(&it.delta.target))
                .map(amount),
        );
        let most = amounts.iter().map(|it| it.1).fold(0.0, f64::max);
        let used = amounts.into_iter().filter(|it| it.1 >= most / 10.0);
        used.map(|(target, _)| target).collect()
    }
}

fn sum(parties: &[Party]) -> f64 {
    parties.iter().map(|party| party.amount).sum()
}

/// Removes and returns the parties that had about as much load `before`. `None` if the load was
/// already nearly as high then.
fn take_unchanged(
    parties: &mut Vec<Party>,
    total: f64,
    before: &Frame,
    scope: &Scope,
    measure: Measure,
) -> Option<Vec<Party>> {
    let load = FrameLoad::new(before);
    let (earlier, earlier_total) =
        senders::find(&load, &load.scope(scope.targets.iter().copied()), measure);
    let earlier = BTreeMap::from_iter(earlier.iter().map(|it| (it.who.ids(), it.amount)));
    let is_unchanged = |party: &mut Party| {
        (earlier.get(&party.who.ids())).is_some_and(|amount| party.amount <= MIN_CHANGE * amount)
    };
    (earlier_total <= 0.85 * total).then(|| parties.extract_if(.., is_unchanged).collect())
}

/// The parties of each user, largest user first. A party without a known user is its own group.
fn by_user(parties: Vec<Party>) -> Vec<Vec<Party>> {
    let (mut users, mut groups) = (BTreeMap::<_, Vec<Party>>::new(), Vec::new());
    for party in parties {
        match party.who.user.clone() {
            Some(user) => users.entry(user).or_default().push(party),
            None => groups.push(vec![party]),
        }
    }
    groups.extend(users.into_values());
    groups.sort_by_cached_key(|jobs| std::cmp::Reverse(sum(jobs).to_bits()));
    groups
}

/// A user's few large jobs or, if the load comes from many, the user.
fn jobs_or_user(mut jobs: Vec<Party>) -> Vec<Party> {
    let amounts = Vec::from_iter(jobs.iter().map(|it| it.amount));
    let count = ranking::count_culprits(&amounts, sum(&jobs), Past::Unknown);
    if (1..=MAX_JOBS_OF_USER).contains(&count) && sum(&jobs[..count]) >= MOST * sum(&jobs) {
        jobs.truncate(count);
        return jobs;
    }
    let user = jobs.into_iter().reduce(|mut user, job| {
        user.absorb(job);
        user.who.job = None;
        user
    });
    Vec::from_iter(user)
}

/// Names the client that sends most of a job's or user's load, if there is one. No counter links
/// job ids to clients, but two large parts of one total must overlap.
fn add_client(party: &mut Party, total: f64, load: &FrameLoad, scope: &Scope, measure: Measure) {
    let rows = scope.clients().rows.iter().filter(|row| can_be_blamed(row));
    let amounts = rows.filter_map(|row| Some((row.key.first()?.clone()?, measure(&row.load))));
    let Some((client, amount)) = amounts.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return;
    };
    let [_, job, uid] = party.who.ids();
    let scheduled = job.and_then(|job| load.frame.names.scheduled_job(job, uid));
    let nodes = match scheduled {
        Some(job) if party.who.hosts.is_empty() => job.nodes.len(),
        _ => party.who.hosts.len(),
    };
    let is_its_own = party.clients.contains(&client) || (nodes == 1 && amount >= total / 2.0);
    let carried = match is_its_own {
        true => amount,
        false => amount + party.amount - total,
    };
    if carried >= MOST * party.amount {
        party.who.client = Some(client);
    }
}

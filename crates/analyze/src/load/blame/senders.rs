//! Splits a load by job where the evidence allows that, and otherwise by client.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::observation::Culprit;
use lltop_model::query::Row;

use super::party::{Party, can_be_blamed, key_of};
use crate::load::frame_load::{FrameLoad, Scope};
use crate::load::measures::{Measure, failed_lookups};

/// Job statistics are used if they have this share of the load. They lack failed lookups and
/// stat-ahead, so the largest job in them may be innocent.
const MIN_TAGGED_SHARE: f64 = 0.7;

/// A job and its uid.
type Job<'a> = (&'a str, Option<&'a str>);

/// Everyone who can be blamed and has some load, largest first, and the whole load.
pub(super) fn find(load: &FrameLoad, scope: &Scope, measure: Measure) -> (Vec<Party>, f64) {
    let (clients, jobs) = (&scope.clients().rows, &scope.jobs().rows);
    let sum = |rows: &[Row], keep: fn(&Row) -> bool| -> f64 {
        let rows = rows.iter().filter(|row| keep(row));
        rows.map(|row| measure(&row.load)).sum()
    };
    // Jobs and clients are read at different moments. The larger total gives smaller shares.
    let total = sum(clients, |_| true).max(sum(jobs, |_| true));
    // Servers' requests carry job ids too, so those cannot be trusted where servers dominate.
    if sum(clients, |row| row.label.is_some()) > total / 2.0 {
        return (Vec::new(), total);
    }
    let mut parties = if sum(jobs, can_be_blamed) >= MIN_TAGGED_SHARE * total {
        let party = |(row, amount): (&Row, f64)| {
            let job = (key_of(row).unwrap_or_default(), row.uid.as_deref());
            Party::new(culprit(job), row, amount)
        };
        active(jobs, measure).map(party).collect()
    } else {
        by_client(load, scope, measure)
    };
    parties.sort_by(|a, b| b.amount.total_cmp(&a.amount));
    (parties, total)
}

fn active(rows: &[Row], measure: Measure) -> impl Iterator<Item = (&Row, f64)> {
    let rows = rows.iter().filter(|row| can_be_blamed(row));
    let amounts = rows.map(move |row| (row, measure(&row.load)));
    amounts.filter(|(_, amount)| *amount > 0.0)
}

fn culprit((job, uid): Job) -> Culprit {
    Culprit {
        job: Some(job.into()),
        user: uid.map(Arc::from),
        ..Culprit::default()
    }
}

/// The clients. Those that are known to run just one job are added up under that job.
fn by_client(load: &FrameLoad, scope: &Scope, measure: Measure) -> Vec<Party> {
    let names = &load.frame.names;
    let mut jobs_by_host: BTreeMap<Entity, BTreeSet<Job>> = BTreeMap::new();
    let mut all_jobs = BTreeSet::new();
    for id in BTreeSet::from_iter(scope.job_ids()) {
        let owner = names.owner(id);
        all_jobs.insert((owner.job, owner.uid));
        if let Some(host) = owner.parts.host {
            let jobs = jobs_by_host.entry(names.canonical(&Entity::client(host)));
            jobs.or_default().insert((owner.job, owner.uid));
        }
    }
    let rows = &scope.clients().rows;
    let is_sole_client = rows.iter().filter(|row| can_be_blamed(row)).count() == 1;
    let job_on = |client: &str, row: &Row| -> Option<Job> {
        let by_ids = match is_sole_client {
            true => Some(&all_jobs),
            false => jobs_by_host.get(&names.canonical(&Entity::client(client))),
        };
        let by_ids = by_ids.into_iter().flatten().copied();
        match load.jobs_on(client) {
            [job] => {
                let uid = names.jobs.get(*job).and_then(|it| it.uid.as_deref());
                // An id without a job number has the uid of whoever runs the program.
                let is_same = |other: Job| other.0 == *job || (uid.is_some() && other.1 == uid);
                by_ids.clone().all(is_same).then_some((*job, uid))
            }
            // Stat-ahead follows an `opendir` that has a job id. Failed lookups leave no such trace,
            // so they may come from any process on the node.
            [] if failed_lookups(&row.load) == 0.0 && by_ids.clone().count() == 1 => {
                by_ids.clone().next()
            }
            _ => None,
        }
    };

    let (mut parties, mut jobs) = (Vec::new(), BTreeMap::<Job, Party>::new());
    for (row, amount) in active(rows, measure) {
        let client = key_of(row).unwrap_or_default();
        let job = job_on(client, row);
        let alone = || Culprit {
            client: Some(client.into()),
            ..Culprit::default()
        };
        let mut party = Party::new(job.map_or_else(alone, culprit), row, amount);
        party.clients.insert(client.into());
        match job.map(|job| (job, jobs.get_mut(&job))) {
            None => parties.push(party),
            Some((_, Some(known))) => known.absorb(party),
            Some((job, None)) => drop(jobs.insert(job, party)),
        }
    }
    parties.extend(jobs.into_values());
    parties
}

/// Gives each job or user its whole job ids, and each job the hosts that its ids name.
pub(super) fn add_job_ids(parties: &mut [Party], load: &FrameLoad, scope: &Scope) {
    let mut positions = BTreeMap::new();
    for (position, party) in parties.iter().enumerate() {
        let key = match &party.who.job {
            Some(job) => Some(Entity::Job(job.clone())),
            None => party.who.user.clone().map(Entity::User),
        };
        positions.extend(key.map(|key| (key, position)));
    }
    if positions.is_empty() {
        return;
    }
    for id in foldhash::HashSet::from_iter(scope.job_ids()) {
        let owner = load.frame.names.owner(id);
        if let Some(&position) = positions.get(&Entity::Job(owner.job.into())) {
            let party = &mut parties[position];
            party.who.hosts.extend(owner.parts.host.map(Arc::from));
            party.job_ids.insert(id.clone());
        } else if let Some(uid) = owner.uid
            && let Some(&position) = positions.get(&Entity::User(uid.into()))
        {
            parties[position].job_ids.insert(id.clone());
        }
    }
    for party in parties {
        party.who.hosts.sort();
        party.who.hosts.dedup();
    }
}

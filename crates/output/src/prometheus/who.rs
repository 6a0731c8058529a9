//! The load by client, by job and by user, and the names that go with them.
//!
//! Names are resolved late and may change, so they are in separate `_info` series. On a counter, a
//! changed label would start a new series.

use std::collections::BTreeMap;

use lltop_model::delta::{LOOPBACK_NID, Who};
use lltop_model::frame::Frame;
use lltop_model::load::Weight;
use lltop_model::names::Names;
use lltop_model::traffic::Traffic;

use super::catalogue::MetricFamily;
use super::limits::Limits;
use super::load::{OF_CLIENTS, OF_JOBS, OF_USERS};
use super::snapshot::{Labels, Snapshot};
use super::top_series::{Loads, Place, TopSeries};
use super::totals::Tick;

#[derive(Debug)]
pub(super) struct Shares {
    per_target: bool,
    clients: TopSeries,
    jobs: TopSeries,
    users: TopSeries,
    /// The uid of each job that has its own series; `None` if its job ids have different uids.
    owners: BTreeMap<Box<str>, Option<Box<str>>>,
}

impl Shares {
    pub fn new(limits: Limits) -> Self {
        Self {
            per_target: limits.per_target,
            clients: TopSeries::new("client", &OF_CLIENTS, limits.top),
            // Prometheus reserves the label `job`.
            jobs: TopSeries::new("jobid", &OF_JOBS, limits.top),
            users: TopSeries::new("user", &OF_USERS, limits.top),
            owners: BTreeMap::new(),
        }
    }

    pub fn add_clients(&mut self, frame: &Frame, tick: Tick) {
        let loads = self.gather(&frame.clients);
        self.clients.add(&loads, tick);
    }

    pub fn add_jobs(&mut self, traffic: &Traffic, names: &Names, tick: Tick) {
        let (mut jobs, mut users) = (Loads::default(), Loads::default());
        let mut owners = Vec::new();
        for ((id, place), load) in self.gather(traffic) {
            let owner = id.map(|id| names.owner(id));
            let (job, uid) = (owner.map(|it| it.job), owner.and_then(|it| it.uid));
            jobs.entry((job, place)).or_default().add(&load, |_| true);
            users.entry((uid, place)).or_default().add(&load, |_| true);
            owners.extend(job.zip(uid));
        }
        self.jobs.add(&jobs, tick);
        self.users.add(&users, tick);
        self.owners.retain(|job, _| self.jobs.has(job));
        for (job, uid) in owners.into_iter().filter(|(job, _)| self.jobs.has(job)) {
            let known = self.owners.entry(job.into());
            known
                .or_insert_with(|| Some(uid.into()))
                .take_if(|known| **known != *uid);
        }
    }

    /// Stale deltas are included: they add nothing to the counters, but keep the ranking steady.
    fn gather<'a>(&self, traffic: &'a Traffic) -> Loads<'a> {
        let mut loads = Loads::default();
        for entry in &traffic.deltas {
            let delta = &*entry.delta;
            let place = Place {
                fs: delta.target.fs(),
                kind: delta.target.kind(),
                target: self.per_target.then_some(delta.target.name()),
                server: self.per_target.then_some(&*delta.server),
            };
            // Start the `rest` series before it has traffic.
            loads.entry((None, place)).or_default();
            for cell in &delta.cells {
                let key = match &cell.who {
                    Who::Client(nid) if &**nid == LOOPBACK_NID => {
                        let server = Some(&*delta.server);
                        (Some(LOOPBACK_NID), Place { server, ..place })
                    }
                    // Prometheus treats an empty label as absent.
                    Who::Client(id) | Who::Job(id) if !id.is_empty() => (Some(&**id), place),
                    _ => (None, place),
                };
                let weight = Weight::of(cell, delta.span_s, entry.fresh);
                let load = loads.entry(key).or_default();
                load.add_cell(cell, weight, |_| true);
            }
        }
        loads
    }

    pub fn publish(&self, names: &Names, snapshot: &mut Snapshot) {
        for top_series in [&self.clients, &self.jobs, &self.users] {
            top_series.publish(snapshot);
        }
        let named = [
            (
                MetricFamily::ClientInfo,
                &self.clients,
                &names.hosts,
                "client",
                "host",
            ),
            (
                MetricFamily::UserInfo,
                &self.users,
                &names.users,
                "user",
                "user_name",
            ),
        ];
        for (metric, top_series, known, id_label, name_label) in named {
            for (id, name) in top_series.ids().filter_map(|id| known.get_key_value(id)) {
                let labels = Labels::default().with(id_label, id).with(name_label, name);
                snapshot.flag(metric, &labels, Some(true));
            }
        }
        for (job, uid) in &self.owners {
            let Some(uid) = uid.as_deref() else { continue };
            let scheduled = names
                .jobs
                .get(&**job)
                .filter(|it| it.uid.as_deref().is_none_or(|known| known == uid));
            let user_name = names
                .users
                .get(uid)
                .or(scheduled.and_then(|it| it.user.as_ref()));
            let labels = Labels::default()
                .with("jobid", job)
                .with("user", uid)
                .with_known("user_name", user_name.map(|name| &**name))
                .with_known("account", scheduled.and_then(|it| it.account.as_deref()))
                .with_known("job_name", scheduled.and_then(|it| it.name.as_deref()));
            snapshot.flag(MetricFamily::JobInfo, &labels, Some(true));
        }
    }
}

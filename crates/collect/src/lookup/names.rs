//! Starts the lookups that frames need, and gives the names that are known.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lltop_lustre::nid::Nid;
use lltop_model::delta::Who;
use lltop_model::frame::Frame;
use lltop_model::jobid::Format;
use lltop_model::names::Names;
use lltop_model::observation::CollectionEvidence;
use lltop_model::traffic::Traffic;
use lltop_model::usage::Owner;
use nix::unistd::{Uid, User};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::known::{Placed, Shared};
use super::poll::{self, Polling};
use super::queue::Queue;
use super::scheduler::Scheduler;
use crate::nid_map::NidMap;

/// Resolves host, user and job names in the background, until it is dropped.
pub struct Lookup {
    shared: Shared,
    hosts: Queue,
    users: Queue,
    wanted: watch::Sender<Option<Instant>>,
    _scheduler: JoinSet<()>,
}

impl Lookup {
    /// Starts polling the scheduler. Call it inside the runtime.
    pub fn new(
        jobid_formats: Vec<Format>,
        nid_map: NidMap,
        scheduler: Scheduler,
        polling: Polling,
    ) -> Self {
        let shared = Shared::default();
        shared.lock().names = Arc::new(Names {
            jobid_formats,
            ..Names::default()
        });
        let (for_hosts, for_users) = (shared.clone(), shared.clone());
        let hosts = Queue::new(8, move |nid| {
            let mapped = nid_map
                .host_of(&nid)
                .and_then(|login| login.rsplit('@').next())
                .map(str::to_owned);
            let name = mapped.or_else(|| {
                let ip = Nid::parse(&nid)?.ip()?;
                dns_lookup::lookup_addr(&ip)
                    .ok()
                    .filter(|name| *name != ip.to_string())
            });
            for_hosts.learn(|names| &mut names.hosts, nid, name);
        });
        let users = Queue::new(2, move |uid| {
            let user = uid
                .parse()
                .ok()
                .and_then(|uid| User::from_uid(Uid::from_raw(uid)).ok()?);
            for_users.learn(|names| &mut names.users, uid, user.map(|user| user.name));
        });
        let mut task = JoinSet::new();
        let (wanted, receiver) = watch::channel(None);
        task.spawn(poll::follow(scheduler, polling, receiver, shared.clone()));
        Self {
            shared,
            hosts,
            users,
            wanted,
            _scheduler: task,
        }
    }

    /// The names for traffic whose time is unknown. No job has nodes.
    pub fn names(&self) -> Arc<Names> {
        self.shared.lock().names.clone()
    }

    /// The same, with the nodes that the jobs held during `period`.
    pub fn names_during(&self, period: &Range<Instant>) -> Arc<Names> {
        let known = &mut *self.shared.lock();
        if known.history.is_empty() {
            return known.names.clone();
        }
        let inputs = (period.clone(), known.calls);
        let last = known.placed.take();
        let names = match last {
            Some(last) if last.inputs == inputs && Arc::ptr_eq(&last.unplaced, &known.names) => {
                last.names
            }
            _ => {
                let mut names = Names::clone(&known.names);
                known.history.place(&mut names, period);
                let same = last.map(|last| last.names).filter(|last| **last == names);
                same.unwrap_or_else(|| Arc::new(names))
            }
        };
        known.placed = Some(Placed {
            names: names.clone(),
            inputs,
            unplaced: known.names.clone(),
        });
        names
    }

    /// Asks the scheduler, as soon as the limit on calls allows, who still holds which node.
    pub fn confirm(&self, period_end: Instant) {
        self.wanted.send_replace(Some(period_end));
    }

    /// Whether a response that confirms a period is still to come, and worth waiting for.
    pub fn will_confirm(&self, period_end: Instant) -> bool {
        let known = self.shared.lock();
        !known.history.reaches(period_end)
            && known.history.has_held_nodes()
            && known.scheduler.expects_response()
    }

    /// What is wrong with the scheduler. `period_end` is set if the frame needed its response.
    pub fn notice(&self, period_end: Option<Instant>) -> Option<CollectionEvidence> {
        let known = self.shared.lock();
        let is_late = period_end.is_some_and(|end| !known.history.reaches(end))
            && known.history.has_held_nodes();
        (known.scheduler.notice.clone()).or(is_late.then_some(CollectionEvidence::SchedulerLate))
    }

    /// Waits at most `timeout` for the scheduler's first response.
    pub async fn wait_for_scheduler(&self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        while !self.shared.lock().scheduler.has_started && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }

    /// Resolves clients that later frames may show, after all urgent names.
    pub fn prefetch(&self, nids: &[Arc<str>]) {
        self.hosts.request(nids.iter().map(Arc::as_ref), false);
    }

    /// Starts resolving the clients and users of a frame.
    pub fn want(&self, frame: &Frame) {
        fn named(traffic: &Traffic) -> HashSet<&str> {
            let cells = traffic.deltas.iter().flat_map(|entry| &entry.delta.cells);
            cells
                .filter_map(|cell| match &cell.who {
                    Who::Client(text) | Who::Job(text) => Some(text.as_ref()),
                    Who::Group(_) | Who::Untagged | Who::Folded => None,
                })
                .collect()
        }
        self.hosts.request(named(&frame.clients), true);
        let names = self.names();
        let uids: HashSet<&str> = named(&frame.jobs)
            .into_iter()
            .filter_map(|id| names.owner(id).uid)
            .collect();
        let unnamed = names
            .jobs
            .values()
            .filter(|job| job.user.is_none())
            .filter_map(|job| job.uid.as_deref());
        self.users.request(uids.into_iter().chain(unnamed), true);
        // A finding may name one of them after the next sample.
        if let Some(reading) = frame.usage.as_ref().and_then(|it| it.of(Owner::User)) {
            let ids = reading.targets.values().flat_map(|it| &it.ids);
            let uids = HashSet::<_>::from_iter(ids.map(|it| it.0.to_string()));
            self.users.request(uids.iter().map(String::as_str), false);
        }
    }

    /// Waits at most `timeout` for user names and, with `everything`, for all other names.
    pub async fn settle(&self, timeout: Duration, everything: bool) {
        let deadline = Instant::now() + timeout;
        let is_settled = || {
            self.users.is_idle()
                && (!everything
                    || (self.hosts.is_idle() && self.shared.lock().scheduler.has_started))
        };
        while !is_settled() && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

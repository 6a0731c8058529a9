//! Host names, user names and the scheduler's jobs, looked up in the background.
//!
//! A source that is slow or down costs only its names: every wait for one has a limit.

mod history;
mod poll;
mod queue;
pub mod scheduler;
pub mod slurm;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lltop_lustre::nid::Nid;
use lltop_model::frame::{Frame, Traffic};
use lltop_model::jobid::Format;
use lltop_model::names::Names;
use lltop_model::slice::Who;
use nix::unistd::{Uid, User};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::history::History;
pub use self::poll::Polling;
use self::queue::Queue;
pub use self::scheduler::Scheduler;
use crate::nid_map::NidMap;

const LATE: &str =
    "The scheduler did not answer in time, so no traffic is assigned to jobs by node";

#[derive(Default)]
struct Known {
    /// Its jobs have no nodes.
    names: Arc<Names>,
    history: History,
    scheduler: poll::Status,
    /// How many calls to the scheduler have ended.
    calls: u64,
    placed: Option<Placed>,
}

/// The last result of [`Lookup::names_during`], and what it was made from.
struct Placed {
    names: Arc<Names>,
    inputs: (Range<Instant>, u64),
    unplaced: Arc<Names>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Known>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frames share their names until one changes.
    fn learn(
        &self,
        map: fn(&mut Names) -> &mut BTreeMap<Arc<str>, Arc<str>>,
        key: Arc<str>,
        name: Option<String>,
    ) {
        if let Some(name) = name {
            map(Arc::make_mut(&mut self.lock().names)).insert(key, name.into());
        }
    }
}

/// Make it inside the runtime.
pub struct Lookup {
    shared: Shared,
    hosts: Queue,
    users: Queue,
    wanted: watch::Sender<Option<Instant>>,
    _scheduler: JoinSet<()>,
}

impl Lookup {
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

    /// Names for traffic of an unknown time, so no job has nodes.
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

    /// Whether an answer that confirms a period is still to come, and worth waiting for.
    pub fn will_confirm(&self, period_end: Instant) -> bool {
        let known = self.shared.lock();
        !known.history.reaches(period_end)
            && known.history.has_held_nodes()
            && known.scheduler.expects_answer()
    }

    /// `period_end` is that of a frame which needed the scheduler.
    pub fn note(&self, period_end: Option<Instant>) -> Option<String> {
        let known = self.shared.lock();
        let is_late = period_end.is_some_and(|end| !known.history.reaches(end))
            && known.history.has_held_nodes();
        (known.scheduler.note.clone()).or_else(|| is_late.then(|| LATE.to_owned()))
    }

    /// Waits at most `timeout` for the scheduler's first answer.
    pub async fn wait_for_scheduler(&self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        while !self.shared.lock().scheduler.has_started && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }

    /// Clients that may matter later.
    pub fn prefetch(&self, nids: &[Arc<str>]) {
        self.hosts.ask(nids.iter().map(Arc::as_ref), false);
    }

    /// Starts on whatever a frame shows.
    pub fn want(&self, frame: &Frame) {
        fn named(traffic: &Traffic) -> HashSet<&str> {
            let cells = traffic.slices.iter().flat_map(|shown| &shown.slice.cells);
            cells
                .filter_map(|cell| match &cell.who {
                    Who::Client(text) | Who::Job(text) => Some(text.as_ref()),
                    Who::Group(_) | Who::Untagged | Who::Folded => None,
                })
                .collect()
        }
        self.hosts.ask(named(&frame.clients), true);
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
        self.users.ask(uids.into_iter().chain(unnamed), true);
    }

    /// Waits at most `patience` for user names and, with `everything`, for all other answers.
    pub async fn settle(&self, patience: Duration, everything: bool) {
        let deadline = Instant::now() + patience;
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

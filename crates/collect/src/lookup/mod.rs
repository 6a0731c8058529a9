//! Host names, user names and the scheduler's jobs, looked up in the background.
//!
//! A source that is slow or down costs only its names: nothing here makes a caller wait.

mod queue;
pub mod scheduler;
pub mod slurm;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lltop_lustre::nid::Nid;
use lltop_model::frame::{Frame, Traffic};
use lltop_model::jobid::Format;
use lltop_model::names::{Job, Names};
use lltop_model::slice::Who;
use nix::unistd::{Uid, User};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::queue::Queue;
pub use self::scheduler::Scheduler;
use self::scheduler::{Jobs, Listing};
use crate::nid_map::NidMap;

/// Slurm's manual warns against calling `squeue` in a tight loop.
const SCHEDULER_PERIOD: Duration = Duration::from_secs(30);
/// After this, where jobs ran says nothing about where they run.
const PLACEMENT_LIFE: Duration = Duration::from_secs(75);
/// Ended jobs stay in job statistics for 10 minutes.
const NAME_LIFE: Duration = Duration::from_secs(900);

const NO_ANSWER: &str = "No answer from the scheduler, so its names may be missing";

#[derive(Default)]
struct Known {
    names: Arc<Names>,
    scheduler_has_answered: bool,
    scheduler_note: Option<String>,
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
    _scheduler: JoinSet<()>,
}

impl Lookup {
    pub fn new(jobid_formats: Vec<Format>, nid_map: NidMap, scheduler: Scheduler) -> Self {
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
        task.spawn(follow(scheduler, shared.clone()));
        Self {
            shared,
            hosts,
            users,
            _scheduler: task,
        }
    }

    pub fn names(&self) -> Arc<Names> {
        self.shared.lock().names.clone()
    }

    pub fn note(&self) -> Option<String> {
        self.shared.lock().scheduler_note.clone()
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
                    || (self.hosts.is_idle() && self.shared.lock().scheduler_has_answered))
        };
        while !is_settled() && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

async fn follow(scheduler: Scheduler, shared: Shared) {
    let mut seen: BTreeMap<Arc<str>, (Instant, Arc<Job>)> = BTreeMap::new();
    loop {
        let (answer, note) = match scheduler.ask().await {
            Ok(None) => break,
            Ok(Some(Listing { jobs, caveat })) => (
                tokio::task::spawn_blocking(|| with_uids(jobs)).await.ok(),
                caveat.map(str::to_owned),
            ),
            Err(why) => (None, Some(format!("{NO_ANSWER}: {why}"))),
        };
        let now = Instant::now();
        seen.retain(|_, (listed, _)| now - *listed < NAME_LIFE);
        for (listed, job) in seen.values_mut().filter(|(_, job)| !job.nodes.is_empty()) {
            if answer.is_some() || now - *listed > PLACEMENT_LIFE - SCHEDULER_PERIOD {
                Arc::make_mut(job).nodes.clear();
            }
        }
        let listed = answer.into_iter().flatten();
        seen.extend(listed.map(|(id, job)| (id, (now, Arc::new(job)))));
        let jobs: BTreeMap<_, _> = seen
            .iter()
            .map(|(id, (_, job))| (id.clone(), job.clone()))
            .collect();
        {
            let mut known = shared.lock();
            if known.names.jobs != jobs {
                let names = Arc::make_mut(&mut known.names);
                names.users.extend(
                    jobs.values()
                        .filter_map(|job| job.uid.clone().zip(job.user.clone())),
                );
                names.jobs = jobs;
            }
            (known.scheduler_has_answered, known.scheduler_note) = (true, note);
        }
        sleep(SCHEDULER_PERIOD).await;
    }
    shared.lock().scheduler_has_answered = true;
}

/// Traffic is charged by uid, and a site's command may give only a name.
fn with_uids(mut jobs: Jobs) -> Jobs {
    let mut uids: BTreeMap<Arc<str>, Option<Arc<str>>> = BTreeMap::new();
    for job in jobs.values_mut().filter(|job| job.uid.is_none()) {
        let Some(name) = job.user.clone() else {
            continue;
        };
        let look_up = |name: &Arc<str>| Some(User::from_name(name).ok()??.uid.to_string().into());
        job.uid = uids.entry(name).or_insert_with_key(look_up).clone();
    }
    jobs
}

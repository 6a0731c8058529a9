//! When the scheduler is called: after each frame that needs it, within a limit on the rate.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::observation::CollectionEvidence;
use nix::unistd::User;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::known::{SchedulerStatus, Shared};
use super::listing::{Jobs, Listing};
use super::scheduler::Scheduler;

/// Keeps job names current while no frame needs a response.
const IDLE_PERIOD: Duration = Duration::from_secs(30);
/// A slow scheduler spends at most one part in this many of its time on lltop.
const DUTY_FACTOR: u32 = 4;
/// What a call may take beyond twice the last one before frames stop waiting for it.
const SLACK: Duration = Duration::from_secs(2);
/// Ended jobs stay in job statistics for 10 minutes.
const NAME_LIFE: Duration = Duration::from_secs(900);

/// How often the scheduler may be called.
#[derive(Debug, Clone, Copy, Default)]
pub struct Polling {
    /// The time between frames.
    pub interval: Duration,
    /// The least time between two calls. Slurm's manual warns against calling in a tight loop.
    pub min_gap: Duration,
}

/// `wanted` holds the end of the newest period that needs a response.
pub(super) async fn follow(
    scheduler: Scheduler,
    polling: Polling,
    mut wanted: watch::Receiver<Option<Instant>>,
    shared: Shared,
) {
    let life = NAME_LIFE.saturating_add(polling.interval.saturating_mul(4));
    // The first frame does not wait for the gap, so that a single frame is prompt.
    let mut is_first = true;
    loop {
        let requested = Instant::now();
        let result = scheduler.list_jobs().await;
        let replied = Instant::now();
        let (jobs, notice) = match result {
            Ok(None) => break,
            Ok(Some(Listing { jobs, hides_jobs })) => (
                tokio::task::spawn_blocking(|| with_uids(jobs)).await.ok(),
                hides_jobs.then_some(CollectionEvidence::SchedulerHidesJobs),
            ),
            Err(error) => (
                None,
                Some(CollectionEvidence::SchedulerFailed {
                    cause: error.to_string(),
                }),
            ),
        };
        let has_succeeded = jobs.is_some();
        {
            let known = &mut *shared.lock();
            if let Some(jobs) = jobs {
                known.history.add(jobs, requested..replied);
            }
            known.history.prune(replied, life);
            let jobs = known.history.jobs();
            if known.names.jobs != jobs {
                let names = Arc::make_mut(&mut known.names);
                let users = jobs.values();
                (names.users).extend(users.filter_map(|job| job.uid.clone().zip(job.user.clone())));
                names.jobs = jobs;
            }
            known.scheduler = SchedulerStatus {
                has_started: true,
                notice,
                last_call_succeeded: has_succeeded,
                overdue_at: None,
            };
            known.calls += 1;
        }
        let took = replied - requested;
        let is_wanted = wanted.wait_for(|end| end.is_some_and(|end| end > requested));
        let _ = timeout_at(replied + IDLE_PERIOD, is_wanted).await;
        if !(std::mem::take(&mut is_first) && has_succeeded) {
            sleep_until(requested + polling.min_gap.max(took * DUTY_FACTOR)).await;
        }
        shared.lock().scheduler.overdue_at = Some(Instant::now() + took * 2 + SLACK);
    }
    shared.lock().scheduler = SchedulerStatus {
        has_started: true,
        ..SchedulerStatus::default()
    };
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

//! Frames in, Prometheus metrics out.
//!
//! The counters are lltop's own running totals of fresh deltas, never Lustre's values, so no reset,
//! failover or expired job can make one fall. Nothing here reads a clock: time is an argument.

mod catalogue;
mod gauges;
mod load;
mod mounts;
mod roster;
mod series;
mod snapshot;
mod targets;
#[cfg(test)]
mod tests;
mod totals;
mod who;

use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::merge::jobs_by_nodes;

pub use catalogue::{MetricFamily, Type};
pub use gauges::is_up;
pub use snapshot::{Format, Snapshot};

use self::mounts::Mounts;
use self::targets::Targets;
use self::totals::Tick;
use self::who::Shares;

/// How long a series stands still before it goes, so that every scraper sees its last value.
pub const LINGER_S: f64 = 300.0;

/// Unless it is given, the scrape interval is taken to be at most this many readings, and at most
/// Prometheus's default.
const READINGS_PER_SCRAPE: f64 = 6.0;
const DEFAULT_SCRAPE_INTERVAL_S: f64 = 60.0;

/// Scrapes are not exactly on time.
const SCRAPE_MARGIN: f64 = 1.05;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// How many clients, how many jobs and how many users have series at once.
    pub top: usize,
    /// Whether their series are split by target.
    pub per_target: bool,
    /// The longest time between two scrapes.
    pub scrape_interval_s: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            top: 200,
            per_target: false,
            scrape_interval_s: None,
        }
    }
}

/// The running totals. They must be given every frame, once.
#[derive(Debug)]
pub struct Totals {
    scrape_interval_s: Option<f64>,
    has_client_traffic: bool,
    has_job_traffic: bool,
    targets: Targets,
    shares: Shares,
    mounts: Mounts,
}

impl Totals {
    pub fn new(limits: Limits) -> Self {
        Self {
            scrape_interval_s: limits.scrape_interval_s,
            has_client_traffic: false,
            has_job_traffic: false,
            targets: Targets::default(),
            shares: Shares::new(limits),
            mounts: Mounts::new(limits.top),
        }
    }

    /// Adds a frame, and gives what to publish. `now_s` is monotonic.
    pub fn add(&mut self, frame: &Frame, now_s: f64) -> Snapshot {
        let assumed_s = (READINGS_PER_SCRAPE * frame.interval_s.unwrap_or(f64::INFINITY))
            .min(DEFAULT_SCRAPE_INTERVAL_S);
        let hold_s = SCRAPE_MARGIN * self.scrape_interval_s.unwrap_or(assumed_s);
        let tick = |has_traffic: bool| Tick {
            now_s,
            hold_s,
            is_start: !has_traffic,
        };
        let (of_clients, of_jobs) = (tick(self.has_client_traffic), tick(self.has_job_traffic));
        self.has_client_traffic |= !frame.clients.deltas.is_empty();
        // Clients count no job ids, so there the scheduler tells.
        let scheduled = match frame.measured_on {
            HostRole::Clients => jobs_by_nodes(frame),
            HostRole::Servers => None,
        };
        let jobs = scheduled.as_ref().unwrap_or(&frame.jobs);
        self.has_job_traffic |= !jobs.deltas.is_empty();
        self.targets.add(frame, of_clients);
        self.shares.add_clients(frame, of_clients);
        self.shares.add_jobs(jobs, &frame.names, of_jobs);
        self.mounts.add(frame, of_clients);

        let mut snapshot = Snapshot::default();
        self.targets.publish(now_s, &mut snapshot);
        self.shares.publish(&frame.names, &mut snapshot);
        self.mounts.publish(&mut snapshot);
        gauges::publish(frame, &mut snapshot);
        snapshot
    }
}

//! Turns frames into Prometheus metrics.
//!
//! The counters are lltop's own running totals of new deltas, never Lustre's values, so a reset, a
//! failover or an expired job cannot make one decrease. This module reads no clock; the time is
//! passed in.

mod catalogue;
mod gauges;
mod limits;
mod load;
mod mounts;
mod series;
mod snapshot;
mod targets;
#[cfg(test)]
mod tests;
mod top_series;
mod totals;
mod usage;
mod who;

use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::merge::jobs_by_nodes;

pub use catalogue::{MetricFamily, Type};
pub use gauges::is_up;
pub use limits::{LINGER_S, Limits};
pub use snapshot::{Format, Snapshot};

use self::mounts::Mounts;
use self::targets::Targets;
use self::totals::Tick;
use self::usage::Usage;
use self::who::Shares;

/// If the scrape interval is not given, it is assumed to be this many readings, but at most
/// Prometheus's default.
const READINGS_PER_SCRAPE: f64 = 6.0;
const DEFAULT_SCRAPE_INTERVAL_S: f64 = 60.0;

/// Scrapes are not exactly on time.
const SCRAPE_MARGIN: f64 = 1.05;

/// The running totals behind all counters. Every frame must be added exactly once.
#[derive(Debug)]
pub struct Totals {
    scrape_interval_s: Option<f64>,
    has_client_traffic: bool,
    has_job_traffic: bool,
    targets: Targets,
    shares: Shares,
    mounts: Mounts,
    usage: Usage,
}

impl Totals {
    /// Creates totals that have no series yet.
    pub fn new(limits: Limits) -> Self {
        Self {
            scrape_interval_s: limits.scrape_interval_s,
            has_client_traffic: false,
            has_job_traffic: false,
            targets: Targets::default(),
            shares: Shares::new(limits),
            mounts: Mounts::new(limits.top),
            usage: Usage::new(limits.top),
        }
    }

    /// Adds a frame, and returns the samples to publish. `now_s` is monotonic time in seconds.
    pub fn add(&mut self, frame: &Frame, now_s: f64) -> Snapshot {
        let assumed_s = (READINGS_PER_SCRAPE * frame.interval_s.unwrap_or(f64::INFINITY))
            .min(DEFAULT_SCRAPE_INTERVAL_S);
        let delay_s = SCRAPE_MARGIN * self.scrape_interval_s.unwrap_or(assumed_s);
        let tick = |has_traffic: bool| Tick {
            now_s,
            delay_s,
            is_start: !has_traffic,
        };
        let (of_clients, of_jobs) = (tick(self.has_client_traffic), tick(self.has_job_traffic));
        self.has_client_traffic |= !frame.clients.deltas.is_empty();
        // Clients do not count by job id, so jobs are inferred from the scheduler's node
        // allocation.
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
        self.usage.add(frame, now_s);

        let mut snapshot = Snapshot::default();
        self.targets.publish(now_s, &mut snapshot);
        self.shares.publish(&frame.names, &mut snapshot);
        self.mounts.publish(&mut snapshot);
        self.usage.publish(&mut snapshot);
        gauges::publish(frame, &mut snapshot);
        snapshot
    }
}

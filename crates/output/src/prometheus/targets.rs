//! The counters of targets and servers.
//!
//! A target has one set of series for each server that it has been on. Traffic is added to the set
//! of the server that counted it, so a sum of rates by target continues through a failover.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::latency::CommitTimes;
use lltop_model::load::Load;
use lltop_model::mount::ClientLoad;
use lltop_model::observation::{Change, Observation};
use lltop_model::op::Op;
use lltop_model::query::LatencySource;
use lltop_model::series::Series;
use lltop_model::status::State;
use lltop_model::target::Target;

use super::catalogue::MetricFamily;
use super::limits::LINGER_S;
use super::load::OF_TARGETS;
use super::series;
use super::snapshot::{Labels, Snapshot};
use super::totals::{LoadTotals, Tick};

#[derive(Debug, Default)]
pub(super) struct Targets {
    by_server: BTreeMap<Target, BTreeMap<Arc<str>, ExpiringCounters>>,
    /// The counters of servers and services, and those of targets that have no `server` label.
    others: BTreeMap<Labels, ExpiringCounters>,
    last_frame_s: f64,
}

/// Counters that are no longer published, but keep their values, once their subject has been
/// unknown for [`LINGER_S`].
#[derive(Debug)]
struct ExpiringCounters {
    labels: Labels,
    totals: LoadTotals,
    known_s: f64,
    is_back: bool,
}

impl ExpiringCounters {
    fn new(labels: Labels, totals: LoadTotals, tick: Tick) -> Self {
        Self {
            labels,
            totals,
            known_s: tick.now_s,
            is_back: false,
        }
    }

    fn is_published(&self, now_s: f64) -> bool {
        now_s - self.known_s <= LINGER_S
    }

    fn known_now(&mut self, tick: Tick, last_frame_s: f64) -> &mut LoadTotals {
        self.is_back |= !self.is_published(last_frame_s);
        self.known_s = tick.now_s;
        &mut self.totals
    }

    fn end_frame(&mut self, tick: Tick) {
        if std::mem::take(&mut self.is_back) {
            self.totals.reappear(tick);
        }
        if self.totals.end_frame(tick) {
            self.known_s = tick.now_s;
        }
    }
}

impl Targets {
    pub fn add(&mut self, frame: &Frame, tick: Tick) {
        self.add_traffic(frame, tick);
        self.add_series(frame, tick);
        self.add_round_trips(frame, tick);
        self.add_events(frame, tick);
        self.add_servers(frame, tick);
        let placed = self.by_server.values_mut().flat_map(BTreeMap::values_mut);
        for series in placed.chain(self.others.values_mut()) {
            series.end_frame(tick);
        }
        self.last_frame_s = tick.now_s;
    }

    fn add_traffic(&mut self, frame: &Frame, tick: Tick) {
        let commits = CommitTimes::new(frame);
        for entry in &frame.clients.deltas {
            let delta = &entry.delta;
            let load = match entry.fresh {
                true => LatencySource::Disk.total(frame, entry, &commits),
                false => Load::default(),
            };
            let totals = self.placed(&delta.target, &delta.server, tick);
            OF_TARGETS.count(&load, delta.target.kind(), totals, tick);
            if delta.locks_known {
                totals.add(MetricFamily::Locks, Some(Op::ENQUEUE), 0, tick);
            }
        }
        // After a failover, the series start with the baseline, a frame ahead of their traffic.
        for status in &frame.targets {
            if self.by_server.contains_key(&status.target) || !tick.is_start {
                let totals = self.placed(&status.target, &status.server, tick);
                OF_TARGETS.announce(&Load::default(), status.target.kind(), totals, tick);
            }
        }
    }

    fn add_series(&mut self, frame: &Frame, tick: Tick) {
        for status in &frame.targets {
            if status.series.increases().next().is_some() && frame.has_new_increases(&status.server)
            {
                let totals = self.placed(&status.target, &status.server, tick);
                series::count(&status.series, totals, tick);
            }
        }
    }

    fn add_round_trips(&mut self, frame: &Frame, tick: Tick) {
        let mut sums: BTreeMap<&Target, ClientLoad> = BTreeMap::new();
        for entry in &frame.mounts {
            for connection in &entry.mount.connections {
                let sum = sums.entry(&connection.target).or_default();
                sum.add_connection(connection, entry.fresh);
            }
        }
        for (target, sum) in sums {
            let totals = self.other(Labels::of_target(target), tick);
            totals.add(MetricFamily::RoundTrip, None, sum.rpc_micros.delta, tick);
            totals.add(MetricFamily::RoundTrips, None, sum.rpcs.delta, tick);
        }
    }

    fn add_events(&mut self, frame: &Frame, tick: Tick) {
        for status in &frame.targets {
            let totals = self.other(Labels::of_target(&status.target), tick);
            totals.add(MetricFamily::Failovers, None, 0, tick);
            totals.add(MetricFamily::Gaps, None, 0, tick);
            if status.series.gauge(Series::Evictions).is_some() {
                totals.add(MetricFamily::Evictions, None, 0, tick);
                totals.add(MetricFamily::Dropped, None, 0, tick);
            }
        }
        for target in &frame.gaps {
            let totals = self.other(Labels::of_target(target), tick);
            totals.add(MetricFamily::Gaps, None, 1, tick);
        }
        // Frames repeat an event for some minutes, with the time of the frame that first had it.
        let new = frame.events.iter().filter(|it| it.period.to == frame.time);
        for (target, change) in new.filter_map(Observation::as_change) {
            let (metric, amount) = match *change {
                Change::Failover { .. } => (MetricFamily::Failovers, 1),
                Change::Evicted { clients } => (MetricFamily::Evictions, clients),
                Change::Dropped { connections } => (MetricFamily::Dropped, connections),
                Change::Recovered => continue,
            };
            let totals = self.other(Labels::of_target(target), tick);
            totals.add(metric, None, amount, tick);
        }
    }

    fn add_servers(&mut self, frame: &Frame, tick: Tick) {
        for server in &frame.hosts {
            let labels = Labels::of_server(&server.name);
            let totals = self.other(labels.clone(), tick);
            totals.add(MetricFamily::SkippedLines, None, server.skipped_lines, tick);
            // A late server's services were counted in an earlier frame.
            for service in server.services.iter().filter(|_| server.state == State::Ok) {
                let totals = self.other(labels.clone().with("service", &service.name), tick);
                series::count(&service.series, totals, tick);
            }
        }
    }

    fn placed(&mut self, target: &Target, server: &Arc<str>, tick: Tick) -> &mut LoadTotals {
        let servers = self.by_server.entry(target.clone()).or_default();
        let zeroed_copy = (!servers.contains_key(server))
            .then(|| {
                servers
                    .values()
                    .next()
                    .map(|before| before.totals.zeroed_copy(tick))
            })
            .flatten();
        let series = servers.entry(server.clone()).or_insert_with(|| {
            let labels = Labels::of_target(target).with("server", server);
            ExpiringCounters::new(labels, zeroed_copy.unwrap_or_default(), tick)
        });
        series.known_now(tick, self.last_frame_s)
    }

    fn other(&mut self, labels: Labels, tick: Tick) -> &mut LoadTotals {
        self.others
            .entry(labels)
            .or_insert_with_key(|labels| {
                ExpiringCounters::new(labels.clone(), LoadTotals::default(), tick)
            })
            .known_now(tick, self.last_frame_s)
    }

    pub fn publish(&self, now_s: f64, snapshot: &mut Snapshot) {
        let placed = self.by_server.values().flat_map(BTreeMap::values);
        for series in placed.chain(self.others.values()) {
            if series.is_published(now_s) {
                series.totals.publish(&series.labels, snapshot);
            }
        }
    }
}

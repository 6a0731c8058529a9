//! The client-only metrics of each mount. A mount has series while it is busy, and for [`LINGER_S`]
//! afterwards.

use std::collections::BTreeMap;

use lltop_model::frame::Frame;
use lltop_model::mount::{self, ClientLoad, Mount};

use super::catalogue::MetricFamily;
use super::limits::LINGER_S;
use super::snapshot::{Labels, Snapshot};
use super::totals::{LoadTotals, Tick};

#[derive(Debug)]
pub(super) struct Mounts {
    limit: usize,
    series: BTreeMap<Labels, Series>,
}

#[derive(Debug, Default)]
struct Series {
    totals: LoadTotals,
    last_busy_s: f64,
    /// The values in the newest frame.
    gauges: ClientLoad,
}

impl Mounts {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            series: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, frame: &Frame, tick: Tick) {
        for series in self.series.values_mut() {
            series.gauges = ClientLoad::default();
        }
        for entry in &frame.mounts {
            let mount = &*entry.mount;
            let mut own = ClientLoad::default();
            own.add_application(mount.application.as_ref(), entry.fresh);
            let connections = || mount.connections.iter();
            connections().for_each(|it| own.add_connection(it, entry.fresh));
            let is_busy = own.is_busy() || connections().any(|it| !it.cell.is_idle());
            let labels = Labels::default()
                .with("client", &mount.node)
                .with("fs", mount.fs())
                .with("mount", mount.name())
                .with_known("pod_uid", mount::pod(mount.name()));
            if is_busy && self.series.len() < self.limit {
                self.series.entry(labels.clone()).or_default();
            }
            let Some(series) = self.series.get_mut(&labels) else {
                continue;
            };
            connections().for_each(|it| series.gauges.add_connection(it, entry.fresh));
            if is_busy {
                series.last_busy_s = tick.now_s;
            }
            if entry.fresh {
                count(mount, &mut series.totals, tick);
            }
        }
        self.series.retain(|_, series| {
            series.totals.end_frame(tick) || tick.now_s - series.last_busy_s <= LINGER_S
        });
    }

    pub fn publish(&self, snapshot: &mut Snapshot) {
        for (labels, Series { totals, gauges, .. }) in &self.series {
            totals.publish(labels, snapshot);
            let now = [
                (MetricFamily::MountDirty, gauges.dirty_bytes()),
                (
                    MetricFamily::MountInFlight,
                    gauges.in_flight.map(|it| it[0]),
                ),
                (
                    MetricFamily::MountMaxInFlight,
                    gauges.in_flight.map(|it| it[1]),
                ),
            ];
            for (metric, value) in now {
                snapshot.gauge(metric, labels, value.map(|value| value as f64));
            }
        }
    }
}

fn count(mount: &Mount, totals: &mut LoadTotals, tick: Tick) {
    let mut add = |metric, amount: Option<u64>| {
        if let Some(amount) = amount {
            totals.add(metric, None, amount, tick);
        }
    };
    for connection in &mount.connections {
        add(
            MetricFamily::MountReadBytes,
            Some(connection.cell.read_bytes),
        );
        add(
            MetricFamily::MountWriteBytes,
            Some(connection.cell.write_bytes),
        );
    }
    if let Some(it) = mount.application {
        add(MetricFamily::MountAppReadBytes, Some(it.read_bytes));
        add(MetricFamily::MountAppWriteBytes, Some(it.write_bytes));
        add(
            MetricFamily::MountReadAheadHits,
            it.read_ahead.map(|pages| pages[0]),
        );
        add(
            MetricFamily::MountReadAheadMisses,
            it.read_ahead.map(|pages| pages[1]),
        );
    }
}

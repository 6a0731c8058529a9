//! Maps a load to the counters that it increases.

use lltop_model::load::{Amount, Load};
use lltop_model::op::Op;
use lltop_model::target::Kind;

use super::catalogue::MetricFamily;
use super::totals::{LoadTotals, Tick};

/// The metrics of targets, clients, jobs or users. Pairs are for reads and writes.
#[derive(Debug)]
pub(super) struct LoadMetrics {
    bytes: [MetricFamily; 2],
    transfers: Option<[MetricFamily; 2]>,
    requests: MetricFamily,
    /// Job statistics have no locks.
    locks: Option<MetricFamily>,
    latency: MetricFamily,
    timed: MetricFamily,
    latency_by_op: bool,
}

pub(super) const OF_TARGETS: LoadMetrics = LoadMetrics {
    bytes: [MetricFamily::ReadBytes, MetricFamily::WriteBytes],
    transfers: Some([MetricFamily::Reads, MetricFamily::Writes]),
    requests: MetricFamily::Requests,
    locks: Some(MetricFamily::Locks),
    latency: MetricFamily::Latency,
    timed: MetricFamily::Timed,
    latency_by_op: true,
};

pub(super) const OF_CLIENTS: LoadMetrics = LoadMetrics {
    bytes: [
        MetricFamily::ClientReadBytes,
        MetricFamily::ClientWriteBytes,
    ],
    transfers: None,
    requests: MetricFamily::ClientRequests,
    locks: Some(MetricFamily::ClientLocks),
    latency: MetricFamily::ClientLatency,
    timed: MetricFamily::ClientTimed,
    latency_by_op: false,
};

pub(super) const OF_JOBS: LoadMetrics = LoadMetrics {
    bytes: [MetricFamily::JobReadBytes, MetricFamily::JobWriteBytes],
    transfers: Some([MetricFamily::JobReads, MetricFamily::JobWrites]),
    requests: MetricFamily::JobRequests,
    locks: None,
    latency: MetricFamily::JobLatency,
    timed: MetricFamily::JobTimed,
    latency_by_op: false,
};

pub(super) const OF_USERS: LoadMetrics = LoadMetrics {
    bytes: [MetricFamily::UserReadBytes, MetricFamily::UserWriteBytes],
    transfers: None,
    requests: MetricFamily::UserRequests,
    locks: None,
    latency: MetricFamily::UserLatency,
    timed: MetricFamily::UserTimed,
    latency_by_op: false,
};

impl LoadMetrics {
    /// Adds the increases in `load`. Stale values have none.
    pub fn count(&self, load: &Load, kind: Kind, totals: &mut LoadTotals, tick: Tick) {
        self.each(load, kind, |metric, op, amount| {
            totals.add(metric, op, amount.delta, tick);
        });
    }

    /// Starts, at 0, the series that `load` would increase.
    pub fn announce(&self, load: &Load, kind: Kind, totals: &mut LoadTotals, tick: Tick) {
        self.each(load, kind, |metric, op, _| totals.add(metric, op, 0, tick));
    }

    fn each(
        &self,
        load: &Load,
        kind: Kind,
        mut visit: impl FnMut(MetricFamily, Option<Op>, Amount),
    ) {
        let directions = [(Op::READ, load.read_bytes), (Op::WRITE, load.write_bytes)];
        for (direction, (op, bytes)) in directions.into_iter().enumerate() {
            let transfers = load.count(op);
            // An MDT moves data only where files are stored on it.
            if kind == Kind::Ost || bytes.rate > 0.0 || transfers.rate > 0.0 {
                visit(self.bytes[direction], None, bytes);
                if let Some(metrics) = self.transfers {
                    visit(metrics[direction], None, transfers);
                }
            }
        }
        for of_op in &load.ops {
            let op = Some(of_op.op);
            if !of_op.op.is_lock() {
                visit(self.requests, op, of_op.count);
            } else if let Some(locks) = self.locks {
                visit(locks, op, of_op.count);
            }
            // In a sum over operations, `statfs` and the like would dilute an OST's I/O time.
            let is_summed = self.latency_by_op || kind == Kind::Mdt || of_op.op.is_io();
            if of_op.timed.rate > 0.0 && is_summed {
                let op = op.filter(|_| self.latency_by_op);
                visit(self.latency, op, of_op.micros);
                visit(self.timed, op, of_op.timed);
            }
        }
    }
}

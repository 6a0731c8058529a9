//! Which counters a load goes to.

use lltop_model::load::{Amount, Load};
use lltop_model::op::Op;
use lltop_model::target::Kind;

use super::Metric;
use super::tally::{Tally, Tick};

/// The metrics of targets, clients, jobs or users. Pairs are for reads and writes.
#[derive(Debug)]
pub(super) struct LoadMetrics {
    bytes: [Metric; 2],
    transfers: Option<[Metric; 2]>,
    requests: Metric,
    /// Job statistics have no locks.
    locks: Option<Metric>,
    latency: Metric,
    timed: Metric,
    latency_by_op: bool,
}

pub(super) const OF_TARGETS: LoadMetrics = LoadMetrics {
    bytes: [Metric::ReadBytes, Metric::WriteBytes],
    transfers: Some([Metric::Reads, Metric::Writes]),
    requests: Metric::Requests,
    locks: Some(Metric::Locks),
    latency: Metric::Latency,
    timed: Metric::Timed,
    latency_by_op: true,
};

pub(super) const OF_CLIENTS: LoadMetrics = LoadMetrics {
    bytes: [Metric::ClientReadBytes, Metric::ClientWriteBytes],
    transfers: None,
    requests: Metric::ClientRequests,
    locks: Some(Metric::ClientLocks),
    latency: Metric::ClientLatency,
    timed: Metric::ClientTimed,
    latency_by_op: false,
};

pub(super) const OF_JOBS: LoadMetrics = LoadMetrics {
    bytes: [Metric::JobReadBytes, Metric::JobWriteBytes],
    transfers: Some([Metric::JobReads, Metric::JobWrites]),
    requests: Metric::JobRequests,
    locks: None,
    latency: Metric::JobLatency,
    timed: Metric::JobTimed,
    latency_by_op: false,
};

pub(super) const OF_USERS: LoadMetrics = LoadMetrics {
    bytes: [Metric::UserReadBytes, Metric::UserWriteBytes],
    transfers: None,
    requests: Metric::UserRequests,
    locks: None,
    latency: Metric::UserLatency,
    timed: Metric::UserTimed,
    latency_by_op: false,
};

impl LoadMetrics {
    /// Adds what is new in `load`: held slices have no delta.
    pub fn count(&self, load: &Load, kind: Kind, tally: &mut Tally, tick: Tick) {
        self.each(load, kind, |metric, op, amount| {
            tally.add(metric, op, amount.delta, tick);
        });
    }

    /// Starts the series that `load` would go to.
    pub fn announce(&self, load: &Load, kind: Kind, tally: &mut Tally, tick: Tick) {
        self.each(load, kind, |metric, op, _| tally.add(metric, op, 0, tick));
    }

    fn each(&self, load: &Load, kind: Kind, mut visit: impl FnMut(Metric, Option<Op>, Amount)) {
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

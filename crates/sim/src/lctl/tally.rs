//! Counters as Lustre keeps them.

use strum::EnumCount;

use super::lines::Line;
use crate::model::work::Work;
use crate::site::description::Site;
use crate::site::hardware::Role;
use crate::site::op::Op;

/// One line of a `stats` file.
#[derive(Clone, Copy, Default)]
pub(super) struct Counter {
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub sum: u64,
    /// It wraps around, as Lustre's does.
    pub sumsq: u64,
}

impl Counter {
    /// `count` samples that all have the value `each`.
    pub fn exact(count: u64, each: u64) -> Self {
        let sum = count * each;
        Self {
            count,
            min: each,
            max: each,
            sum,
            sumsq: sum.wrapping_mul(each),
        }
    }

    /// `count` samples that vary around `usual` and add up to `sum`.
    pub fn scattered(count: u64, usual: u64, sum: u64) -> Self {
        let (min, max) = if count == 1 {
            (sum, sum)
        } else {
            (usual / 3, sum.min(usual * 9))
        };
        Self {
            count,
            min,
            max,
            sum,
            sumsq: sum.wrapping_mul(sum / count.max(1)),
        }
    }

    /// The times of `work`, whose operations take `mean_us` each.
    pub fn timed(work: &Work, mean_us: f64) -> Self {
        Self::scattered(work.count(), mean_us as u64, work.total_us(mean_us))
    }

    pub fn add(&mut self, other: Self) {
        if other.count == 0 {
            return;
        }
        self.min = if self.count == 0 {
            other.min
        } else {
            self.min.min(other.min)
        };
        self.max = self.max.max(other.max);
        self.count += other.count;
        self.sum += other.sum;
        self.sumsq = self.sumsq.wrapping_add(other.sumsq);
    }
}

/// The count, time and bytes of each operation.
#[derive(Clone, Default)]
pub(super) struct Tally {
    times: [Counter; Op::COUNT],
    /// Read, then write.
    pub bytes: [Counter; 2],
}

impl Tally {
    /// Adds `work` with the time `mean_us`, which depends on where the counter is kept.
    pub fn add(&mut self, work: &Work, mean_us: f64) {
        self.add_times(
            work.request.op,
            Counter::timed(work, mean_us),
            work.request.bytes,
        );
    }

    /// Adds `work` as exports, jobs and targets count it.
    pub fn add_handled(&mut self, site: &Site, work: &Work) {
        self.add(work, work.latency.handler_us(work.request.op, site.version));
    }

    /// Adds what the export of `client` on `target` had counted before the scenario, unless its
    /// counters were reset at `since`.
    pub fn add_history(&mut self, site: &Site, target: usize, client: usize, since: f64) {
        let has_history = since <= site.boot && site.clients[client].role == Role::Node;
        let Some(history) = site.history.as_ref().filter(|_| has_history) else {
            return;
        };
        let export = (target * site.clients.len() + client) as u64;
        let mut random = fastrand::Rng::with_seed(history.seed ^ export.wrapping_mul(0x9e37_79b9));
        let steps = if site.targets[target].is_mdt {
            history.on_mdt
        } else {
            history.on_ost
        };
        for step in steps {
            let count = 1 + random.u64(..=(step.per_s * 20_000.0) as u64);
            let least_us = step.op.cpu_us() as u64 + step.bytes / 1000;
            let usual_us = least_us + random.u64(..=least_us);
            let sum = count * usual_us + random.u64(..count);
            self.add_times(
                step.op,
                Counter::scattered(count, usual_us, sum),
                step.bytes,
            );
        }
    }

    fn add_times(&mut self, op: Op, times: Counter, bytes_each: u64) {
        self.times[op as usize].add(times);
        if op.is_bulk() {
            self.bytes[op as usize].add(Counter::exact(times.count, bytes_each));
        }
    }

    pub fn of(&self, op: Op) -> Counter {
        self.times[op as usize]
    }

    /// How many operations of the kinds `ops` there were.
    pub fn count(&self, ops: &[Op]) -> u64 {
        ops.iter().map(|&op| self.of(op).count).sum()
    }

    pub fn line(&self, line: &Line) -> Counter {
        match line.op {
            Some(op) if line.in_bytes => self.bytes[op as usize],
            Some(op) => self.of(op),
            None => Counter::default(),
        }
    }
}

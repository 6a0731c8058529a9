//! Counters as Lustre keeps them.

use super::flow::Work;
use super::op::Line;
use super::{Cluster, Op, Role};

#[derive(Clone, Copy, Default)]
pub(super) struct Counter {
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub sum: u64,
    /// Wraps, as Lustre's does.
    pub sumsq: u64,
}

impl Counter {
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

    /// Times that scatter around `usual`.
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

/// The counters of one export, job or target.
#[derive(Clone, Default)]
pub(super) struct Tally {
    usecs: [Counter; Op::COUNT],
    /// Read, then write.
    pub bytes: [Counter; 2],
    /// The time on disk that the `write` counter leaves out.
    write_disk_usecs: u64,
}

impl Tally {
    pub fn add(&mut self, work: Work) {
        let op = work.op as usize;
        self.usecs[op].add(Counter::scattered(work.count, work.usual_usecs, work.usecs));
        if let Some(bytes) = self.bytes.get_mut(op) {
            bytes.add(Counter::exact(work.count, work.bytes_each));
        }
        if work.op == Op::Write {
            self.write_disk_usecs += work.count * work.disk_usecs;
        }
    }

    pub fn of(&self, op: Op) -> Counter {
        self.usecs[op as usize]
    }

    /// The time of whole requests, as a service counts it.
    pub fn whole(&self, op: Op) -> Counter {
        let handler = self.of(op);
        if op != Op::Write {
            return handler;
        }
        let sum = handler.sum + self.write_disk_usecs;
        Counter::scattered(handler.count, sum / handler.count.max(1), sum)
    }

    pub fn line(&self, line: &Line) -> Counter {
        match line.op {
            Some(op) if line.in_bytes => self.bytes[op as usize],
            Some(op) => self.of(op),
            None => Counter::default(),
        }
    }
}

impl Cluster {
    /// Adds what a worn export had counted before the story began.
    pub(super) fn add_past(&self, tally: &mut Tally, target: usize, client: usize, since: f64) {
        if !self.worn || since > Self::BOOT || self.clients[client].role != Role::Node {
            return;
        }
        let export = (target * self.clients.len() + client) as u64;
        let mut random =
            fastrand::Rng::with_seed(self.spec.seed ^ export.wrapping_mul(0x9e37_79b9));
        for step in super::large::every_counter(self.targets[target].is_mdt) {
            let count = random.u64(1..(step.per_s * 20_000.0) as u64);
            let usual_usecs = step.usecs + random.u64(..=step.usecs);
            let usecs = count * usual_usecs + random.u64(..count);
            tally.add(Work {
                op: step.op,
                count,
                bytes_each: step.bytes,
                usual_usecs,
                usecs,
                disk_usecs: 0,
            });
        }
    }
}

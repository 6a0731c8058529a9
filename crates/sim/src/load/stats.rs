//! The text of `stats` files. Benchmarks print gigabytes of it, hence no `format!`.

use super::op::lines;
use super::tally::{Counter, Tally};
use super::{Cluster, Op, Version};

const NANOS: u64 = 1_000_000_000;

pub(super) struct Text {
    pub bytes: Vec<u8>,
    pub version: Version,
}

impl Text {
    pub fn put(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    pub fn fill(&mut self, byte: u8, width: usize, used: usize) -> &mut Self {
        self.bytes
            .resize(self.bytes.len() + width.saturating_sub(used), byte);
        self
    }

    /// Right-aligned in `width` columns.
    pub fn number(&mut self, value: u64, width: usize) -> &mut Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(value);
        self.fill(b' ', width, digits.len()).put(digits)
    }

    /// `label` and `nanos` as a line.
    pub fn time(&mut self, label: &str, nanos: u64) {
        let mut buffer = itoa::Buffer::new();
        let fraction = buffer.format(nanos % NANOS);
        self.put(label).number(nanos / NANOS, 0).put(".");
        self.fill(b'0', 9, fraction.len())
            .put(fraction)
            .put(" secs.nsecs\n");
    }

    pub fn header(&mut self, start: u64, snapshot: u64) {
        self.time("snapshot_time             ", snapshot);
        if self.version > Version::V2_12 {
            self.time("start_time                ", start);
            self.time("elapsed_time              ", snapshot.saturating_sub(start));
        }
    }

    /// A counter line with the first `figures` of min, max, sum and sumsq; nothing for a zero.
    pub fn counter(&mut self, name: &str, unit: &str, counter: Counter, figures: usize) {
        if counter.count == 0 {
            return;
        }
        self.put(name).fill(b' ', 25, name.len()).put(" ");
        self.number(counter.count, 0)
            .put(" samples [")
            .put(unit)
            .put("]");
        for &figure in &[counter.min, counter.max, counter.sum, counter.sumsq][..figures] {
            self.put(" ").number(figure, 0);
        }
        self.put("\n");
    }

    pub fn operations(&mut self, is_mdt: bool, tally: &Tally) {
        for line in lines(is_mdt, self.version) {
            let (unit, figures) = match (self.version, line.in_bytes) {
                (Version::V2_12, true) => ("bytes", 3),
                (Version::V2_12, false) => ("reqs", 0),
                (_, true) => ("bytes", 4),
                (_, false) => ("usecs", 4),
            };
            self.counter(line.name, unit, tally.line(line), figures);
        }
    }

    pub fn locks(&mut self, tally: &Tally) {
        for op in Op::LOCKS {
            self.counter(op.name(), "reqs", tally.of(op), 0);
        }
    }
}

impl Cluster {
    /// A time of the story in nanoseconds since 1970.
    pub(super) fn date(&self, at: f64) -> u64 {
        // Apart, since one float cannot hold a date to the nanosecond.
        let [epoch, at] = [self.spec.epoch, at].map(|seconds| (seconds * 1e6).round() as i64);
        (epoch.saturating_add(at).max(0) as u64).saturating_mul(1000)
    }
}

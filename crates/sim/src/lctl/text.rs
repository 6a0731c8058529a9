//! The text of `stats` files. It avoids `format!`, because benchmarks print gigabytes.

use std::io::{self, Write};

use super::lines::lines;
use super::tally::{Counter, Tally};
use crate::site::op::Op;
use crate::site::version::Version;

const NANOS: u64 = 1_000_000_000;

/// An output buffer, and the release whose formats it uses.
pub(super) struct Text {
    pub bytes: Vec<u8>,
    pub version: Version,
}

impl Text {
    pub fn new(version: Version) -> Self {
        let bytes = Vec::new();
        Self { bytes, version }
    }

    /// Prints `name=` and the body. A body of one line follows on the same line, which before 2.16
    /// must also fit in 80 columns.
    pub fn param(&mut self, name: &[&str], body: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        for part in name {
            self.put(part);
        }
        let body_start = self.put("=\n").bytes.len();
        body(self);
        let first_end = self.bytes[body_start..]
            .iter()
            .position(|&byte| byte == b'\n');
        let is_one_line = first_end.is_some_and(|end| body_start + end + 1 == self.bytes.len());
        let fits = self.bytes.len() - start - "=\n".len() < 80;
        if is_one_line && (fits || self.version >= Version::V2_16) {
            self.bytes.remove(body_start - 1);
        }
    }

    /// Writes the buffer to `out` if it has grown large.
    pub fn flush_if_large(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.bytes.len() >= 1 << 16 {
            out.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// The unit of times in the `stats` of services and clients.
    pub fn time_unit(&self) -> &'static str {
        if self.version < Version::V2_15 {
            "usec"
        } else {
            "usecs"
        }
    }

    pub fn put(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    /// Pads something that takes `used` columns to `width`.
    pub fn pad(&mut self, byte: u8, width: usize, used: usize) -> &mut Self {
        self.bytes
            .resize(self.bytes.len() + width.saturating_sub(used), byte);
        self
    }

    /// Prints `value` right-aligned in `width` columns.
    pub fn number(&mut self, value: u64, width: usize) -> &mut Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(value);
        self.pad(b' ', width, digits.len()).put(digits)
    }

    /// Prints a line with `label` and a time in nanoseconds.
    pub fn time(&mut self, label: &str, nanos: u64) {
        let mut buffer = itoa::Buffer::new();
        let fraction = buffer.format(nanos % NANOS);
        self.put(label).number(nanos / NANOS, 0).put(".");
        self.pad(b'0', 9, fraction.len())
            .put(fraction)
            .put(" secs.nsecs\n");
    }

    pub fn header(&mut self, start: u64, snapshot: u64) {
        self.time("snapshot_time             ", snapshot);
        if self.version >= Version::V2_15 {
            self.time("start_time                ", start);
            self.time("elapsed_time              ", snapshot.saturating_sub(start));
        }
    }

    /// Prints a counter with the first `columns` of min, max, sum and sumsq, unless it is zero.
    pub fn counter(&mut self, name: &str, unit: &str, counter: Counter, columns: usize) {
        if counter.count == 0 {
            return;
        }
        self.put(name).pad(b' ', 25, name.len()).put(" ");
        self.number(counter.count, 0)
            .put(" samples [")
            .put(unit)
            .put("]");
        for &value in &[counter.min, counter.max, counter.sum, counter.sumsq][..columns] {
            self.put(" ").number(value, 0);
        }
        self.put("\n");
    }

    pub fn operations(&mut self, is_mdt: bool, tally: &Tally) {
        for line in lines(is_mdt, self.version) {
            let (unit, columns) = match (self.version, line.in_bytes) {
                (Version::V2_12, true) => ("bytes", 3),
                (Version::V2_12, false) => ("reqs", 0),
                (_, true) => ("bytes", 4),
                (_, false) => ("usecs", 4),
            };
            self.counter(line.name, unit, tally.line(line), columns);
        }
    }

    pub fn locks(&mut self, tally: &Tally) {
        for op in Op::LOCKS {
            self.counter(op.name(), "reqs", tally.of(op), 0);
        }
    }
}

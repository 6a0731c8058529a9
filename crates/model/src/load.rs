//! Traffic added up over cells. Rates are added, never counts from different spans.

use crate::delta::{Cell, OpCount};
use crate::op::Op;

/// A number of bytes, requests or microseconds, both as an increase and as a rate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Amount {
    /// The increase first seen in this frame. Stale deltas add nothing to it.
    pub delta: u64,
    /// The rate per second. If the load is [`Load::has_no_span`], it is the plain count, which can
    /// still be used for sorting, shares and means.
    pub rate: f64,
}

impl Amount {
    /// Adds the increases and the rates.
    pub fn plus(self, other: Self) -> Self {
        Self {
            delta: self.delta.saturating_add(other.delta),
            rate: self.rate + other.rate,
        }
    }

    /// Multiplies the increase and the rate by `factor`. The increase is rounded.
    pub fn times(self, factor: f64) -> Self {
        Self {
            delta: (self.delta as f64 * factor).round() as u64,
            rate: self.rate * factor,
        }
    }
}

/// The requests of one operation within a [`Load`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OpLoad {
    /// The operation that was counted.
    pub op: Op,
    /// All requests, timed or not.
    pub count: Amount,
    /// The requests whose time is known.
    pub timed: Amount,
    /// The total time of the timed requests, in microseconds.
    pub micros: Amount,
}

impl OpLoad {
    /// The mean time of a request, in microseconds. `None` if none was timed.
    pub fn mean_us(&self) -> Option<f64> {
        ratio(self.micros.rate, self.timed.rate)
    }
}

/// The bytes and requests of any number of cells, as increases and rates.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Load {
    /// The data that clients read.
    pub read_bytes: Amount,
    /// The data that clients wrote.
    pub write_bytes: Amount,
    /// The requests of each operation, sorted by [`Op`].
    pub ops: Vec<OpLoad>,
    /// Some part had no measured span, so no rate is known.
    pub has_no_span: bool,
}

/// How a cell's counts become amounts.
#[derive(Debug, Clone, Copy)]
pub struct Weight {
    span_s: Option<f64>,
    fresh: bool,
}

impl Weight {
    /// The weight of a cell in a delta with this span. `fresh` is false for a stale delta.
    pub fn of(cell: &Cell, delta_span_s: Option<f64>, fresh: bool) -> Self {
        Self {
            span_s: cell.span_s(delta_span_s),
            fresh,
        }
    }

    /// The weight of counts over `span_s` seconds. `fresh` is false for stale counts.
    pub fn over(span_s: Option<f64>, fresh: bool) -> Self {
        Self { span_s, fresh }
    }

    /// Converts a count to an increase and a rate. A stale count has a rate but no increase.
    pub fn amount(self, count: u64) -> Amount {
        Amount {
            delta: if self.fresh { count } else { 0 },
            rate: count as f64 / self.span_s.unwrap_or(1.0),
        }
    }

    fn op(self, counted: &OpCount) -> OpLoad {
        OpLoad {
            op: counted.op,
            count: self.amount(counted.count),
            timed: self.amount(counted.timed),
            micros: self.amount(counted.micros),
        }
    }
}

impl Load {
    /// Adds the operations that `keep` accepts; bytes go with `read` and `write`.
    pub fn add_cell(&mut self, cell: &Cell, weight: Weight, keep: impl Fn(Op) -> bool) {
        self.has_no_span |= weight.span_s.is_none();
        let bytes = [cell.read_bytes, cell.write_bytes].map(|bytes| weight.amount(bytes));
        self.add_parts(
            bytes,
            cell.ops.iter().map(|counted| weight.op(counted)),
            keep,
        );
    }

    /// Adds another load, filtered by `keep` as in [`Load::add_cell`].
    pub fn add(&mut self, other: &Self, keep: impl Fn(Op) -> bool) {
        self.has_no_span |= other.has_no_span;
        self.add_parts(
            [other.read_bytes, other.write_bytes],
            other.ops.iter().copied(),
            keep,
        );
    }

    fn add_parts(
        &mut self,
        [read, write]: [Amount; 2],
        ops: impl Iterator<Item = OpLoad>,
        keep: impl Fn(Op) -> bool,
    ) {
        if keep(Op::READ) {
            self.read_bytes = self.read_bytes.plus(read);
        }
        if keep(Op::WRITE) {
            self.write_bytes = self.write_bytes.plus(write);
        }
        if self.ops.is_empty() {
            self.ops.reserve_exact(ops.size_hint().0.min(24));
        }
        // Operations are usually sorted, so the search continues from the previous position.
        let mut at = 0;
        for more in ops.filter(|more| keep(more.op)) {
            if at > 0 && self.ops[at - 1].op >= more.op {
                at = 0;
            }
            at += self.ops[at..]
                .iter()
                .take_while(|entry| entry.op < more.op)
                .count();
            match self.ops.get_mut(at).filter(|entry| entry.op == more.op) {
                Some(entry) => {
                    entry.count = entry.count.plus(more.count);
                    entry.timed = entry.timed.plus(more.timed);
                    entry.micros = entry.micros.plus(more.micros);
                }
                None => self.ops.insert(at, more),
            }
            at += 1;
        }
    }

    /// The rate per second of one of this load's amounts. `None` if no span was measured.
    pub fn per_s(&self, amount: Amount) -> Option<f64> {
        (!self.has_no_span).then_some(amount.rate)
    }

    /// The sum of the bytes read and written.
    pub fn bytes(&self) -> Amount {
        self.read_bytes.plus(self.write_bytes)
    }

    /// The requests of one operation.
    pub fn count(&self, op: Op) -> Amount {
        self.sum(|other| other == op)
    }

    /// The requests of all operations except lock operations.
    pub fn requests(&self) -> Amount {
        self.sum(|op| !op.is_lock())
    }

    /// The requests and callbacks of the lock manager.
    pub fn locks(&self) -> Amount {
        self.sum(Op::is_lock)
    }

    fn sum(&self, keep: impl Fn(Op) -> bool) -> Amount {
        self.ops
            .iter()
            .filter(|entry| keep(entry.op))
            .fold(Amount::default(), |sum, entry| sum.plus(entry.count))
    }

    /// Bytes per read or write request.
    pub fn mean_request_bytes(&self) -> Option<f64> {
        ratio(self.bytes().rate, self.sum(Op::is_io).rate)
    }

    /// The mean time of the timed operations that `keep` accepts, in microseconds.
    pub fn mean_us(&self, keep: impl Fn(Op) -> bool) -> Option<f64> {
        let ops = || self.ops.iter().filter(|entry| keep(entry.op));
        let sum = |part: fn(&OpLoad) -> f64| ops().map(part).sum();
        ratio(
            sum(|entry| entry.micros.rate),
            sum(|entry| entry.timed.rate),
        )
    }

    /// The active lock operations if `locks` is true, otherwise the other ones, busiest first.
    pub fn busiest(&self, locks: bool) -> Vec<&OpLoad> {
        let mut ops: Vec<_> = self
            .ops
            .iter()
            .filter(|entry| entry.op.is_lock() == locks && entry.count.rate > 0.0)
            .collect();
        ops.sort_by(|a, b| {
            b.count
                .rate
                .total_cmp(&a.count.rate)
                .then_with(|| a.op.name().cmp(b.op.name()))
        });
        ops
    }
}

/// `part / whole`, or `None` unless `whole` is positive.
pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

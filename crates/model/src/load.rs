//! Traffic added up over cells. Rates are added, never counts from different spans.

use crate::delta::{Cell, OpCount};
use crate::op::Op;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Amount {
    /// The increase first seen in this frame. Held deltas add nothing to it.
    pub delta: u64,
    /// Per second, unless the load is [`Load::timeless`]: then it is the plain count, which
    /// still serves for sorting, shares and means.
    pub rate: f64,
}

impl Amount {
    pub fn plus(self, other: Self) -> Self {
        Self {
            delta: self.delta.saturating_add(other.delta),
            rate: self.rate + other.rate,
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            delta: (self.delta as f64 * factor).round() as u64,
            rate: self.rate * factor,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OpLoad {
    pub op: Op,
    pub count: Amount,
    /// Requests whose time is known, and their summed time.
    pub timed: Amount,
    pub micros: Amount,
}

impl OpLoad {
    pub fn mean_us(&self) -> Option<f64> {
        ratio(self.micros.rate, self.timed.rate)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Load {
    pub read_bytes: Amount,
    pub write_bytes: Amount,
    /// Sorted by [`Op`].
    pub ops: Vec<OpLoad>,
    /// Some part had no measured span, so no rate is known.
    pub timeless: bool,
}

/// How a cell's counts become amounts.
#[derive(Debug, Clone, Copy)]
pub struct Weight {
    span_s: Option<f64>,
    fresh: bool,
}

impl Weight {
    pub fn of(cell: &Cell, delta_span_s: Option<f64>, fresh: bool) -> Self {
        Self {
            span_s: cell.span_s(delta_span_s),
            fresh,
        }
    }

    pub fn over(span_s: Option<f64>, fresh: bool) -> Self {
        Self { span_s, fresh }
    }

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
        self.timeless |= weight.span_s.is_none();
        let bytes = [cell.read_bytes, cell.write_bytes].map(|bytes| weight.amount(bytes));
        self.add_parts(
            bytes,
            cell.ops.iter().map(|counted| weight.op(counted)),
            keep,
        );
    }

    pub fn add(&mut self, other: &Self, keep: impl Fn(Op) -> bool) {
        self.timeless |= other.timeless;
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
        // Operations mostly come in order, so the search goes on from the last one.
        let mut at = 0;
        for more in ops.filter(|more| keep(more.op)) {
            if at > 0 && self.ops[at - 1].op >= more.op {
                at = 0;
            }
            at += self.ops[at..]
                .iter()
                .take_while(|held| held.op < more.op)
                .count();
            match self.ops.get_mut(at).filter(|held| held.op == more.op) {
                Some(held) => {
                    held.count = held.count.plus(more.count);
                    held.timed = held.timed.plus(more.timed);
                    held.micros = held.micros.plus(more.micros);
                }
                None => self.ops.insert(at, more),
            }
            at += 1;
        }
    }

    pub fn per_s(&self, amount: Amount) -> Option<f64> {
        (!self.timeless).then_some(amount.rate)
    }

    pub fn bytes(&self) -> Amount {
        self.read_bytes.plus(self.write_bytes)
    }

    pub fn count(&self, op: Op) -> Amount {
        self.sum(|other| other == op)
    }

    /// Operations, and no locks.
    pub fn requests(&self) -> Amount {
        self.sum(|op| !op.is_lock())
    }

    pub fn locks(&self) -> Amount {
        self.sum(Op::is_lock)
    }

    fn sum(&self, keep: impl Fn(Op) -> bool) -> Amount {
        self.ops
            .iter()
            .filter(|held| keep(held.op))
            .fold(Amount::default(), |sum, held| sum.plus(held.count))
    }

    /// Bytes per read or write request.
    pub fn mean_request_bytes(&self) -> Option<f64> {
        ratio(self.bytes().rate, self.sum(Op::is_io).rate)
    }

    /// The mean time of the timed operations that `keep` accepts.
    pub fn mean_us(&self, keep: impl Fn(Op) -> bool) -> Option<f64> {
        let ops = || self.ops.iter().filter(|held| keep(held.op));
        let sum = |part: fn(&OpLoad) -> f64| ops().map(part).sum();
        ratio(sum(|held| held.micros.rate), sum(|held| held.timed.rate))
    }

    /// The lock operations or the others, busiest first.
    pub fn busiest(&self, locks: bool) -> Vec<&OpLoad> {
        let mut ops: Vec<_> = self
            .ops
            .iter()
            .filter(|held| held.op.is_lock() == locks && held.count.rate > 0.0)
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

/// `part / whole`, unknown where there is no whole.
pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

//! One target's whole-number increases over one measured span.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::group::{Detail, Group};
use crate::op::Op;
use crate::target::Target;

/// The NID by which every server knows itself. It names a different machine on each.
pub const LOOPBACK_NID: &str = "0@lo";

#[derive(Debug, Clone, PartialEq)]
pub struct TargetDelta {
    pub target: Target,
    /// Empty where it is not known, as clients may not know it.
    pub server: Arc<str>,
    /// `None` where no time could be measured, as for lifetime totals: then there are no rates.
    pub span_s: Option<f64>,
    /// False for job statistics, and for the exports of Lustre 2.17.0.
    pub locks_known: bool,
    /// Only those that moved, each `who` once or, from the clients' counters, once for each mount.
    /// A client's locks have a cell of their own if they were read over a different span.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Who {
    /// A whole NID or, from the clients' counters, the node as it was named.
    Client(Arc<str>),
    /// A whole job id, as [`crate::jobid::to_text`] writes it.
    Job(Arc<str>),
    /// Several job ids, added up to save space.
    Group(Arc<Group>),
    /// The exports' traffic less the jobs': an estimate.
    Untagged,
    /// The sum of the cells that were left out to save space; see [`crate::traffic::Folded`].
    Folded,
}

impl Who {
    /// Whether the cell repeats traffic that is in [`crate::traffic::Traffic::folded`].
    pub fn is_folded(&self) -> bool {
        match self {
            Self::Folded => true,
            Self::Group(group) => group.is_folded,
            _ => false,
        }
    }

    /// `None` for cells that must stay apart: `0@lo` is a different machine on each server, and
    /// the untagged cell is an estimate.
    pub fn detail(&self) -> Option<Detail> {
        match self {
            Self::Client(nid) if &**nid == LOOPBACK_NID => None,
            Self::Untagged => None,
            Self::Client(_) | Self::Job(_) => Some(Detail::Id),
            Self::Group(group) => Some(group.detail),
            Self::Folded => Some(Detail::Nothing),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub who: Who,
    pub read_bytes: u64,
    pub write_bytes: u64,
    /// Each operation once.
    pub ops: Vec<OpCount>,
    /// This cell's span less the delta's, in seconds: the server stalled partway through an answer,
    /// or earlier answers skipped the record. It may be negative, or [`Cell::UNTIMED`].
    pub extra_span_s: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpCount {
    pub op: Op,
    pub count: u64,
    /// How many requests `micros` covers: 0 where the server keeps no times.
    pub timed: u64,
    pub micros: u64,
}

impl OpCount {
    pub(crate) fn add_to(ops: &mut Vec<Self>, more: Self) {
        match ops.iter_mut().find(|known| known.op == more.op) {
            Some(known) => {
                known.count = known.count.saturating_add(more.count);
                known.timed = known.timed.saturating_add(more.timed);
                known.micros = known.micros.saturating_add(more.micros);
            }
            None => ops.push(more),
        }
    }

    pub fn untimed(op: Op, count: u64) -> Self {
        Self {
            op,
            count,
            timed: 0,
            micros: 0,
        }
    }
}

impl Cell {
    /// The extra span of a cell whose counts are known, but not the time that they took.
    pub const UNTIMED: f32 = f32::MIN;

    pub fn new(who: Who) -> Self {
        Self {
            who,
            read_bytes: 0,
            write_bytes: 0,
            ops: Vec::new(),
            extra_span_s: 0.0,
        }
    }

    /// The time that it covers, if that is known.
    pub fn span_s(&self, delta_span_s: Option<f64>) -> Option<f64> {
        let span_s = delta_span_s? + f64::from(self.extra_span_s);
        (span_s > 0.0 || self.extra_span_s == 0.0).then_some(span_s)
    }

    /// Moves its lock operations into a cell of their own.
    fn take_locks(&mut self) -> Self {
        Self {
            ops: self.ops.extract_if(.., |it| it.op.is_lock()).collect(),
            extra_span_s: self.extra_span_s,
            ..Self::new(self.who.clone())
        }
    }

    pub fn is_idle(&self) -> bool {
        self.read_bytes == 0 && self.write_bytes == 0 && self.ops.iter().all(|op| op.count == 0)
    }

    pub fn count(&self, op: Op) -> u64 {
        self.ops
            .iter()
            .find(|known| known.op == op)
            .map_or(0, |known| known.count)
    }

    pub fn add_op(&mut self, more: OpCount) {
        OpCount::add_to(&mut self.ops, more);
    }

    pub fn add(&mut self, other: &Self) {
        self.read_bytes = self.read_bytes.saturating_add(other.read_bytes);
        self.write_bytes = self.write_bytes.saturating_add(other.write_bytes);
        other.ops.iter().for_each(|&op| self.add_op(op));
    }
}

impl TargetDelta {
    /// Takes in the same target's next span.
    pub fn extend(&mut self, later: &Self) {
        let earlier_span_s = self.span_s.unwrap_or(0.0) as f32;
        // A client's requests and locks are read at different times, so their spans add up apart.
        let all = self.cells.iter().chain(&later.cells);
        let off_span = all.filter(|cell| cell.extra_span_s != 0.0);
        let apart: HashSet<Who> = off_span.map(|cell| cell.who.clone()).collect();
        let parts = |mut cell: Cell| {
            let locks = apart.contains(&cell.who).then(|| cell.take_locks());
            let locks = locks.filter(|it| !it.is_idle());
            let rest = Some(cell).filter(|it| locks.is_none() || !it.is_idle());
            rest.into_iter().chain(locks)
        };
        let key = |cell: &Cell| {
            let is_locks = apart.contains(&cell.who) && cell.ops.iter().any(|it| it.op.is_lock());
            (cell.who.clone(), is_locks)
        };
        self.cells = self.cells.drain(..).flat_map(parts).collect();
        let mut positions: HashMap<_, usize> = self.cells.iter().map(key).zip(0..).collect();
        for cell in later.cells.iter().cloned().flat_map(parts) {
            let at = *positions.entry(key(&cell)).or_insert(self.cells.len());
            if let Some(merged) = self.cells.get_mut(at) {
                merged.add(&cell);
                merged.extra_span_s = (merged.extra_span_s + cell.extra_span_s).max(Cell::UNTIMED);
            } else {
                // If the earlier answer skipped it, its extra span is that answer's.
                let skipped_s = cell.extra_span_s.min(earlier_span_s).max(0.0);
                self.cells.push(Cell {
                    extra_span_s: cell.extra_span_s - skipped_s,
                    ..cell
                });
            }
        }
        self.span_s = self.span_s.zip(later.span_s).map(|(a, b)| a + b);
        self.locks_known &= later.locks_known;
        self.server = later.server.clone();
    }

    /// All cells added up, as [`Who::Folded`].
    pub fn total(&self) -> Cell {
        let mut total = Cell::new(Who::Folded);
        self.cells.iter().for_each(|cell| total.add(cell));
        total
    }
}

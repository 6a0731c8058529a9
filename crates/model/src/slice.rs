//! One target's whole-number increases over one measured span.

use std::sync::Arc;

use foldhash::HashMap;

use crate::group::Group;
use crate::op::Op;
use crate::target::Target;

/// The NID by which every server knows itself. It names a different machine on each.
pub const LOOPBACK_NID: &str = "0@lo";

#[derive(Debug, Clone, PartialEq)]
pub struct Slice {
    pub target: Target,
    /// Empty where it is not known, as clients may not know it.
    pub server: Arc<str>,
    /// `None` where no time could be measured, as for lifetime totals: then there are no rates.
    pub span_s: Option<f64>,
    /// False for job statistics, and for the exports of Lustre 2.17.0.
    pub locks_known: bool,
    /// Only those that moved, each `who` once or, from the clients' counters, once for each mount.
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
    /// The sum of the cells that were left out to save space; see [`crate::frame::Folded`].
    Folded,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub who: Who,
    pub read_bytes: u64,
    pub write_bytes: u64,
    /// Each operation once.
    pub ops: Vec<OpCount>,
    /// Seconds that this cell covers beyond the slice's span, since earlier answers skipped it.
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
        match ops.iter_mut().find(|held| held.op == more.op) {
            Some(held) => {
                held.count = held.count.saturating_add(more.count);
                held.timed = held.timed.saturating_add(more.timed);
                held.micros = held.micros.saturating_add(more.micros);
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
    pub fn new(who: Who) -> Self {
        Self {
            who,
            read_bytes: 0,
            write_bytes: 0,
            ops: Vec::new(),
            extra_span_s: 0.0,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.read_bytes == 0 && self.write_bytes == 0 && self.ops.iter().all(|op| op.count == 0)
    }

    pub fn count(&self, op: Op) -> u64 {
        self.ops
            .iter()
            .find(|held| held.op == op)
            .map_or(0, |held| held.count)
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

impl Slice {
    /// Takes in the same target's next span.
    pub fn extend(&mut self, later: &Self) {
        let earlier_span_s = self.span_s.unwrap_or(0.0) as f32;
        let mut positions: HashMap<Who, usize> = self
            .cells
            .iter()
            .enumerate()
            .map(|(at, cell)| (cell.who.clone(), at))
            .collect();
        for cell in &later.cells {
            let at = *positions
                .entry(cell.who.clone())
                .or_insert(self.cells.len());
            if at == self.cells.len() {
                self.cells.push(Cell::new(cell.who.clone()));
            }
            let merged = &mut self.cells[at];
            merged.add(cell);
            merged.extra_span_s = merged.extra_span_s.max(cell.extra_span_s - earlier_span_s);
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

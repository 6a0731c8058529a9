//! Traffic with no job id: one target's exports less its jobs.
//!
//! Jobs are read after exports, so they lead by a moment's traffic. That lead is carried as a
//! debt, or the next answer would show it as untagged.

use std::collections::BTreeMap;

use lltop_model::op::Op;
use lltop_model::slice::{Cell, OpCount, Slice, Who};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    ReadBytes,
    WriteBytes,
    Requests(Op),
}

fn figures(slice: &Slice) -> BTreeMap<Figure, i128> {
    let total = slice.total();
    let requests = total
        .ops
        .iter()
        .filter(|counted| !counted.op.is_lock())
        .map(|counted| (Figure::Requests(counted.op), counted.count));
    let bytes = [
        (Figure::ReadBytes, total.read_bytes),
        (Figure::WriteBytes, total.write_bytes),
    ];
    requests
        .chain(bytes)
        .map(|(figure, amount)| (figure, i128::from(amount)))
        .collect()
}

#[derive(Debug, Default)]
pub(super) struct Balance(BTreeMap<Figure, i128>);

impl Balance {
    pub fn add_exports(&mut self, slice: &Slice) {
        for (figure, amount) in figures(slice) {
            *self.0.entry(figure).or_default() += amount;
        }
    }

    /// Takes the jobs' traffic off, and gives what is left over.
    pub fn settle(&mut self, jobs: &Slice) -> Cell {
        let tagged = figures(jobs);
        for (&figure, amount) in &tagged {
            *self.0.entry(figure).or_default() -= amount;
        }
        let mut untagged = Cell::new(Who::Untagged);
        for (figure, balance) in &mut self.0 {
            let left = u64::try_from((*balance).max(0)).unwrap_or(u64::MAX);
            // The lead lies within the jobs' last span. More than that is traffic that the exports lost.
            *balance = (*balance).clamp(-tagged.get(figure).unwrap_or(&0), 0);
            match *figure {
                Figure::ReadBytes => untagged.read_bytes = left,
                Figure::WriteBytes => untagged.write_bytes = left,
                Figure::Requests(op) if left > 0 => untagged.add_op(OpCount::untimed(op, left)),
                Figure::Requests(_) => {}
            }
        }
        untagged
    }
}

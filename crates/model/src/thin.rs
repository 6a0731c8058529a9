//! Keeps a frame's largest cells and folds the rest, so that totals by one key stay exact.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::frame::{Folded, Frame, Shown, Traffic};
use crate::load::{Load, Weight, ratio};
use crate::names::Names;
use crate::slice::{Cell, LOOPBACK_NID, Slice, Who};
use crate::target::Kind;

impl Traffic {
    pub fn cell_count(&self) -> usize {
        let slices = self.slices.iter();
        slices.map(|shown| shown.slice.cells.len()).sum()
    }

    fn whos(&self) -> impl Iterator<Item = &Who> {
        let cells = self.slices.iter().flat_map(|shown| &shown.slice.cells);
        let folded = self.folded.iter().map(|folded| &folded.who);
        cells.map(|cell| &cell.who).chain(folded)
    }

    /// With at most `most_cells` cells, besides those that cannot be folded.
    pub fn thinned(&self, most_cells: usize) -> Self {
        let foldable = self.slices.iter().enumerate().flat_map(|(slice, shown)| {
            let cells = shown.slice.cells.iter().enumerate();
            // A cell with a span of its own would give the slice's folded cell a wrong rate.
            cells
                .filter(|(_, cell)| can_fold(&cell.who) && cell.extra_span_s == 0.0)
                .map(move |(at, cell)| ((slice, at), shown.slice.target.kind(), cell))
        });
        let mut small = beyond_largest(foldable, most_cells);
        if small.is_empty() {
            return self.clone();
        }
        small.sort_unstable();
        let mut small = small.into_iter().peekable();

        let mut loads: BTreeMap<(&str, Kind, &Who), (Load, bool)> = BTreeMap::new();
        for folded in &self.folded {
            let key = (&*folded.fs, folded.kind, &folded.who);
            loads.insert(key, (folded.load.clone(), folded.held));
        }
        let mut slices = Vec::new();
        for (position, Shown { slice, fresh }) in self.slices.iter().enumerate() {
            let (mut cells, mut rest) = (Vec::new(), Cell::new(Who::Folded));
            for (at, cell) in slice.cells.iter().enumerate() {
                if small.next_if_eq(&(position, at)).is_some() {
                    let key = (slice.target.fs(), slice.target.kind(), &cell.who);
                    let (load, held) = loads.entry(key).or_default();
                    load.add_cell(cell, Weight::of(cell, slice.span_s, *fresh), |_| true);
                    *held |= !fresh;
                    rest.add(cell);
                } else if cell.who == Who::Folded {
                    rest.add(cell);
                } else {
                    cells.push(cell.clone());
                }
            }
            cells.extend((!rest.is_idle()).then_some(rest));
            let slice = Arc::new(slice.with_cells(cells));
            slices.push(Shown {
                slice,
                fresh: *fresh,
            });
        }
        let folded = loads
            .into_iter()
            .map(|((fs, kind, who), (load, held))| Folded {
                who: who.clone(),
                fs: fs.into(),
                kind,
                load,
                held,
            });
        Self {
            slices,
            folded: folded.collect(),
        }
    }
}

impl Slice {
    pub(crate) fn with_cells(&self, cells: Vec<Cell>) -> Self {
        Self {
            cells,
            target: self.target.clone(),
            server: self.server.clone(),
            ..*self
        }
    }
}

/// `0@lo` is another machine on each server, and the untagged cell is an estimate.
pub(crate) fn can_fold(who: &Who) -> bool {
    match who {
        Who::Client(nid) => &**nid != LOOPBACK_NID,
        Who::Job(_) => true,
        Who::Untagged | Who::Folded => false,
    }
}

/// The keys of all but the `most` largest cells. A cell's size is its share of the bytes, requests
/// and locks of its kind of target, so that a flood of one sort cannot crowd out the others.
pub(crate) fn beyond_largest<'a, K: Ord>(
    cells: impl Iterator<Item = (K, Kind, &'a Cell)>,
    most: usize,
) -> Vec<K> {
    let mut totals = [[0.0; 3]; 2];
    let measure = |(key, kind, cell): (K, Kind, &Cell)| {
        let mut figures = [0.0, 0.0, cell.read_bytes as f64 + cell.write_bytes as f64];
        for counted in &cell.ops {
            figures[usize::from(counted.op.is_lock())] += counted.count as f64;
        }
        let sums = totals[kind as usize].iter_mut();
        sums.zip(figures).for_each(|(sum, figure)| *sum += figure);
        (key, kind, figures)
    };
    let measured: Vec<_> = cells.map(measure).collect();
    if measured.len() <= most {
        return Vec::new();
    }
    let size = |(key, kind, figures): (K, Kind, [f64; 3])| {
        let parts = figures.into_iter().zip(totals[kind as usize]);
        (
            parts.filter_map(|(part, whole)| ratio(part, whole)).sum(),
            key,
        )
    };
    let mut sized: Vec<(f64, K)> = measured.into_iter().map(size).collect();
    sized.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    sized.drain(most..).map(|(_, key)| key).collect()
}

impl Frame {
    /// The part of its names on which any view of it can depend.
    pub fn used_names(&self) -> Names {
        let whos: foldhash::HashSet<&Who> = self.clients.whos().chain(self.jobs.whos()).collect();
        let (mut clients, mut ids) = (BTreeSet::new(), BTreeSet::new());
        for who in whos {
            match who {
                Who::Client(nid) => clients.insert(&**nid),
                Who::Job(id) => ids.insert(&**id),
                Who::Untagged | Who::Folded => continue,
            };
        }
        clients.extend(self.mounts.iter().flatten().map(|it| &*it.mount.node));
        for finding in &self.judgement.findings {
            clients.extend(finding.who.client.as_deref());
            ids.extend(finding.who.job.as_deref());
        }
        self.names.needed_for(&clients, &ids)
    }
}

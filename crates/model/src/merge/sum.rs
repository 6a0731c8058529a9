//! One table of traffic, added up over frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::frame::{Folded, Shown, Traffic};
use crate::load::{Amount, Load, OpLoad, Weight, ratio};
use crate::median;
use crate::slice::{Cell, OpCount, Slice, Who};
use crate::target::{Kind, Target};
use crate::thin::{beyond_largest, can_fold};

/// Past either, the smaller half is folded.
const MAX_CELLS: usize = if cfg!(test) { 40 } else { 100_000 };
const MAX_FOLDED: usize = if cfg!(test) { 400 } else { 250_000 };

type Side = (Arc<str>, Kind);

#[derive(Default)]
pub(super) struct Sum {
    targets: BTreeMap<Target, TargetSum>,
    /// What the slices' folded cells hold, by whose it is.
    folded: HashMap<Side, HashMap<Who, Cell>>,
    /// The last table, as long as none had a fresh slice.
    held: Traffic,
    pub lost_names: bool,
}

struct TargetSum {
    span_s: Option<f64>,
    locks_known: bool,
    /// By server, so that a failover moves no earlier traffic to the new one.
    cells: BTreeMap<Arc<str>, HashMap<Who, Cell>>,
}

fn add_to<'a>(cells: &'a mut HashMap<Who, Cell>, who: &Who, more: &Cell) -> &'a mut Cell {
    let cell = cells
        .entry(who.clone())
        .or_insert_with(|| Cell::new(who.clone()));
    cell.add(more);
    cell
}

impl Sum {
    pub fn add(&mut self, traffic: &Traffic) {
        for Shown { slice, .. } in traffic.slices.iter().filter(|shown| shown.fresh) {
            let sum = self
                .targets
                .entry(slice.target.clone())
                .or_insert(TargetSum {
                    span_s: Some(0.0),
                    locks_known: true,
                    cells: BTreeMap::new(),
                });
            let earlier_s = sum.span_s.unwrap_or(0.0) as f32;
            let cells = sum.cells.entry(slice.server.clone()).or_default();
            for cell in &slice.cells {
                let merged = add_to(cells, &cell.who, cell);
                merged.extra_span_s = merged.extra_span_s.max(cell.extra_span_s - earlier_s);
            }
            sum.span_s = sum.span_s.zip(slice.span_s).map(|(a, b)| a + b);
            sum.locks_known &= slice.locks_known;
        }
        for folded in &traffic.folded {
            let side = self
                .folded
                .entry((folded.fs.clone(), folded.kind))
                .or_default();
            add_to(side, &folded.who, &deltas(&folded.load));
        }
        if self.targets.is_empty() && !traffic.slices.is_empty() {
            self.held = traffic.clone();
        }
        let tables = self.targets.values().flat_map(|sum| sum.cells.values());
        if tables.map(HashMap::len).sum::<usize>() > MAX_CELLS {
            self.fold_small_cells();
        }
        for (&(_, kind), side) in &mut self.folded {
            if side.len() > MAX_FOLDED {
                let named = side.values().filter(|cell| can_fold(&cell.who));
                let named = named.map(|cell| (cell.who.clone(), kind, cell));
                for who in beyond_largest(named, MAX_FOLDED / 2) {
                    if let Some(cell) = side.remove(&who) {
                        add_to(side, &Who::Folded, &cell);
                    }
                }
                self.lost_names = true;
            }
        }
    }

    fn fold_small_cells(&mut self) {
        let mut tables: Vec<_> = self
            .targets
            .iter_mut()
            .flat_map(|(target, sum)| sum.cells.values_mut().map(move |cells| (target, cells)))
            .collect();
        let all = tables.iter().enumerate().flat_map(|(at, (target, cells))| {
            let foldable = cells.values().filter(|cell| can_fold(&cell.who));
            foldable.map(move |cell| ((at, cell.who.clone()), target.kind(), cell))
        });
        for (at, who) in beyond_largest(all, MAX_CELLS / 2) {
            let (target, cells) = &mut tables[at];
            if let Some(cell) = cells.remove(&who) {
                add_to(cells, &Who::Folded, &cell);
                let side = self.folded.entry((target.fs().into(), target.kind()));
                add_to(side.or_default(), &who, &cell);
            }
        }
    }

    /// Whether the sum leaves out a target, since it had no fresh slice.
    pub fn lacks(&self, target: &Target) -> bool {
        !self.targets.is_empty() && !self.targets.contains_key(target)
    }

    pub fn median_span_s(&self) -> Option<f64> {
        median::upper(self.targets.values().filter_map(|sum| sum.span_s))
    }

    pub fn finish(self) -> Traffic {
        if self.targets.is_empty() {
            return self.held;
        }
        let mut traffic = Traffic::default();
        let mut totals: HashMap<Side, Load> = HashMap::default();
        for (target, sum) in self.targets {
            let span_s = sum.span_s.filter(|&span_s| span_s > 0.0);
            for (server, cells) in sum.cells {
                if let Some(rest) = cells.get(&Who::Folded) {
                    let total = totals
                        .entry((target.fs().into(), target.kind()))
                        .or_default();
                    total.add_cell(rest, Weight::of(rest, span_s, true), |_| true);
                }
                let mut cells = Vec::from_iter(cells.into_values());
                cells.sort_unstable_by(|a, b| a.who.cmp(&b.who));
                let slice = Slice {
                    target: target.clone(),
                    server,
                    span_s,
                    locks_known: sum.locks_known,
                    cells,
                };
                traffic.slices.push(Shown {
                    slice: Arc::new(slice),
                    fresh: true,
                });
            }
        }
        for (side, cells) in self.folded {
            let Some(total) = totals.get(&side) else {
                continue;
            };
            let moved = cells.into_values().filter(|cell| !cell.is_idle());
            traffic.folded.extend(moved.map(|cell| Folded {
                load: part_of(total, &cell),
                who: cell.who,
                fs: side.0.clone(),
                kind: side.1,
                held: false,
            }));
        }
        traffic
            .folded
            .sort_unstable_by(|a, b| (&a.fs, a.kind, &a.who).cmp(&(&b.fs, b.kind, &b.who)));
        traffic
    }
}

fn deltas(load: &Load) -> Cell {
    let ops = load
        .ops
        .iter()
        .filter(|op| op.count.delta > 0)
        .map(|op| OpCount {
            op: op.op,
            count: op.count.delta,
            timed: op.timed.delta,
            micros: op.micros.delta,
        });
    Cell {
        read_bytes: load.read_bytes.delta,
        write_bytes: load.write_bytes.delta,
        ops: ops.collect(),
        ..Cell::new(Who::Folded)
    }
}

/// Folded counts no longer know their targets, whose spans may differ. Each gets its share of the
/// targets' folded rate, so that totals by either side agree.
fn part_of(total: &Load, cell: &Cell) -> Load {
    let share = |whole: Amount, delta: u64| Amount {
        delta,
        rate: ratio(delta as f64 * whole.rate, whole.delta as f64).unwrap_or(0.0),
    };
    let ops = total.ops.iter().filter_map(|whole| {
        let counted = cell.ops.iter().find(|counted| counted.op == whole.op)?;
        Some(OpLoad {
            op: whole.op,
            count: share(whole.count, counted.count),
            timed: share(whole.timed, counted.timed),
            micros: share(whole.micros, counted.micros),
        })
    });
    Load {
        read_bytes: share(total.read_bytes, cell.read_bytes),
        write_bytes: share(total.write_bytes, cell.write_bytes),
        ops: ops.collect(),
        timeless: total.timeless,
    }
}

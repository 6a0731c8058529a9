//! One table of traffic, added up over frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::delta::{Cell, OpCount, TargetDelta, Who};
use crate::group::DetailLevel;
use crate::grouping::Grouping;
use crate::load::{Amount, Load, OpLoad, Weight, ratio};
use crate::median;
use crate::target::{Kind, Target};
use crate::thin::{MAX_GROUPS, beyond_largest, smaller_half};
use crate::traffic::{Folded, FrameDelta, Traffic};

/// When either limit is exceeded, the smaller half is summed. Groups do not count toward them.
const MAX_CELLS: usize = if cfg!(test) { 40 } else { 100_000 };
const MAX_FOLDED: usize = if cfg!(test) { 400 } else { 100_000 };
/// Roll-ups have lost most of their cells already, so fewer are kept when they are merged.
const MAX_CELLS_OF_ROLLUPS: usize = MAX_CELLS / 4;
/// Each operation of a folded cell takes 150 bytes on its way into a view. When this limit is
/// exceeded, the smaller half of the jobs is summed.
const MAX_FOLDED_OPS: usize = if cfg!(test) { 2000 } else { 300_000 };
/// The number of groups that are kept at each level of detail. A level loses detail only if it has
/// too many groups itself, so any number of jobs cannot displace a user.
const GROUP_LIMITS: [(DetailLevel, usize); 3] = [
    (DetailLevel::Job, MAX_CELLS / 2),
    (DetailLevel::Program, MAX_GROUPS),
    (DetailLevel::User, MAX_GROUPS),
];

type Cells = HashMap<Who, Cell>;
type FsAndKind = (Arc<str>, Kind);

#[derive(Default)]
pub(super) struct Sum {
    targets: BTreeMap<Target, TargetSum>,
    /// The traffic of the deltas' folded cells, by owner.
    folded: HashMap<FsAndKind, FoldedSum>,
    /// The folded cells in `targets`, when they were last counted.
    folded_cells: usize,
    /// The last table, which is the result if no delta was ever fresh.
    last_traffic: Traffic,
    /// The operations in `folded` after jobs were last summed.
    folded_ops: usize,
    pub lost_names: bool,
    pub has_rollups: bool,
}

#[derive(Default)]
struct FoldedSum {
    cells: Cells,
    /// The groups among them, when they were last counted.
    groups: usize,
}

struct TargetSum {
    span_s: Option<f64>,
    locks_known: bool,
    /// By server, so that a failover moves no earlier traffic to the new one.
    cells: BTreeMap<Arc<str>, Cells>,
    previous: Option<Arc<TargetDelta>>,
}

fn add_to(cells: &mut Cells, who: &Who, more: &Cell) {
    let cell = cells.entry(who.clone()).or_insert_with(|| Cell {
        // A vector would start with room for four.
        ops: Vec::with_capacity(more.ops.len()),
        ..Cell::new(who.clone())
    });
    cell.add(more);
}

/// A record that is read late in one frame has a shorter span in the next, so the differences from
/// the deltas' spans add up. Time in which a record was absent is covered by the deltas' spans.
fn add_extra_spans(
    cells: &mut Cells,
    previous: Option<&TargetDelta>,
    delta: &TargetDelta,
    earlier_s: f32,
) {
    fn extras(delta: &TargetDelta) -> HashMap<&Who, f32> {
        let is_timed = |cell: &&Cell| {
            let span_s = delta.span_s.unwrap_or(0.0) + f64::from(cell.extra_span_s);
            span_s > 0.0 && !cell.who.is_folded()
        };
        // Where one owner has several cells, the first counts.
        let timed = delta.cells.iter().rev().filter(is_timed);
        timed.map(|cell| (&cell.who, cell.extra_span_s)).collect()
    }
    let mut all = previous.into_iter().chain([delta]).flat_map(|it| &it.cells);
    if all.all(|cell| cell.extra_span_s == 0.0) {
        return;
    }
    let (before, now) = (previous.map(extras).unwrap_or_default(), extras(delta));
    for (&who, &extra_s) in &now {
        if let Some(sum) = cells.get_mut(who) {
            sum.extra_span_s += match previous.is_none() || before.contains_key(who) {
                true => extra_s,
                false => (extra_s - earlier_s).max(0.0),
            };
        }
    }
    let span_s = delta.span_s.unwrap_or(0.0) as f32;
    let present = HashSet::from_iter(delta.cells.iter().map(|cell| &cell.who));
    for (&who, &extra_s) in before.iter().filter(|(who, _)| !now.contains_key(*who)) {
        if let Some(sum) = cells.get_mut(who) {
            sum.extra_span_s = match present.contains(who) {
                // A span that is too short to time makes up for the long one before it.
                true => sum.extra_span_s - extra_s,
                false => (sum.extra_span_s - span_s).max(0.0),
            };
        }
    }
}

/// Keeps the `most` largest of the cells that `applies` accepts, and adds each of the others to the
/// cell that `sum_as` returns. `sum_as` receives the index of the cell's table, and the cell.
fn sum_small_cells(
    tables: &mut [(Kind, &mut Cells)],
    applies: impl Fn(&Who) -> bool,
    most: usize,
    mut sum_as: impl FnMut(usize, &Cell) -> Who,
) {
    let all = tables.iter().enumerate().flat_map(|(at, (kind, cells))| {
        let cells = cells.values().filter(|cell| applies(&cell.who));
        cells.map(move |cell| ((at, cell.who.clone()), *kind, cell))
    });
    for (at, who) in beyond_largest(all, most) {
        let cells = &mut *tables[at].1;
        if let Some(cell) = cells.remove(&who) {
            add_to(cells, &sum_as(at, &cell), &cell);
        }
    }
}

impl Sum {
    pub fn add(&mut self, traffic: &Traffic, grouping: &mut Grouping) {
        let mut last_target = None;
        for FrameDelta { delta, .. } in traffic.deltas.iter().filter(|entry| entry.fresh) {
            let sum = self
                .targets
                .entry(delta.target.clone())
                .or_insert(TargetSum {
                    span_s: Some(0.0),
                    locks_known: true,
                    cells: BTreeMap::new(),
                    previous: None,
                });
            let cells = sum.cells.entry(delta.server.clone()).or_default();
            for cell in &delta.cells {
                add_to(cells, &cell.who, cell);
            }
            // After a failover, a merged frame has a delta for each server, all with the whole span.
            if last_target.replace(&delta.target) == Some(&delta.target) {
                continue;
            }
            let earlier_s = sum.span_s.unwrap_or(0.0);
            add_extra_spans(cells, sum.previous.as_deref(), delta, earlier_s as f32);
            sum.previous = Some(delta.clone());
            sum.span_s = sum.span_s.zip(delta.span_s).map(|(a, b)| a + b);
            sum.locks_known &= delta.locks_known;
        }
        for folded in &traffic.folded {
            let scope = self
                .folded
                .entry((folded.fs.clone(), folded.kind))
                .or_default();
            add_to(&mut scope.cells, &folded.who, &deltas(&folded.load));
        }
        if self.targets.is_empty() && !traffic.deltas.is_empty() {
            self.last_traffic = traffic.clone();
        }
        let tables = self.targets.values().flat_map(|sum| sum.cells.values());
        if tables.map(HashMap::len).sum::<usize>() > self.max_cells() + self.folded_cells {
            self.fold_small_cells(grouping);
        }
        // Jobs that are still running cannot be summed, so the limit may be out of reach.
        if self.count_folded_ops() > MAX_FOLDED_OPS.max(self.folded_ops + MAX_FOLDED_OPS / 4) {
            self.sum_small_jobs(traffic, grouping);
            self.folded_ops = self.count_folded_ops();
        }
        for (&(_, kind), scope) in &mut self.folded {
            if scope.cells.len() <= MAX_FOLDED + scope.groups {
                continue;
            }
            for (level, most) in [(DetailLevel::Id, MAX_FOLDED / 2)]
                .iter()
                .chain(&GROUP_LIMITS)
            {
                sum_small_cells(
                    &mut [(kind, &mut scope.cells)],
                    |who| who.detail() == Some(*level),
                    *most,
                    |_, cell| grouping.coarser(&cell.who, false),
                );
            }
            let whos = scope.cells.keys();
            scope.groups = whos.filter(|who| matches!(who, Who::Group(_))).count();
            self.lost_names = true;
        }
    }

    fn max_cells(&self) -> usize {
        if self.has_rollups {
            MAX_CELLS_OF_ROLLUPS
        } else {
            MAX_CELLS
        }
    }

    fn count_folded_ops(&self) -> usize {
        let cells = self.folded.values().flat_map(|scope| scope.cells.values());
        cells.map(|cell| cell.ops.len()).sum()
    }

    /// Sums the smaller half of the jobs by user, account and program. Each is summed everywhere or
    /// nowhere, and those in the `latest` table are kept, so that the others stay exact.
    fn sum_small_jobs(&mut self, latest: &Traffic, grouping: &mut Grouping) {
        let on_targets = self
            .targets
            .iter()
            .flat_map(|(target, sum)| sum.cells.values().map(|cells| (target.kind(), cells)));
        let tables = on_targets.chain(
            self.folded
                .iter()
                .map(|((_, kind), scope)| (*kind, &scope.cells)),
        );
        let cells = tables.flat_map(|(kind, cells)| cells.values().map(move |cell| (kind, cell)));
        let cells = cells.filter(|(_, cell)| !cell.who.is_folded());
        let mut small = smaller_half(
            cells.filter_map(|(kind, cell)| Some((grouping.job_of(&cell.who)?, kind, cell))),
        );
        for job in latest.whos().filter_map(|who| grouping.job_of(who)) {
            small.remove(job);
        }
        let small: HashSet<Box<str>> = small.into_iter().map(Box::from).collect();
        self.lost_names |= !small.is_empty();
        for cells in self.tables() {
            let taken = cells
                .extract_if(|who, _| grouping.job_of(who).is_some_and(|job| small.contains(job)));
            for (who, cell) in Vec::from_iter(taken) {
                add_to(
                    cells,
                    &grouping.group(&who, DetailLevel::Program, who.is_folded()),
                    &cell,
                );
            }
        }
    }

    fn tables(&mut self) -> impl Iterator<Item = &mut Cells> {
        let on_targets = self.targets.values_mut();
        let on_targets = on_targets.flat_map(|sum| sum.cells.values_mut());
        on_targets.chain(self.folded.values_mut().map(|scope| &mut scope.cells))
    }

    fn fold_small_cells(&mut self, grouping: &mut Grouping) {
        let (max_cells, has_rollups) = (self.max_cells(), self.has_rollups);
        let (mut scopes, mut tables) = (Vec::<FsAndKind>::new(), Vec::new());
        for (target, sum) in &mut self.targets {
            for cells in sum.cells.values_mut() {
                scopes.push((target.fs().into(), target.kind()));
                tables.push((target.kind(), cells));
            }
        }
        let is_whole = |who: &Who| !who.is_folded() && who.detail().is_some();
        sum_small_cells(&mut tables, is_whole, max_cells / 2, |at, cell| {
            let scope = self.folded.entry(scopes[at].clone()).or_default();
            add_to(&mut scope.cells, &cell.who, cell);
            match &cell.who {
                Who::Group(group) => grouping.group(&cell.who, group.detail, true),
                who => grouping.coarser(who, true),
            }
        });
        for (level, most) in GROUP_LIMITS {
            let applies = |who: &Who| who.is_folded() && who.detail() == Some(level);
            let most = if has_rollups {
                most.min(max_cells / 2)
            } else {
                most
            };
            sum_small_cells(&mut tables, applies, most, |_, cell| {
                grouping.coarser(&cell.who, true)
            });
        }
        let whos = tables.iter().flat_map(|(_, cells)| cells.keys());
        self.folded_cells = whos.filter(|who| who.is_folded()).count();
    }

    pub fn whos(&self) -> impl Iterator<Item = &Who> {
        let on_targets = self.targets.values().flat_map(|sum| sum.cells.values());
        let tables = on_targets.chain(self.folded.values().map(|scope| &scope.cells));
        tables.flat_map(HashMap::keys)
    }

    /// Replaces some job ids by groups that record their current owner, before the names change.
    pub fn freeze_owners(&mut self, applies: impl Fn(&str) -> bool, grouping: &mut Grouping) {
        for cells in self.tables() {
            let taken = cells.extract_if(|who, _| matches!(who, Who::Job(id) if applies(id)));
            for (who, cell) in Vec::from_iter(taken) {
                add_to(cells, &grouping.group(&who, DetailLevel::Job, false), &cell);
            }
        }
    }

    /// Whether the sum leaves out a target, since it had no fresh delta.
    pub fn lacks(&self, target: &Target) -> bool {
        !self.targets.is_empty() && !self.targets.contains_key(target)
    }

    pub fn median_span_s(&self) -> Option<f64> {
        median::upper(self.targets.values().filter_map(|sum| sum.span_s))
    }

    pub fn finish(self) -> Traffic {
        if self.targets.is_empty() {
            return self.last_traffic;
        }
        let mut traffic = Traffic::default();
        let mut totals: HashMap<FsAndKind, Load> = HashMap::default();
        for (target, sum) in self.targets {
            let span_s = sum.span_s.filter(|&span_s| span_s > 0.0);
            for (server, cells) in sum.cells {
                for rest in cells.values().filter(|cell| cell.who.is_folded()) {
                    let total = totals
                        .entry((target.fs().into(), target.kind()))
                        .or_default();
                    total.add_cell(rest, Weight::of(rest, span_s, true), |_| true);
                }
                let mut cells = Vec::from_iter(cells.into_values());
                cells.sort_unstable_by(|a, b| a.who.cmp(&b.who));
                let delta = TargetDelta {
                    target: target.clone(),
                    server,
                    span_s,
                    locks_known: sum.locks_known,
                    cells,
                };
                traffic.deltas.push(FrameDelta {
                    delta: Arc::new(delta),
                    fresh: true,
                });
            }
        }
        for (scope, FoldedSum { cells, .. }) in self.folded {
            let Some(total) = totals.get(&scope) else {
                continue;
            };
            let moved = cells.into_values().filter(|cell| !cell.is_idle());
            traffic.folded.extend(moved.map(|cell| Folded {
                load: part_of(total, &cell),
                who: cell.who,
                fs: scope.0.clone(),
                kind: scope.1,
                is_stale: false,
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

/// Estimates the load of a folded cell. Its targets are no longer known and their spans may differ,
/// so it gets a share of the targets' folded rate. Totals by owner and by target then agree.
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
        has_no_span: total.has_no_span,
    }
}

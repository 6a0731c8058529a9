//! One table of traffic as columns, which pack far better than rows.

mod groups;
mod rounded;
mod sizes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::load::{Amount, Load, OpLoad};
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};
use lltop_model::traffic::{Folded, FrameDelta, Traffic};
use serde::{Deserialize, Serialize};

use self::groups::Groups;
use self::sizes::Sizes;
use super::{column, positive};
use crate::FrameError;
use crate::limits::{self, MAX_ID_BYTES, MAX_OP_COUNTS, MAX_OPS, MAX_ROWS};

/// In a `who` column. Higher numbers are positions in `ids`, and lower ones in `groups`.
const UNTAGGED: i32 = -1;
const FOLDED: i32 = -2;
const FIRST_GROUP: i32 = -3;
const MILLION: f64 = 1e6;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    ids: Vec<Arc<str>>,
    #[serde(skip_serializing_if = "Groups::is_empty")]
    groups: Groups,
    #[serde(rename = "slices")]
    deltas: Deltas,
    /// Those of the first delta, then those of the second.
    cells: Cells,
    folded: Loads,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Deltas {
    target: Vec<Arc<str>>,
    server: Vec<Arc<str>>,
    span_s: Vec<Option<f64>>,
    fresh: Vec<bool>,
    locks_known: Vec<bool>,
    cells: Vec<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cells {
    who: Vec<i32>,
    extra_span_s: Vec<Option<f32>>,
    counts: Amounts<u64>,
    #[serde(skip_serializing_if = "Sizes::is_empty")]
    sizes: Sizes,
}

/// A rate is its delta, or 1 if that is 0, over the frame's span, times `e^(skew / 1e6)`.
/// Spans differ little, so this takes a byte where a float takes eight.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Loads {
    who: Vec<i32>,
    fs: Vec<Arc<str>>,
    mdt: Vec<bool>,
    held: Vec<bool>,
    #[serde(rename = "timeless")]
    has_no_span: Vec<bool>,
    counts: Amounts<u64>,
    skew: Vec<i64>,
    /// Added to the row's skew. Nil for a rate of 0.
    skews: Amounts<i64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Amounts<T: Default> {
    read_bytes: Vec<Option<T>>,
    write_bytes: Vec<Option<T>>,
    /// By name. Nil in the rows that lack the operation.
    ops: BTreeMap<String, OpValues<T>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OpValues<T: Default> {
    count: Vec<Option<T>>,
    timed: Vec<Option<T>>,
    micros: Vec<Option<T>>,
    /// Format 1 only, in place of `micros`: the logarithm of each mean, less that of the last.
    #[serde(skip_serializing)]
    mean_steps: Vec<Option<i32>>,
}

/// Count, timed and micros.
type Triple<T> = [Option<T>; 3];

impl<T: Copy + Default> Amounts<T> {
    fn of<I: Iterator<Item = (Op, Triple<T>)>>(
        rows: impl Iterator<Item = ([Option<T>; 2], I)>,
    ) -> Self {
        let mut amounts = Self::default();
        let mut ops: HashMap<Op, OpValues<T>> = HashMap::default();
        for (at, ([read, write], row)) in rows.enumerate() {
            amounts.read_bytes.push(read);
            amounts.write_bytes.push(write);
            for (op, triple) in row {
                let OpValues {
                    count,
                    timed,
                    micros,
                    ..
                } = ops.entry(op).or_default();
                for (column, figure) in [count, timed, micros].into_iter().zip(triple) {
                    column.resize(at, None);
                    column.push(figure);
                }
            }
        }
        amounts.ops = ops
            .into_iter()
            .map(|(op, columns)| (op.name().into(), columns))
            .collect();
        amounts
    }

    fn bytes(&self, at: usize) -> Option<[Option<T>; 2]> {
        Some([*self.read_bytes.get(at)?, *self.write_bytes.get(at)?])
    }

    fn sorted_ops(&self) -> Vec<(Op, &OpValues<T>)> {
        let mut ops = Vec::from_iter(
            self.ops
                .iter()
                .map(|(name, columns)| (super::op(name), columns)),
        );
        ops.sort_by_key(|(op, _)| *op);
        ops
    }
}

impl<T: Copy + Default> OpValues<T> {
    /// Columns end at their last value.
    fn get(&self, at: usize) -> Triple<T> {
        [&self.count, &self.timed, &self.micros].map(|column| column.get(at).copied().flatten())
    }
}

impl Table {
    pub fn of(traffic: &Traffic, span_s: Option<f64>) -> Self {
        let Traffic { deltas, folded } = traffic;
        let cells = Vec::from_iter(deltas.iter().flat_map(|entry| &entry.delta.cells));
        let whos = cells
            .iter()
            .map(|cell| &cell.who)
            .chain(folded.iter().map(|folded| &folded.who));
        let (mut ids, mut groups) = (BTreeSet::new(), BTreeSet::new());
        for who in whos {
            match who {
                Who::Client(id) | Who::Job(id) => ids.insert(id),
                Who::Group(group) => groups.insert(group),
                Who::Untagged | Who::Folded => continue,
            };
        }
        let (ids, groups) = (
            Vec::from_iter(ids.into_iter().cloned()),
            Vec::from_iter(groups),
        );
        let code = |who: &Who| match who {
            Who::Client(id) | Who::Job(id) => ids.partition_point(|other| other < id) as i32,
            Who::Group(group) => FIRST_GROUP - groups.partition_point(|it| *it < group) as i32,
            Who::Untagged => UNTAGGED,
            Who::Folded => FOLDED,
        };
        Self {
            deltas: Deltas {
                target: column(deltas, |entry| entry.delta.target.name().into()),
                server: column(deltas, |entry| entry.delta.server.clone()),
                span_s: column(deltas, |entry| entry.delta.span_s),
                fresh: column(deltas, |entry| entry.fresh),
                locks_known: column(deltas, |entry| entry.delta.locks_known),
                cells: column(deltas, |entry| entry.delta.cells.len()),
            },
            cells: Cells {
                who: column(&cells, |cell| code(&cell.who)),
                extra_span_s: column(&cells, |cell| {
                    Some(cell.extra_span_s).filter(|&extra| extra != 0.0)
                }),
                counts: Amounts::of(cells.iter().map(|cell| {
                    let ops = cell
                        .ops
                        .iter()
                        .map(|op| (op.op, [op.count, op.timed, op.micros].map(Some)));
                    ([cell.read_bytes, cell.write_bytes].map(Some), ops)
                })),
                sizes: Sizes::of(&cells),
            },
            folded: Loads::of(folded, column(folded, |folded| code(&folded.who)), span_s),
            groups: Groups::of(&groups),
            ids,
        }
    }

    pub fn check_limits(&self) -> Result<(), FrameError> {
        let rows = self.deltas.cells.len() + self.cells.who.len() + self.folded.who.len();
        limits::check(rows, MAX_ROWS, "rows in a table")?;
        limits::check(self.groups.len(), MAX_ROWS, "groups in a table")?;
        let mut counts = 0;
        for amounts in [&self.cells.counts, &self.folded.counts] {
            limits::check(amounts.ops.len(), MAX_OPS, "operations")?;
            counts += amounts
                .ops
                .values()
                .flat_map(|op| &op.count)
                .flatten()
                .count();
        }
        limits::check(counts, MAX_OP_COUNTS, "counts of operations in a table")?;
        let longest = self
            .ids
            .iter()
            .chain(self.groups.texts())
            .map(|id| id.len())
            .max();
        limits::check(longest.unwrap_or(0), MAX_ID_BYTES, "bytes in an id")
    }

    pub fn into_traffic(
        mut self,
        named: fn(Arc<str>) -> Who,
        span_s: Option<f64>,
    ) -> Option<Traffic> {
        self.restore_sums();
        let groups = self.groups.to_model()?;
        let who = |code: i32| match code {
            UNTAGGED => Some(Who::Untagged),
            FOLDED => Some(Who::Folded),
            ..=FIRST_GROUP => Some(Who::Group(
                groups.get(code.abs_diff(FIRST_GROUP) as usize)?.clone(),
            )),
            place => Some(named(self.ids.get(usize::try_from(place).ok()?)?.clone())),
        };
        let ops = self.cells.counts.sorted_ops();
        let cells = self.cells.who.iter().enumerate().map(|(at, &code)| {
            let [read_bytes, write_bytes] = self.cells.counts.bytes(at)?;
            let ops = ops.iter().filter_map(|&(op, columns)| {
                let [count, timed, micros] = columns.get(at);
                Some(OpCount {
                    op,
                    count: count?,
                    timed: timed.unwrap_or(0),
                    micros: micros.unwrap_or(0),
                })
            });
            Some(Cell {
                read_bytes: read_bytes?,
                write_bytes: write_bytes?,
                ops: ops.collect(),
                extra_span_s: self
                    .cells
                    .extra_span_s
                    .get(at)?
                    .filter(|it| it.is_finite())
                    .unwrap_or(0.0),
                ..Cell::new(who(code)?)
            })
        });
        let mut cells: Vec<Cell> = cells.collect::<Option<_>>()?;
        self.cells.sizes.add_to(&mut cells)?;
        let mut cells = cells.into_iter();
        let columns = &self.deltas;
        let deltas = columns.cells.iter().enumerate().map(|(at, &count)| {
            let delta = TargetDelta {
                target: Target::new(columns.target.get(at)?.clone()),
                server: columns.server.get(at)?.clone(),
                span_s: positive(*columns.span_s.get(at)?),
                locks_known: *columns.locks_known.get(at)?,
                cells: (0..count).map(|_| cells.next()).collect::<Option<_>>()?,
            };
            Some(FrameDelta {
                delta: Arc::new(delta),
                fresh: *columns.fresh.get(at)?,
            })
        });
        Some(Traffic {
            deltas: deltas.collect::<Option<_>>()?,
            folded: self.folded.to_folded(who, span_s)?,
        })
    }
}

fn plain_rate(delta: u64, span_s: Option<f64>) -> f64 {
    delta.max(1) as f64 / span_s.unwrap_or(1.0)
}

impl Loads {
    fn of(all: &[Folded], who: Vec<i32>, span_s: Option<f64>) -> Self {
        let skew_of = |amount: Amount| {
            let factor = amount.rate / plain_rate(amount.delta, span_s);
            (factor > 0.0).then(|| (factor.ln() * MILLION).round() as i64)
        };
        let skew = column(all, |folded| skew_of(folded.load.requests()).unwrap_or(0));
        fn row<T>(
            load: &Load,
            figure: impl Fn(Amount) -> Option<T> + Copy,
        ) -> ([Option<T>; 2], impl Iterator<Item = (Op, Triple<T>)>) {
            let ops = load
                .ops
                .iter()
                .map(move |op| (op.op, [op.count, op.timed, op.micros].map(figure)));
            ([load.read_bytes, load.write_bytes].map(figure), ops)
        }
        Self {
            who,
            fs: column(all, |folded| folded.fs.clone()),
            mdt: column(all, |folded| folded.kind == Kind::Mdt),
            held: column(all, |folded| folded.is_stale),
            has_no_span: column(all, |folded| folded.load.has_no_span),
            counts: Amounts::of(
                all.iter()
                    .map(|folded| row(&folded.load, |amount| Some(amount.delta))),
            ),
            skews: Amounts::of(all.iter().zip(&skew).map(|(folded, &base)| {
                row(&folded.load, move |amount| {
                    Some(skew_of(amount)?.saturating_sub(base))
                })
            })),
            skew,
        }
    }

    fn to_folded(
        &self,
        who: impl Fn(i32) -> Option<Who>,
        span_s: Option<f64>,
    ) -> Option<Vec<Folded>> {
        let ops = self
            .counts
            .ops
            .iter()
            .map(|(name, counts)| Some((super::op(name), counts, self.skews.ops.get(name)?)));
        let mut ops: Vec<_> = ops.collect::<Option<_>>()?;
        ops.sort_by_key(|(op, ..)| *op);
        let folded = |(at, &code): (usize, &i32)| {
            let base = *self.skew.get(at)?;
            let base_factor = (base as f64 / MILLION).exp();
            let amount = |delta: Option<u64>, skew: Option<i64>| {
                let delta = delta.unwrap_or(0);
                let factor = match skew {
                    None => 0.0,
                    Some(0) => base_factor,
                    Some(skew) => (base.saturating_add(skew) as f64 / MILLION).exp(),
                };
                Amount {
                    delta,
                    rate: plain_rate(delta, span_s) * factor,
                }
            };
            let ops = ops.iter().filter_map(|&(op, counts, skews)| {
                let (counts, skews) = (counts.get(at), skews.get(at));
                counts[0]?;
                let [count, timed, micros] =
                    [0, 1, 2].map(|part| amount(counts[part], skews[part]));
                Some(OpLoad {
                    op,
                    count,
                    timed,
                    micros,
                })
            });
            let (bytes, skews) = (self.counts.bytes(at)?, self.skews.bytes(at)?);
            Some(Folded {
                who: who(code)?,
                fs: self.fs.get(at)?.clone(),
                kind: if *self.mdt.get(at)? {
                    Kind::Mdt
                } else {
                    Kind::Ost
                },
                is_stale: *self.held.get(at)?,
                load: Load {
                    read_bytes: amount(bytes[0], skews[0]),
                    write_bytes: amount(bytes[1], skews[1]),
                    ops: ops.collect(),
                    has_no_span: *self.has_no_span.get(at)?,
                },
            })
        };
        self.who.iter().enumerate().map(folded).collect()
    }
}

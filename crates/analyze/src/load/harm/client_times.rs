//! Compares the clients of each OST with each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::Cell;
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};

use super::times::Timed;
use crate::load::frame_load::{FrameLoad, TargetLoad};
use crate::load::measures::REQUEST_COST_BYTES;

/// A client is an outlier on a target where its requests take this many times as long.
const OUTLIER_FACTOR: f64 = 2.5;
const MIN_EXCESS_US: f64 = 3000.0;

/// Other clients may be served from the cache. Without `brw_stats`, a miss is allowed this long.
const DISK_ALLOWANCE_US: f64 = 4000.0;

/// One client's reads or writes on the OSTs where others can be compared with it.
#[derive(Debug, Clone, Default)]
pub(super) struct Transfers {
    pub timed: Timed,
    /// The time that the other clients would have taken for the same requests.
    pub expected_micros: f64,
    /// The same without the allowance for the disk, which gives the least speed of their links.
    pub others_micros: f64,
    /// The requests to targets on which it is an outlier.
    pub slow_count: f64,
    pub slow_targets: BTreeSet<Target>,
    pub span_s: f64,
}

/// A client's reads, and its writes.
pub(super) type ClientTimes = [Transfers; 2];

impl Transfers {
    /// Adds another period.
    pub fn add(&mut self, other: &Self) {
        self.timed.add(other.timed);
        self.expected_micros += other.expected_micros;
        self.others_micros += other.others_micros;
        self.slow_count += other.slow_count;
        (self.slow_targets).extend(other.slow_targets.iter().cloned());
        self.span_s += other.span_s;
    }
}

/// The times of each client that is an outlier on some OST.
pub(super) type Outliers = BTreeMap<Arc<str>, ClientTimes>;

/// The positions of the outliers among each target's cells.
type OutlierCells<'a> = BTreeMap<&'a Target, BTreeSet<usize>>;

/// What a typical client takes for one operation on one target.
struct Typical {
    timed: Timed,
    disk_us: f64,
}

impl Typical {
    fn of(ost: &TargetLoad, op: Op, load: &FrameLoad) -> Option<Self> {
        let cells = ost.entry.delta.cells.iter();
        let mut all = Vec::from_iter(cells.filter_map(|cell| transfers(cell, op, load)));
        let middle = all.len().checked_sub(2)?.div_ceil(2);
        let cost = |it: &Timed| it.micros / (it.bytes + it.count * REQUEST_COST_BYTES);
        all.select_nth_unstable_by(middle, |a, b| cost(a).total_cmp(&cost(b)));
        let disk = (load.frame.status_of(ost.target)).and_then(|it| it.disk_times());
        let disk_us = match op {
            // A server's time for a write stops before the disk.
            Op::WRITE if !load.is_from_clients() => 0.0,
            _ => (disk.and_then(|it| it.of(op).mean_us())).unwrap_or(DISK_ALLOWANCE_US),
        };
        Some(Self {
            timed: all[middle],
            disk_us,
        })
    }

    /// The time that each of `own` would take a typical client, without and with the disk.
    fn expected_us(&self, own: Timed) -> [f64; 2] {
        let others_us = own.expected_us(self.timed).most_us;
        let size_factor = others_us / self.timed.mean_us().max(1.0);
        [
            others_us,
            others_us.max(self.disk_us * size_factor.max(1.0)),
        ]
    }

    fn is_outlier(&self, own: Timed) -> bool {
        let [_, expected_us] = self.expected_us(own);
        own.mean_us() >= (OUTLIER_FACTOR * expected_us).max(expected_us + MIN_EXCESS_US)
    }
}

fn transfers(cell: &Cell, op: Op, load: &FrameLoad) -> Option<Timed> {
    let counted = cell.ops.iter().find(|it| it.op == op && it.timed > 0)?;
    load.user_client(cell)?;
    let bytes = match op {
        Op::READ => cell.read_bytes,
        _ => cell.write_bytes,
    };
    Some(Timed {
        count: counted.timed as f64,
        micros: counted.micros as f64,
        bytes: bytes as f64,
    })
}

/// The times of each client that is an outlier on some OST, and the cells in which it is one.
pub(super) fn compare<'a>(load: &FrameLoad<'a>) -> (Outliers, OutlierCells<'a>) {
    let (mut clients, mut outliers) = (BTreeMap::<_, ClientTimes>::new(), OutlierCells::new());
    let mut compared = Vec::new();
    for ost in load.of_kind(Kind::Ost) {
        for (side, op) in [Op::READ, Op::WRITE].into_iter().enumerate() {
            let Some(typical) = Typical::of(ost, op, load) else {
                continue;
            };
            for cell in &ost.entry.delta.cells {
                if transfers(cell, op, load).is_some_and(|own| typical.is_outlier(own)) {
                    clients.extend(
                        load.user_client(cell)
                            .map(|it| (it.clone(), [(); 2].map(|()| Transfers::default()))),
                    );
                }
            }
            compared.push((ost, side, op, typical));
        }
    }
    if clients.is_empty() {
        return (clients, outliers);
    }
    for (ost, side, op, typical) in compared {
        for (position, (cell, span_s)) in ost.cells().enumerate() {
            let client = load.user_client(cell).and_then(|it| clients.get_mut(it));
            let Some((times, own)) = client.zip(transfers(cell, op, load)) else {
                continue;
            };
            let (sum, [others_us, expected_us]) = (&mut times[side], typical.expected_us(own));
            sum.timed.add(own);
            sum.others_micros += own.count * others_us;
            sum.expected_micros += own.count * expected_us;
            sum.span_s = span_s;
            if typical.is_outlier(own) {
                sum.slow_count += own.count;
                sum.slow_targets.insert(ost.target.clone());
                outliers.entry(ost.target).or_default().insert(position);
            }
        }
    }
    // A client that is slow beside others is also slow on the targets that only it uses.
    for ost in load.of_kind(Kind::Ost) {
        let is_slow = |it: &Transfers| it.slow_count > it.timed.count / 2.0;
        for (position, (cell, _)) in ost.cells().enumerate() {
            let times = load.user_client(cell).and_then(|it| clients.get(it));
            if times.is_some_and(|times| times.iter().any(is_slow)) {
                outliers.entry(ost.target).or_default().insert(position);
            }
        }
    }
    (clients, outliers)
}

//! One culprit keeps the OSTs busy with very small requests.

use lltop_model::delta::Cell;
use lltop_model::load::Load;
use lltop_model::observation::{
    Culprit, IoDirection, LoadAdvice, LoadEvidence, Observation, ObservationKind, Rule,
};
use lltop_model::op::Op;
use lltop_model::target::Kind;

use super::blame::blame;
use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, Scope, TargetLoad, bytes_of, io_requests};

/// A sixteenth of the smallest usual request: below it, seeks and overhead outweigh the transfer.
const SMALL_BYTES: f64 = 65_536.0;

/// Log files and checkpoints' tails stay far below this.
const MIN_REQUESTS_PER_S: f64 = 500.0;

/// Of all reads and writes, large ones included.
const MIN_SHARE: f64 = 0.25;

/// Finds a culprit that makes very many small reads or writes.
pub(super) struct SmallIo;

impl Rule<Window<'_>, Checked> for SmallIo {
    fn kind(&self) -> ObservationKind {
        ObservationKind::SmallIo
    }

    fn check(&self, window: &Window) -> Checked {
        let scene = &window.scene;
        scene.file_systems.first().ok_or(LackedData)?;
        let found = scene
            .file_systems
            .iter()
            .filter_map(|fs| small_io(scene, fs));
        window.unless_jobs_are_outdated(Kind::Ost, found.collect())
    }
}

/// Reading and writing are judged apart, so that large reads don't hide small writes.
fn small_operations(load: &Load) -> impl Iterator<Item = Op> {
    let is_small = |op: &Op| bytes_of(load, *op) < SMALL_BYTES * load.count(*op).rate;
    [Op::READ, Op::WRITE].into_iter().filter(is_small)
}

fn small_requests(load: &Load) -> f64 {
    small_operations(load).map(|op| load.count(op).rate).sum()
}

/// A generous count of small requests a second, to tell whether grouping is worth its cost.
fn upper_bound(ost: &TargetLoad) -> f64 {
    let hidden = |count: u64, bytes: u64| {
        let mostly_small = (bytes as f64) < 8.0 * SMALL_BYTES * count as f64;
        if mostly_small { count as f64 } else { 0.0 }
    };
    let of_cell = |(cell, span_s): (&Cell, f64)| {
        (hidden(cell.count(Op::READ), cell.read_bytes)
            + hidden(cell.count(Op::WRITE), cell.write_bytes))
            / span_s
    };
    ost.cells().map(of_cell).sum()
}

fn small_io(scene: &Scene, scope: &Scope) -> Option<Observation> {
    let osts = scene.within(scope);
    let all: f64 = osts.iter().map(|ost| io_requests(&ost.load)).sum();
    let minimum = MIN_REQUESTS_PER_S.max(MIN_SHARE * all);
    if all < minimum || osts.iter().map(|ost| upper_bound(ost)).sum::<f64>() < minimum {
        return None;
    }
    let blame = blame(scene, scope, small_requests).filter(|blame| blame.amount >= minimum)?;
    let operations: Vec<Op> = small_operations(&blame.load).collect();
    let bytes: f64 = operations.iter().map(|&op| bytes_of(&blame.load, op)).sum();
    let finding = SmallIo.finding(LoadEvidence::SmallRequests {
        fs: scope.fs.into(),
        direction: match operations[..] {
            [Op::READ] => IoDirection::Read,
            [Op::WRITE] => IoDirection::Write,
            _ => IoDirection::Both,
        },
        requests_per_s: blame.amount,
        mean_bytes: bytes / blame.amount,
    });
    let culprit = Culprit {
        share: Some(blame.amount / all.max(blame.total)),
        ..blame.culprit()
    };
    Some(
        finding
            .at(blame.places(scene, scope, small_requests))
            .caused_by([culprit])
            .with_details(stale_if(
                blame.is_stale || osts.iter().any(|ost| ost.is_stale()),
            ))
            .with_advice([LoadAdvice::ContactOwner, LoadAdvice::UseLargerRequests]),
    )
}

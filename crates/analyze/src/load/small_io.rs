//! One culprit keeps the OSTs busy with requests that move next to nothing.

use lltop_model::load::Load;
use lltop_model::op::Op;
use lltop_model::slice::Cell;
use lltop_model::units;

use super::blame::blame;
use super::scene::{Scene, Scope, TargetLoad, bytes_of, io_requests};
use super::{Draft, Verdict, advice, words};

/// A sixteenth of the smallest usual request: below it, seeks and overhead outweigh the transfer.
const SMALL_BYTES: f64 = 65_536.0;

/// Log files and checkpoints' tails stay far below this.
const LEAST_REQUESTS_PER_S: f64 = 500.0;

/// Of all reads and writes, large ones included.
const LEAST_SHARE: f64 = 0.25;

pub(super) fn check(scene: &Scene) -> Verdict {
    let found = scene
        .file_systems
        .iter()
        .filter_map(|scope| small_io(scene, scope));
    (!scene.file_systems.is_empty()).then(|| found.collect())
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
fn at_most(ost: &TargetLoad) -> f64 {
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

fn small_io(scene: &Scene, scope: &Scope) -> Option<Draft> {
    let (osts, names) = (scene.within(scope), &scene.frame.names);
    let all: f64 = osts.iter().map(|ost| io_requests(&ost.load)).sum();
    let least = LEAST_REQUESTS_PER_S.max(LEAST_SHARE * all);
    if all < least || osts.iter().map(|ost| at_most(ost)).sum::<f64>() < least {
        return None;
    }
    let blame = blame(scene, scope, small_requests).filter(|blame| blame.amount >= least)?;
    let operations: Vec<Op> = small_operations(&blame.load).collect();
    let bytes: f64 = operations.iter().map(|&op| bytes_of(&blame.load, op)).sum();
    let plurals: Vec<String> = operations
        .iter()
        .map(|op| format!("{}s", op.name()))
        .collect();
    let share = blame.amount / all.max(blame.total);
    let message = format!(
        "{} makes {} {} a second of only {} each, {} of all reads and writes on {}",
        words::culprit(&blame, names),
        units::rate(blame.amount),
        words::list(&plurals),
        units::bytes(bytes / blame.amount),
        units::percent(share),
        scope.fs,
    );
    let advice = format!(
        "{} Ask them for requests of 1 MiB or more, without O_DIRECT or a sync after each.",
        advice::contact_owner(&blame.who, names)
    );
    Some(Draft {
        places: blame.places(scene, scope, small_requests),
        share: Some(share),
        message,
        advice,
        held: blame.held || osts.iter().any(|ost| ost.is_held()),
        who: blame.who,
    })
}

//! A few senders make very many small reads or writes.

use lltop_model::delta::Cell;
use lltop_model::load::Load;
use lltop_model::observation::{
    IoDirection, LoadAdvice, LoadEvidence, Observation, ObservationKind, Rule,
};
use lltop_model::op::Op;

use crate::load::blame::Blame;
use crate::load::frame_load::{FrameLoad, Scope, TargetLoad};
use crate::load::measures::{SMALL_BYTES, bytes_of, io_requests};
use crate::load::rule::{Checked, RuleInput, stale_if};

/// Log files and the ends of checkpoints stay below this.
const MIN_REQUESTS_PER_S: f64 = 200.0;

/// Of all reads and writes, large ones included.
const MIN_SHARE: f64 = 0.25;

pub(in crate::load) struct SmallRequests;

impl Rule<RuleInput<'_>, Checked> for SmallRequests {
    fn kind(&self) -> ObservationKind {
        ObservationKind::SmallIo
    }

    fn check(&self, RuleInput { load, .. }: &RuleInput) -> Checked {
        let file_systems = load.file_systems.iter();
        Ok(file_systems.filter_map(|fs| remark(load, fs)).collect())
    }
}

/// Reads and writes are evaluated separately, so that large reads do not hide small writes.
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

fn remark(load: &FrameLoad, scope: &Scope) -> Option<Observation> {
    let osts = load.within(scope);
    let all: f64 = osts.iter().map(|ost| io_requests(&ost.load)).sum();
    let minimum = MIN_REQUESTS_PER_S.max(MIN_SHARE * all);
    if all < minimum || osts.iter().map(|ost| upper_bound(ost)).sum::<f64>() < minimum {
        return None;
    }
    let mut blame = Blame::of(load, scope, small_requests).at_least(minimum)?;
    blame.total = blame.total.max(all);
    let own = blame.load();
    let operations: Vec<Op> = small_operations(&own).collect();
    let bytes: f64 = operations.iter().map(|&op| bytes_of(&own, op)).sum();
    let remark = SmallRequests.remark(LoadEvidence::SmallRequests {
        fs: scope.fs().into(),
        direction: match operations[..] {
            [Op::READ] => IoDirection::Read,
            [Op::WRITE] => IoDirection::Write,
            _ => IoDirection::Both,
        },
        requests_per_s: blame.amount(),
        mean_bytes: bytes / blame.amount(),
    });
    let is_stale = blame.is_stale() || osts.iter().any(|ost| ost.is_stale());
    Some(
        remark
            .at(blame.places(load, scope, small_requests))
            .caused_by(blame.named())
            .with_details(stale_if(is_stale))
            .with_advice([LoadAdvice::UseLargerRequests]),
    )
}

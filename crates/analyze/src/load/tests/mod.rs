//! Edge cases that the simulator's scenarios do not reach, on constructed frames of one second.

mod advice;
mod attribution;
mod failures;
mod filling;
mod harm;
mod locks;

use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::observation::{Culprit, Observation, ObservationKind, RuleResults};
use lltop_model::op::Op;
use lltop_model::series::{Samples, Series, SeriesSet};
use lltop_model::status::{HostStatus, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;
use lltop_output::wording::Wording;

use super::Analyzer;

const MIB: u64 = 1 << 20;

fn client(number: u32) -> Who {
    Who::Client(format!("192.0.2.{number}@tcp").into())
}

fn job(id: &str) -> Who {
    Who::Job(id.into())
}

fn cell(who: Who, ops: &[(Op, u64)]) -> Cell {
    let ops = ops
        .iter()
        .map(|&(op, count)| OpCount::untimed(op, count))
        .collect();
    Cell {
        ops,
        ..Cell::new(who)
    }
}

fn stats(who: Who, count: u64) -> Cell {
    cell(who, &[(Op::GETATTR, count)])
}

fn writes(who: Who, count: u64, bytes: u64, micros: u64) -> Cell {
    let ops = vec![OpCount {
        op: Op::WRITE,
        count,
        timed: count,
        micros: count * micros,
    }];
    Cell {
        ops,
        write_bytes: count * bytes,
        ..Cell::new(who)
    }
}

fn delta(target: &str, cells: Vec<Cell>) -> FrameDelta {
    let target = Target::new(format!("fs-{target}"));
    let delta = TargetDelta {
        target,
        server: "s1".into(),
        span_s: Some(1.0),
        locks_known: true,
        cells,
    };
    FrameDelta {
        delta: Arc::new(delta),
        fresh: true,
    }
}

fn frame(deltas: impl IntoIterator<Item = FrameDelta>) -> Frame {
    let mut frame = Frame {
        span_s: Some(1.0),
        ..Frame::default()
    };
    frame.clients.deltas.extend(deltas);
    frame
}

fn mdt(clients: Vec<Cell>, jobs: Vec<Cell>) -> Frame {
    let mut frame = frame([delta("MDT0000", clients)]);
    if !jobs.is_empty() {
        frame.job_stats = JobStats::On;
        frame.jobs.deltas.push(delta("MDT0000", jobs));
    }
    frame
}

/// Four OSTs, each with one writer's (count, bytes, microseconds).
fn osts(first: (u64, u64, u64), others: (u64, u64, u64)) -> Frame {
    let mut targets = Vec::new();
    let mut frame = frame((0..4).map(|index| {
        let (count, bytes, micros) = if index == 0 { first } else { others };
        let entry = delta(
            &format!("OST000{index}"),
            vec![writes(client(index), count, bytes, 500)],
        );
        targets.push(TargetStatus {
            series: SeriesSet::default()
                .with(Series::DiskWriteTime, Samples::new(count, count * micros)),
            ..TargetStatus::new(entry.delta.target.clone(), "s1".into())
        });
        entry
    }));
    frame.targets = targets;
    frame.hosts.push(HostStatus::new("s1".into(), State::Ok));
    frame
}

fn evaluate(frame: &Frame) -> RuleResults {
    Analyzer::default().evaluate(frame)
}

/// The client, job and user that a finding blames.
fn who(finding: &Observation) -> [Option<&str>; 3] {
    finding.culprit().map(Culprit::ids).unwrap_or_default()
}

fn message(finding: &Observation) -> String {
    Wording::new(&Names::default()).message(finding)
}

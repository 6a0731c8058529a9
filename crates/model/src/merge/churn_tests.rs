//! Tests of merging many short jobs, and findings that change. In tests, the limits are 40 cells
//! and 400 ids.

use std::sync::Arc;

use jiff::Timestamp;

use super::*;
use crate::delta::{Cell, OpCount, TargetDelta, Who};
use crate::entity::Entity;
use crate::frame::{Frame, JobStats};
use crate::names::{Job, Names};
use crate::observation::Observation;
use crate::observation::{Culprit, ObservationKind, RecordedEvidence, Severity};
use crate::op::Op;
use crate::query::{self, Key, Query};
use crate::series::{Samples, Series, SeriesSet};
use crate::status::Service;
use crate::status::{HostStatus, State, TargetStatus};
use crate::target::Target;
use crate::traffic::FrameDelta;

const OST: &str = "fs-OST0000";

fn writes(id: &str, count: u64) -> Cell {
    Cell {
        ops: vec![OpCount::untimed(Op::WRITE, count)],
        ..Cell::new(Who::Job(id.into()))
    }
}

fn frame(number: u64, cells: impl IntoIterator<Item = Cell>) -> Frame {
    let mut frame = Frame {
        time: Timestamp::from_second(10 * number as i64).ok(),
        span_s: Some(10.0),
        job_stats: JobStats::On,
        ..Frame::default()
    };
    let delta = TargetDelta {
        target: Target::new(OST),
        server: "oss1".into(),
        span_s: Some(10.0),
        locks_known: false,
        cells: cells.into_iter().collect(),
    };
    frame.jobs.deltas.push(FrameDelta {
        delta: Arc::new(delta),
        fresh: true,
    });
    frame
}

fn scheduled(jobs: impl IntoIterator<Item = u64>, uid: &str, account: &str) -> Arc<Names> {
    let job = Arc::new(Job {
        uid: Some(uid.into()),
        account: Some(account.into()),
        ..Job::default()
    });
    let jobs = jobs
        .into_iter()
        .map(|id| (id.to_string().into(), job.clone()));
    Arc::new(Names {
        jobid_formats: vec!["%j:%u:%e".parse().unwrap()],
        jobs: jobs.collect(),
        ..Names::default()
    })
}

fn merge(frames: impl IntoIterator<Item = Frame>) -> Frame {
    let mut merger = Merger::default();
    frames.into_iter().for_each(|frame| merger.add(&frame));
    merger.finish()
}

/// Each row of a view that is not partial, as `key requests/s`.
fn rates(frame: &Frame, by: &[Key]) -> Vec<String> {
    let view = query::run(frame, &Query::by(by));
    assert!(!view.partial, "{by:?}");
    let line =
        |row: &query::Row| format!("{} {:.3}", view.key_text(row, 0), row.load.requests().rate);
    view.rows.iter().map(line).collect()
}

#[test]
fn totals_by_user_account_and_program_are_exact_at_any_churn() {
    // Each frame has 100 new jobs of 6 writes, and one long job of 400.
    let merged = merge((0..100).map(|number| {
        let jobs = 100 + number * 100..200 + number * 100;
        let short = jobs
            .clone()
            .map(|job| writes(&format!("{job}:1000:blast"), 6));
        Frame {
            names: scheduled(jobs, "1000", "bio"),
            ..frame(number, short.chain([writes("7:1001:wrf", 400)]))
        }
    }));
    assert_eq!(rates(&merged, &[Key::User]), ["1000 60.000", "1001 40.000"]);
    assert_eq!(
        rates(&merged, &[Key::Program]),
        ["blast 60.000", "wrf 40.000"]
    );
    assert_eq!(
        rates(&merged, &[Key::Account]),
        ["bio 60.000", "(unknown) 40.000"]
    );
    assert_eq!(
        rates(&merged, &[Key::User, Key::Target]),
        ["1000 60.000", "1001 40.000"]
    );
    assert!(query::run(&merged, &Query::by([Key::Job])).partial);
    assert!(merged.jobs.cell_count() + merged.jobs.folded.len() < 600);
    assert!(merged.names.jobs.len() < 800);
}

#[test]
fn a_long_history_keeps_every_total_and_the_target_of_a_large_late_job() {
    // Each period has 20 new jobs with 1 to 20 writes. Job 7 comes in the last, with 900.
    let mut history = Merger::default();
    for period in 0..10 {
        let small = (1..=20)
            .map(|count| writes(&format!("{}:1000:blast", 100 * period + 100 + count), count));
        let late = (period == 9).then(|| writes("7:1001:wrf", 900));
        let mut merger = Merger::default();
        merger.add(&Frame {
            names: scheduled([], "1000", "bio"),
            ..frame(period, small.chain(late))
        });
        let mut rollup = merger.finish_rollup();
        rollup.frame = rollup.frame.reduced(8, 100).expect("too many cells");
        history.add_rollup(&rollup);
    }
    let merged = history.finish();
    let by_user = ["1000 21.000", "1001 9.000"];
    assert_eq!(rates(&merged, &[Key::User]), by_user);
    assert_eq!(rates(&merged, &[Key::User, Key::Target]), by_user);
    let by_job = query::run(&merged, &Query::by([Key::Job]));
    assert_eq!(by_job.rows.len(), 201);
    for row in &by_job.rows {
        let job: u64 = by_job.key_text(row, 0).parse().unwrap();
        let count = if job == 7 { 900 } else { job % 100 };
        assert_eq!(row.load.requests().delta, count);
    }
    let on_target = query::run(&merged, &Query::by([Key::Job, Key::Target]));
    let mut rows = on_target.rows.iter();
    assert!(rows.any(|it| on_target.key_text(it, 0) == "7" && it.load.requests().delta == 900));
}

#[test]
fn a_job_with_many_operations_is_listed_exactly_or_not_at_all() {
    // Job `j` runs for three frames, and makes `j + 1` requests of each of ten operations in each.
    let ops = [
        "open", "close", "mknod", "link", "unlink", "mkdir", "rmdir", "rename", "getattr",
        "setattr",
    ];
    let merged = merge((0..100).map(|number| {
        let cell = |job: u64| Cell {
            ops: ops
                .map(|op| OpCount::untimed(Op::named(op), job + 1))
                .into(),
            ..Cell::new(Who::Job(format!("{job}:1000:n1").into()))
        };
        frame(number, (5 * number..5 * number + 15).map(cell))
    }));
    let requests = |job: u64| {
        10 * (job + 1)
            * (0..100)
                .filter(|it| (5 * it..5 * it + 15).contains(&job))
                .count() as u64
    };
    let view = query::run(&merged, &Query::by([Key::Job]));
    assert!(view.partial && (100..300).contains(&view.rows.len()));
    for row in &view.rows {
        if let Ok(job) = view.key_text(row, 0).parse() {
            assert_eq!(row.load.requests().delta, requests(job), "{job}");
        }
    }
    let all = (0..510).map(requests).sum::<u64>() as f64;
    assert_eq!(
        rates(&merged, &[Key::User]),
        [format!("1000 {:.3}", all / 1000.0)]
    );
}

#[test]
fn a_job_number_that_is_used_again_counts_for_each_of_its_owners() {
    let owners = [(1, "1000", "sea", 30), (2, "1001", "sky", 10)];
    let merged = merge(owners.map(|(number, uid, account, count)| Frame {
        names: scheduled([7], uid, account),
        ..frame(number, [writes("7", count)])
    }));
    assert_eq!(rates(&merged, &[Key::User]), ["1000 1.500", "1001 0.500"]);
    assert_eq!(rates(&merged, &[Key::Account]), ["sea 1.500", "sky 0.500"]);
}

#[test]
fn a_stall_within_the_period_does_not_change_the_mean() {
    // Both write 10 times a second. Job 8 stops after the frame with the stall.
    let stalled = |id, extra_span_s: f32| Cell {
        extra_span_s,
        ..writes(id, (100.0 + 10.0 * extra_span_s) as u64)
    };
    let merged = merge([
        frame(1, [stalled("7", 8.0), stalled("8", 8.0)]),
        frame(2, [stalled("7", -8.0)]),
    ]);
    assert_eq!(rates(&merged, &[Key::Job]), ["7 10.000", "8 9.000"]);

    let too_short_to_time = Cell {
        extra_span_s: Cell::UNTIMED,
        ..stalled("7", -8.0)
    };
    let merged = merge([frame(1, [stalled("7", 8.0)]), frame(2, [too_short_to_time])]);
    assert_eq!(rates(&merged, &[Key::Job]), ["7 10.000"]);
}

#[test]
fn a_reduced_frame_keeps_its_totals_by_user() {
    let ids = (1..=300).map(|job| writes(&format!("{job}:{}:n1", 1000 + job % 2), job));
    let reduced = frame(1, ids).reduced(100, 20).unwrap();
    assert_eq!(reduced.jobs.cell_count(), 22);
    assert_eq!(
        rates(&reduced, &[Key::User]),
        ["1000 2265.000", "1001 2250.000"]
    );
}

#[test]
fn a_merged_finding_has_the_evidence_of_its_worst_frame() {
    use ObservationKind::*;
    // The second frame has the most load, the longest times and the lowest share.
    for (kind, place, has_share) in [
        (MetadataStorm, OST, true),
        (BandwidthHog, OST, true),
        (SmallIo, OST, true),
        (LockContention, OST, false),
        (HotTarget, OST, false),
        (SlowTarget, OST, false),
        (Queueing, "oss1", false),
    ] {
        let merged = merge(
            [(1, 1, 1.0), (2, 9, 0.8), (3, 2, 0.9)].map(|(number, size, share)| {
                let mut cell = writes("7", 1000 * size);
                cell.write_bytes = size << 30;
                (cell.ops[0].timed, cell.ops[0].micros) = (1000, 1_000_000 * size);
                let mut frame = frame(number, [cell]);
                frame.hosts.push(HostStatus {
                    services: vec![Service {
                        span_s: Some(10.0),
                        series: SeriesSet::default()
                            .with(Series::QueueWait, Samples::new(1000, 1_000_000 * size)),
                        ..Service::default()
                    }],
                    ..HostStatus::new("oss1".into(), State::Ok)
                });
                let culprit = has_share.then(|| Culprit {
                    job: Some("7".into()),
                    share: Some(share),
                    ..Culprit::default()
                });
                let finding = Observation::new(kind, Severity::Warning, marked(size));
                let finding = finding.at([Entity::target(place)]).caused_by(culprit);
                frame.results.findings.push(finding);
                frame
            }),
        );
        let findings = merged.results.findings;
        assert_eq!(findings[0].evidence, marked(9).into());
    }
}

#[test]
fn the_worst_frame_of_a_slow_target_has_the_longest_disk_time() {
    let frames = [(1, 100, 9), (2, 380, 8), (3, 200, 10)].map(|(number, disk_ms, handler_ms)| {
        let mut cell = writes("7", 1);
        (cell.ops[0].timed, cell.ops[0].micros) = (1, 1000 * handler_ms);
        let mut frame = frame(number, [cell]);
        frame.targets = vec![TargetStatus {
            series: SeriesSet::default()
                .with(Series::DiskWriteTime, Samples::new(1, 1000 * disk_ms)),
            ..TargetStatus::new(Target::new(OST), "oss1".into())
        }];
        let finding = Observation::new(
            ObservationKind::SlowTarget,
            Severity::Warning,
            marked(disk_ms),
        );
        frame
            .results
            .findings
            .push(finding.at([Entity::target(OST)]));
        frame
    });
    let findings = merge(frames).results.findings;
    assert_eq!(findings[0].evidence, marked(380).into());
}

/// Evidence that identifies the frame that a finding came from.
fn marked(number: u64) -> RecordedEvidence {
    RecordedEvidence::Text {
        message: number.to_string(),
    }
}

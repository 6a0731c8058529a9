use std::time::Duration;

use std::sync::Arc;

use jiff::Timestamp;

use super::*;
use crate::delta::{Cell, OpCount, TargetDelta, Who};
use crate::frame::Frame;
use crate::grouping::Grouping;
use crate::names::{Job, Names};
use crate::observation::{CollectionEvidence, Observation};
use crate::op::Op;
use crate::query::{self, Key, Query};
use crate::status::TargetStatus;
use crate::target::Target;
use crate::timeline::{History, Timeline};
use crate::traffic::FrameDelta;

/// Client `n` writes `n` times a second.
fn frame_delta(target: u8, server: &str, span_s: u64, clients: std::ops::Range<u64>) -> FrameDelta {
    let cells = clients.map(|n| Cell {
        ops: vec![OpCount::untimed(Op::WRITE, n * span_s)],
        ..Cell::new(Who::Client(format!("c{n}").into()))
    });
    let delta = TargetDelta {
        target: Target::new(format!("fs-OST000{target}")),
        server: server.into(),
        span_s: Some(span_s as f64),
        locks_known: true,
        cells: cells.collect(),
    };
    FrameDelta {
        delta: Arc::new(delta),
        fresh: true,
    }
}

fn frame(second: i64, deltas: Vec<FrameDelta>) -> Frame {
    let status = |entry: &FrameDelta| {
        TargetStatus::new(entry.delta.target.clone(), entry.delta.server.clone())
    };
    let mut frame = Frame {
        time: Timestamp::from_second(second).ok(),
        span_s: Some(10.0),
        targets: deltas.iter().map(status).collect(),
        ..Frame::default()
    };
    frame.clients.deltas = deltas;
    frame
}

fn merge(frames: impl IntoIterator<Item = Frame>) -> Frame {
    let mut merger = Merger::default();
    frames.into_iter().for_each(|frame| merger.add(&frame));
    merger.finish()
}

/// Each row as `key requests requests/s`.
fn rows(frame: &Frame, key: Key) -> Vec<String> {
    let view = query::run(frame, &Query::by([key]));
    assert!(!view.partial);
    let line = |row: &query::Row| {
        let requests = row.load.requests();
        format!(
            "{} {} {:.4}",
            view.key_text(row, 0),
            requests.delta,
            requests.rate
        )
    };
    view.rows.iter().map(line).collect()
}

#[test]
fn stale_deltas_add_nothing_and_a_failover_does_not_move_earlier_traffic() {
    let stale = FrameDelta {
        fresh: false,
        ..frame_delta(0, "oss1", 10, 4..5)
    };
    let merged = merge([
        frame(10, vec![frame_delta(0, "oss1", 10, 4..5)]),
        frame(20, vec![stale]),
        frame(30, vec![frame_delta(0, "oss2", 30, 4..5)]),
    ]);
    assert_eq!(rows(&merged, Key::Target), ["fs-OST0000 160 4.0000"]);
    assert_eq!(
        rows(&merged, Key::Server),
        ["oss2 120 3.0000", "oss1 40 1.0000"]
    );
    assert_eq!(merged.gaps, []);
}

#[test]
fn unrecorded_time_is_a_gap_and_does_not_lower_rates() {
    let merged =
        merge([10, 20, 3600].map(|second| frame(second, vec![frame_delta(0, "oss1", 10, 4..5)])));
    assert_eq!(rows(&merged, Key::Client), ["c4 120 4.0000"]);
    assert_eq!((merged.span_s, merged.gaps.len()), (Some(30.0), 1));
}

#[test]
fn thinning_and_folding_keep_totals_by_one_key() {
    let whole = |second| {
        frame(
            second,
            (0..3)
                .map(|ost| frame_delta(ost, "oss1", 10, 1..31))
                .collect(),
        )
    };
    let mut thin = whole(20);
    thin.clients = thin.clients.thinned(6, &mut Grouping::new(&thin.names));
    assert_eq!(thin.clients.cell_count(), 6 + 3);
    assert!(query::run(&thin, &Query::by([Key::Client, Key::Target])).partial);
    for (frame, frames) in [(thin.clone(), 1), (merge([whole(10), thin, whole(30)]), 3)] {
        let expected = (1..31)
            .rev()
            .map(|n| format!("c{n} {} {}.0000", n * 30 * frames, n * 3));
        let by_client = rows(&frame, Key::Client);
        for (row, expected) in by_client.iter().zip(expected) {
            assert_eq!(*row, expected);
        }
        assert_eq!(by_client.len(), 30);
        assert!(
            rows(&frame, Key::Target).contains(&format!("fs-OST0000 {} 465.0000", 4650 * frames))
        );
    }
}

#[test]
fn endless_new_ids_keep_the_total_in_bounded_memory() {
    let ids = |n: u64| n * 100 + 1..n * 100 + 101;
    let merged =
        merge((0..20).map(|n| frame(10 * n as i64, vec![frame_delta(0, "oss1", 10, ids(n))])));
    assert!(merged.clients.cell_count() + merged.clients.folded.len() <= 442);
    let total = query::run(&merged, &Query::by([Key::Client])).total;
    assert_eq!(total.load.requests().delta, 10 * 2000 * 2001 / 2);
    assert!(
        merged
            .notices
            .contains(&Observation::collection(CollectionEvidence::IdsSummed))
    );
}

#[test]
fn node_traffic_is_attributed_to_the_job_that_ran_at_the_time() {
    let merged = merge([(10, "7"), (20, "8"), (30, "8")].map(|(second, id)| {
        let job = Job {
            nodes: vec!["c4".into()],
            ..Job::default()
        };
        let names = Names {
            jobs: [(id.into(), Arc::new(job))].into(),
            ..Names::default()
        };
        Frame {
            names: Arc::new(names),
            ..frame(second, vec![frame_delta(0, "oss1", 10, 4..5)])
        }
    }));
    assert_eq!(rows(&merged, Key::Job), ["8 80 2.6667", "7 40 1.3333"]);
    assert!(!merged.names.has_running_jobs());
}

#[test]
fn windows_end_on_the_clock() {
    let mut history = History::default();
    for second in (50..=130).step_by(10) {
        history.push(Arc::new(frame(
            second,
            vec![frame_delta(0, "oss1", 10, 4..5)],
        )));
    }
    let mut merged = Merged::new(
        history,
        Width::Every(Duration::from_secs(60)),
        jiff::tz::TimeZone::UTC,
        false,
    );
    let spans = merged
        .positions()
        .map(|at| merged.load(at).unwrap().span_s.unwrap());
    assert_eq!(Vec::from_iter(spans), [20.0, 60.0, 10.0]);
    assert_eq!(merged.mark(1).unwrap().req_per_s, Some(4.0));
}

#[test]
fn findings_of_undated_frames_are_kept_with_their_frame_numbers() {
    use crate::observation::{Detail, ObservationKind, RecordedEvidence, Severity};

    let undated = |number| {
        let mut frame = frame(0, vec![frame_delta(0, "oss1", 10, 1..2)]);
        frame.time = None;
        let has_storm = matches!(number, 2 | 3 | 5 | 20);
        frame.results.findings.extend(has_storm.then(|| {
            Observation::new(
                ObservationKind::MetadataStorm,
                Severity::Warning,
                RecordedEvidence::Unknown,
            )
        }));
        frame
    };
    let findings = merge((1..=20).map(undated)).results.findings;
    assert_eq!(
        Vec::from_iter(findings.iter().map(|finding| &finding.details[..])),
        [
            [Detail::WorstFrame { first: 2, last: 5 }],
            [Detail::WorstFrame {
                first: 20,
                last: 20
            }]
        ]
    );
}

#[test]
fn a_late_read_of_jobs_matters_only_to_a_short_period() {
    let late = Frame {
        late_jobs: vec![Target::new("fs-OST0000")],
        ..frame(0, Vec::new())
    };
    assert_eq!(merge([late.clone()]).late_jobs, late.late_jobs);
    let timely = (1..10).map(|at| frame(10 * at, Vec::new()));
    assert_eq!(merge([late].into_iter().chain(timely)).late_jobs, []);
}

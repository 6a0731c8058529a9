//! What a frame of load keeps when it is too large to keep whole.

use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::Frame;
use lltop_model::op::Op;
use lltop_model::query::{self, Key, Query, Sort};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;
use lltop_store::{Subject, pack};

pub fn recorded(frame: &Frame, budget: usize) -> Frame {
    Frame::decode(Frame::VERSION, &frame.encode_within(budget).unwrap()).unwrap()
}

#[test]
fn jobs_of_another_period_stay_apart_in_a_replay() {
    let frame = Frame {
        late_jobs: vec![Target::new("fs-MDT0000")],
        ..Frame::default()
    };
    let read = Frame::decode(1, &frame.encode().unwrap()).unwrap();
    assert_eq!(read.late_jobs, frame.late_jobs);
}

#[test]
fn a_frame_past_the_budget_keeps_exact_deltas_and_rates_to_a_millionth() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut frame = Frame {
        span_s: Some(10.0),
        ..Frame::default()
    };
    for ost in 0..60 {
        let nids = (0..200).map(|n| format!("c{n}")).chain(["0@lo".to_owned()]);
        let cells = nids.map(|nid| Cell {
            write_bytes: random.u64(1..1 << 40),
            ops: vec![OpCount::untimed(Op::WRITE, random.u64(1..5000))],
            extra_span_s: if random.u8(..) == 0 { 10.0 } else { 0.0 },
            ..Cell::new(Who::Client(nid.into()))
        });
        let delta = TargetDelta {
            cells: cells.collect(),
            target: Target::new(format!("fs-OST{ost:04x}")),
            server: format!("oss{}", ost / 10).into(),
            span_s: Some(5.0 + 20.0 * random.f64()),
            locks_known: true,
        };
        frame.clients.deltas.push(FrameDelta {
            delta: Arc::new(delta),
            fresh: ost % 7 != 0,
        });
    }
    let read = recorded(&frame, 40_000);
    assert!(query::run(&read, &Query::by([Key::Client, Key::Target])).partial);
    for key in [Key::Client, Key::Target, Key::Server, Key::Op] {
        let query = Query {
            sort: Sort::Name,
            ..Query::by([key])
        };
        let (live, read) = (query::run(&frame, &query), query::run(&read, &query));
        assert_eq!((read.partial, read.rows.len()), (false, live.rows.len()));
        for (live, read) in live.rows.iter().zip(&read.rows) {
            for (live, read) in [
                (live.load.bytes(), read.load.bytes()),
                (live.load.requests(), read.load.requests()),
            ] {
                assert_eq!(live.delta, read.delta);
                assert!((read.rate / live.rate - 1.0).abs() < 1e-6);
            }
        }
    }
}

/// 2,500 clients on each of two OSTs, one of them held, with eight timed operations each.
fn crowded_frame() -> Frame {
    let mut random = fastrand::Rng::with_seed(2);
    let mut ops = [
        "read", "write", "punch", "sync", "getattr", "setattr", "statfs", "destroy",
    ]
    .map(Op::named);
    ops.sort();
    let mut frame = Frame {
        span_s: Some(10.0),
        ..Frame::default()
    };
    for ost in 0..2 {
        let cells = (0..2500).map(|n| Cell {
            write_bytes: random.u64(1..1 << 40),
            ops: Vec::from(ops.map(|op| {
                let count = random.u64(1..60);
                let timed = if n % 50 == 1 { 0 } else { count };
                let micros = if n % 50 == 2 {
                    0
                } else {
                    random.u64(1..1 << 24)
                };
                OpCount {
                    op,
                    count,
                    timed,
                    micros: micros * timed.min(1),
                }
            })),
            ..Cell::new(Who::Client(format!("c{}", n + 1000 * ost).into()))
        });
        let delta = TargetDelta {
            cells: cells.collect(),
            target: Target::new(format!("fs-OST{ost:04x}")),
            server: format!("oss{ost}").into(),
            span_s: Some(9.0 + 2.0 * random.f64()),
            locks_known: true,
        };
        frame.clients.deltas.push(FrameDelta {
            delta: Arc::new(delta),
            fresh: ost == 0,
        });
    }
    frame
}

#[test]
fn a_frame_whose_sums_pass_the_budget_is_not_rounded() {
    let frame = crowded_frame();
    let read = recorded(&frame, 40_000);
    let is_near = |live: f64, read: f64, share: f64| (read - live).abs() <= live * share;
    for key in [Key::Client, Key::Target, Key::Op] {
        let query = Query {
            sort: Sort::Name,
            ..Query::by([key])
        };
        let (live, read) = (query::run(&frame, &query), query::run(&read, &query));
        assert_eq!((read.partial, read.rows.len()), (false, live.rows.len()));
        for (live, read) in live.rows.iter().zip(&read.rows) {
            let (live, read) = (&live.load, &read.load);
            assert_eq!(live.bytes().delta, read.bytes().delta);
            assert!(is_near(live.bytes().rate, read.bytes().rate, 1e-6));
            assert_eq!(live.ops.len(), read.ops.len());
            for (live, read) in live.ops.iter().zip(&read.ops) {
                assert_eq!(live.count.delta, read.count.delta);
                assert_eq!(live.micros.delta, read.micros.delta);
                assert!(is_near(live.count.rate, read.count.rate, 1e-6));
                let (live, read) = (live.mean_us(), read.mean_us());
                assert_eq!(live.is_some(), read.is_some());
                let (live, read) = (live.unwrap_or(0.0), read.unwrap_or(0.0));
                assert!(is_near(live, read, 2e-6), "{live} became {read}");
            }
        }
    }
}

#[test]
fn format_1_reads_means_as_steps_of_a_logarithm() {
    let wire = serde_json::json!({"clients": {
        "ids": ["a", "b", "c"],
        "slices": {"target": ["fs-OST0000"], "server": ["oss"], "span_s": [10.0],
                   "fresh": [true], "locks_known": [true], "cells": [3]},
        "cells": {"who": [0, 1, 2], "extra_span_s": [null, null, null], "counts": {
            "read_bytes": [0, 0, 0], "write_bytes": [0, 0, 0],
            "ops": {"sync": {"count": [10, 1, 1000], "timed": [10, 1, 1000],
                             "micros": [null, 0], "mean_steps": [700, null, -600]}}}},
    }});
    let frame = Frame::decode(1, &pack(&wire).unwrap()).unwrap();
    let cells = frame.clients.deltas[0].delta.cells.iter();
    // 10 e^7 and 1000 e^1.
    assert_eq!(
        Vec::from_iter(cells.map(|cell| cell.ops[0].micros)),
        [10_966, 0, 2718]
    );
}

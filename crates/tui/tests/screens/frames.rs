//! A small file system whose figures can be worked out in the head, and ways to look at it.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::observation::{
    Observation, ObservationKind, RecordedAdvice, RecordedEvidence, Severity,
};
use lltop_model::op::Op;
use lltop_model::query::Query;
use lltop_model::series::{Samples, Series, SeriesSet};
use lltop_model::status::{HostStatus, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;
use lltop_tui::load::{LoadScreen, Options};
use lltop_tui::style::TerminalStyle;
use lltop_tui::{FrameSource, Sender, Shell};

pub type Load = Shell<Frame, LoadScreen>;

/// 2026-12-24 03:00:00 UTC.
pub const START_S: i64 = 1_798_081_200;
pub const FULL: TerminalStyle = TerminalStyle {
    color: true,
    unicode: true,
};

/// Ten seconds of one operation at a rate; writes are 1 MiB each.
pub fn cell(who: Who, op: Op, per_s: u64, each_us: u64) -> Cell {
    let count = per_s * 10;
    Cell {
        write_bytes: if op == Op::WRITE { count << 20 } else { 0 },
        ops: vec![OpCount {
            op,
            count,
            timed: count,
            micros: count * each_us,
        }],
        ..Cell::new(who)
    }
}

pub fn delta(target: &str, server: &str, cells: Vec<Cell>) -> FrameDelta {
    let locks_known = !cells.iter().any(|cell| matches!(cell.who, Who::Job(_)));
    let delta = TargetDelta {
        target: Target::new(target),
        server: server.into(),
        span_s: Some(10.0),
        locks_known,
        cells,
    };
    FrameDelta {
        delta: Arc::new(delta),
        fresh: true,
    }
}

/// Job 41 of alice on n1 makes `getattrs` a second and writes 10 MiB/s to OST0001 at 9 ms.
/// Job 42 of bob on n2 writes 100 MiB/s to OST0000 and 30 MiB/s to OST0001, at 1 ms.
pub fn frame(second: i64, getattrs: u64) -> Frame {
    let traffic = |alice: Who, bob: Who, enqueues| {
        let mut metadata = cell(alice.clone(), Op::GETATTR, getattrs, 50);
        metadata.add_op(OpCount::untimed(Op::ENQUEUE, enqueues));
        vec![
            delta("fs-MDT0000", "mds1", vec![metadata]),
            delta(
                "fs-OST0000",
                "oss1",
                vec![cell(bob.clone(), Op::WRITE, 100, 1000)],
            ),
            delta(
                "fs-OST0001",
                "oss1",
                vec![
                    cell(alice, Op::WRITE, 10, 9000),
                    cell(bob, Op::WRITE, 30, 1000),
                ],
            ),
        ]
    };
    let job = |uid: &str, user: &str, node: &str| {
        Arc::new(Job {
            uid: Some(uid.into()),
            user: Some(user.into()),
            nodes: vec![node.into()],
            ..Job::default()
        })
    };
    let names = Names {
        hosts: [
            ("192.0.2.1@tcp".into(), "n1".into()),
            ("192.0.2.2@tcp".into(), "n2".into()),
        ]
        .into(),
        users: [
            ("1000".into(), "alice".into()),
            ("1001".into(), "bob".into()),
        ]
        .into(),
        jobs: [
            ("41".into(), job("1000", "alice", "n1")),
            ("42".into(), job("1001", "bob", "n2")),
        ]
        .into(),
        ..Names::default()
    };
    let server = |name: &str| HostStatus {
        fetch_s: Some(0.25),
        ..HostStatus::new(name.into(), State::Ok)
    };
    let mut frame = Frame {
        time: Timestamp::from_second(START_S + second).ok(),
        span_s: Some(10.0),
        interval_s: Some(10.0),
        hosts: vec![server("mds1"), server("oss1")],
        job_stats: JobStats::On,
        names: Arc::new(names),
        ..Frame::default()
    };
    frame.clients.deltas = traffic(
        Who::Client("192.0.2.1@tcp".into()),
        Who::Client("192.0.2.2@tcp".into()),
        200,
    );
    frame.jobs.deltas = traffic(
        Who::Job("41:1000:n1".into()),
        Who::Job("42:1001:n2".into()),
        0,
    );
    let status = |entry: &FrameDelta| {
        TargetStatus::new(entry.delta.target.clone(), entry.delta.server.clone())
    };
    frame.targets = frame.clients.deltas.iter().map(status).collect();
    frame
}

pub fn finding(message: &str, advice: &str) -> Observation {
    let evidence = RecordedEvidence::Text {
        message: message.into(),
    };
    Observation::new(ObservationKind::MetadataStorm, Severity::Warning, evidence).with_advice([
        RecordedAdvice::Text {
            message: advice.into(),
        },
    ])
}

pub fn shell(source: FrameSource<Frame>, query: Query, look: TerminalStyle) -> Load {
    let options = Options {
        query,
        title: "fs".into(),
        ..Options::default()
    };
    Shell::detached(source, LoadScreen::new(options), look)
}

pub fn live(first: Frame) -> (Sender<Frame>, Load) {
    let (sender, source) = FrameSource::live();
    sender.frame(Arc::new(first));
    (sender, shell(source, Query::default(), FULL))
}

/// The screen at 80x24 after some keys, with each run of spaces made one.
pub fn after(shell: &mut Load, keys: &str) -> String {
    shell.type_keys(keys);
    squeezed(&shell.text(80, 24))
}

pub fn squeezed(text: &str) -> String {
    text.lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" ") + "\n")
        .collect()
}

#[track_caller]
pub fn assert_shows(screen: &str, parts: &[&str]) {
    for part in parts {
        assert!(screen.contains(part), "no {part:?} in:\n{screen}");
    }
}

/// Gives a target 1,000 KiB and 1,000 inodes, of which these percentages are used.
pub fn set_use(status: &mut TargetStatus, space: u64, inodes: u64) {
    status.series = SeriesSet::default()
        .with(Series::TotalKib, 1000_u64)
        .with(Series::FreeKib, 1000 - 10 * space)
        .with(Series::AvailableKib, 1000 - 10 * space)
        .with(Series::TotalInodes, 1000_u64)
        .with(Series::FreeInodes, 1000 - 10 * inodes);
}

/// A service in which each of `requests` waited `wait_us` for a thread.
pub fn queue(name: &str, requests: u64, wait_us: u64) -> Service {
    Service {
        name: name.into(),
        span_s: Some(10.0),
        series: SeriesSet::default().with(
            Series::QueueWait,
            Samples::new(requests, requests * wait_us),
        ),
    }
}

/// [`frame`], and a file system `big` whose idle OSTs are 40% full, except for the last at 96%.
pub fn large_site(second: i64, servers: usize, osts_each: usize) -> Frame {
    let mut frame = frame(second, 500);
    for server in 0..servers {
        let name: Arc<str> = format!("big-oss{server}").into();
        frame.hosts.push(HostStatus::new(name.clone(), State::Ok));
        for index in server * osts_each..(server + 1) * osts_each {
            let mut status =
                TargetStatus::new(Target::new(format!("big-OST{index:04x}")), name.clone());
            set_use(
                &mut status,
                if index + 1 == servers * osts_each {
                    96
                } else {
                    40
                },
                1,
            );
            frame.targets.push(status);
        }
    }
    frame.targets.sort_by(|a, b| a.target.cmp(&b.target));
    frame
}

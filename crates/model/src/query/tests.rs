use std::sync::Arc;

use super::*;
use crate::delta::{Cell, OpCount, TargetDelta, Who};
use crate::frame::JobStats;
use crate::load::{Load, Weight};
use crate::names::{Job, Names};
use crate::op::Op;
use crate::target::{Kind, Target};
use crate::traffic::{Folded, FrameDelta};

fn cell(who: Who, writes: u64, enqueues: u64) -> Cell {
    let mut cell = Cell::new(who);
    cell.write_bytes = writes * 1000;
    cell.add_op(OpCount::untimed(Op::WRITE, writes));
    if enqueues > 0 {
        cell.add_op(OpCount::untimed(Op::ENQUEUE, enqueues));
    }
    cell
}

fn client(nid: &str, writes: u64, enqueues: u64) -> Cell {
    cell(Who::Client(nid.into()), writes, enqueues)
}

fn job(id: &str, writes: u64) -> Cell {
    cell(Who::Job(id.into()), writes, 0)
}

fn frame_delta(index: u8, span_s: f64, cells: Vec<Cell>) -> FrameDelta {
    let target = Target::new(format!("fs-OST000{index}"));
    let delta = TargetDelta {
        target,
        server: format!("oss{index}").into(),
        span_s: Some(span_s),
        locks_known: true,
        cells,
    };
    FrameDelta {
        delta: Arc::new(delta),
        fresh: true,
    }
}

fn frame(clients: Vec<FrameDelta>) -> Frame {
    let mut frame = Frame {
        interval_s: Some(10.0),
        ..Frame::default()
    };
    frame.clients.deltas = clients;
    frame
}

/// Each row as `key requests/s locks/s note`.
fn rows(frame: &Frame, query: &Query) -> Vec<String> {
    let view = run(frame, query);
    let line = |row: &Row| {
        let key = Vec::from_iter((0..view.by.len()).map(|at| view.key_text(row, at))).join("/");
        let locks = row
            .locks()
            .map_or("?".to_owned(), |locks| locks.rate.to_string());
        format!("{key} {} {locks} {}", row.load.requests().rate, row.note())
            .trim_end()
            .to_owned()
    };
    view.rows.iter().map(line).collect()
}

#[test]
fn rates_use_their_own_spans_and_stale_deltas_add_no_increase() {
    let mut frame = frame(vec![
        frame_delta(0, 10.0, vec![client("a@tcp", 100, 0)]),
        frame_delta(1, 40.0, vec![client("a@tcp", 400, 0)]),
    ]);
    frame.clients.deltas[1].fresh = false;
    let view = run(&frame, &Query::by([Key::Client]));
    assert_eq!(
        (
            view.total.load.requests().rate,
            view.total.load.requests().delta
        ),
        (20.0, 100)
    );
    assert!(view.rows[0].is_stale);
}

#[test]
fn the_threshold_hides_rows_and_never_lowers_a_total() {
    let opens = |nid: &str, count| Cell {
        ops: vec![OpCount::untimed(Op::OPEN, count)],
        ..Cell::new(Who::Client(nid.into()))
    };
    let frame = frame(vec![frame_delta(
        0,
        10.0,
        vec![opens("a@tcp", 10), opens("b@tcp", 9), client("c@tcp", 1, 0)],
    )]);
    let view = run(
        &frame,
        &Query {
            threshold: 10,
            ..Query::by([Key::Client])
        },
    );
    assert_eq!(
        (
            view.rows.len(),
            view.hidden_rows,
            view.total.load.requests().delta
        ),
        (2, 1, 20)
    );
}

#[test]
fn loopback_is_a_row_per_server() {
    let frame = frame(vec![
        frame_delta(0, 10.0, vec![client("0@lo", 20, 0)]),
        frame_delta(1, 10.0, vec![client("0@lo", 10, 0)]),
    ]);
    assert_eq!(
        rows(&frame, &Query::by([Key::Client])),
        ["0@lo 2 0 oss0 itself", "0@lo 1 0 oss1 itself"]
    );
}

#[test]
fn one_target_without_lock_counts_makes_a_clients_locks_unknown() {
    let mut frame = frame(vec![
        frame_delta(0, 10.0, vec![client("a@tcp", 10, 30)]),
        frame_delta(1, 10.0, vec![]),
    ]);
    Arc::make_mut(&mut frame.clients.deltas[1].delta).locks_known = false;
    assert_eq!(rows(&frame, &Query::by([Key::Client])), ["a@tcp 1 ?"]);
    assert_eq!(
        rows(&frame, &Query::by([Key::Target])),
        ["fs-OST0000 1 3", "fs-OST0001 0 ?"]
    );
}

#[test]
fn filters_take_globs_names_and_operations() {
    let mut frame = frame(vec![frame_delta(
        0,
        10.0,
        vec![
            client("192.0.2.1@tcp", 10, 20),
            client("192.0.2.2@tcp", 30, 0),
        ],
    )]);
    Arc::make_mut(&mut frame.names)
        .hosts
        .insert("192.0.2.1@tcp".into(), "n[1].site".into());
    let by_client = |filter: &str| {
        rows(
            &frame,
            &Query::by([Key::Client]).filtered(filter.parse().unwrap()),
        )
    };
    assert_eq!(by_client("client=n[1]"), ["192.0.2.1@tcp 1 2"]);
    assert_eq!(by_client("client!=192.0.2.1"), ["192.0.2.2@tcp 3 0"]);
    assert_eq!(by_client("op=ldlm_*"), ["192.0.2.1@tcp 0 2"]);
    assert_eq!(by_client("target=*OST0001"), [""; 0]);
}

fn scheduled() -> Frame {
    let mut frame = frame(vec![frame_delta(
        0,
        10.0,
        vec![
            client("1@kfi", 10, 50),
            client("2@kfi", 20, 0),
            client("3@kfi", 40, 70),
            client("4@kfi", 80, 0),
        ],
    )]);
    let running = |uid: &str, nodes: &[&str]| {
        Arc::new(Job {
            uid: Some(uid.into()),
            nodes: nodes.iter().map(|&node| node.into()).collect(),
            ..Job::default()
        })
    };
    frame.names = Arc::new(Names {
        hosts: (1..=4)
            .map(|n| (format!("{n}@kfi").into(), format!("n{n}-hsn0.site").into()))
            .collect(),
        jobs: [
            ("7".into(), running("1000", &["n1", "n2"])),
            ("8".into(), running("1001", &["n3"])),
            ("9".into(), running("1002", &["n3"])),
        ]
        .into(),
        ..Names::default()
    });
    frame
}

#[test]
fn without_job_statistics_the_scheduler_gives_jobs_and_never_splits_a_node() {
    assert_eq!(
        rows(&scheduled(), &Query::by([Key::Job])),
        ["(unknown) 8 0", "(shared) 4 7 shared", "7 3 5"]
    );
}

#[test]
fn a_job_gets_the_locks_of_its_exclusive_nodes() {
    let mut frame = scheduled();
    frame.job_stats = JobStats::On;
    frame.jobs.deltas = vec![frame_delta(
        0,
        10.0,
        vec![job("7", 30), job("8", 40), cell(Who::Untagged, 80, 0)],
    )];
    assert_eq!(
        rows(&frame, &Query::by([Key::Job])),
        ["(no job id) 8 ? estimated", "8 4 ?", "7 3 5"]
    );
    assert_eq!(
        rows(&frame, &Query::by([Key::User])),
        ["(unknown) 8 ? estimated", "1001 4 ?", "1000 3 ?"]
    );
    let targets_of_7 = Query::by([Key::Target]).filtered("job=7".parse().unwrap());
    assert_eq!(rows(&frame, &targets_of_7), ["fs-OST0000 3 5"]);
    let nodes_of_7 = Query::by([Key::Client]).filtered("job=7".parse().unwrap());
    assert_eq!(rows(&frame, &nodes_of_7), ["2@kfi 2 0", "1@kfi 1 5"]);
}

#[test]
fn folded_cells_keep_one_key_exact_and_mark_two_as_partial() {
    let small = client("b@tcp", 20, 0);
    let mut load = Load::default();
    load.add_cell(&small, Weight::of(&small, Some(10.0), true), |_| true);
    let mut frame = frame(vec![frame_delta(
        0,
        10.0,
        vec![client("a@tcp", 50, 0), cell(Who::Folded, 20, 0)],
    )]);
    frame.clients.folded = vec![Folded {
        who: small.who,
        fs: "fs".into(),
        kind: Kind::Ost,
        load,
        is_stale: false,
    }];
    assert_eq!(
        rows(&frame, &Query::by([Key::Client])),
        ["a@tcp 5 0", "b@tcp 2 0"]
    );
    assert_eq!(rows(&frame, &Query::by([Key::Target])), ["fs-OST0000 7 0"]);
    assert!(!run(&frame, &Query::by([Key::Client])).partial);
    assert!(run(&frame, &Query::by([Key::Client, Key::Target])).partial);
}

#[test]
fn nothing_measured_is_unknown_and_not_zero() {
    let frame = Frame {
        missing_targets: vec![Target::new("fs-OST0000")],
        ..Frame::default()
    };
    let view = run(
        &frame,
        &Query {
            list_unknown: true,
            ..Query::by([Key::Target])
        },
    );
    assert_eq!(view.total.load.per_s(view.total.load.write_bytes), None);
    assert_eq!(
        Field::Write.value(&frame, &view, &view.rows[0]),
        crate::table::Value::Unknown
    );
}

#[test]
fn a_client_that_no_job_id_names_shows_its_own_traffic_by_job() {
    let clients = vec![client("login@tcp", 100, 0), client("n1@tcp", 50, 0)];
    let mut frame = frame(vec![frame_delta(0, 10.0, clients)]);
    let jobs = vec![job("cp.1000", 100), job("7:1001:n1", 50)];
    (frame.jobs.deltas, frame.job_stats) = (vec![frame_delta(0, 10.0, jobs)], JobStats::On);
    let of = |filter: &str| Query::by([Key::Job]).filtered(filter.parse().unwrap());
    assert_eq!(rows(&frame, &of("client=login")), ["(unknown) 10 0"]);
    assert_eq!(rows(&frame, &of("client=n[1-2]")), ["7 5 ?"]);
    // The client's traffic is not known to be this job's.
    let of_job = of("client=login").filtered("job!=7".parse().unwrap());
    assert!(rows(&frame, &of_job).is_empty());
}

#[test]
fn an_idle_target_is_ranked_by_its_fill_and_an_unknown_one_is_last() {
    use crate::series::Series;
    let cells = |writes| vec![client("a@tcp", writes, 0)];
    let mut frame = frame(vec![
        frame_delta(0, 10.0, cells(900)),
        frame_delta(1, 10.0, cells(500)),
        frame_delta(2, 10.0, Vec::new()),
    ]);
    for (index, free) in [(1, 60_u64), (2, 1)] {
        let delta = &frame.clients.deltas[index].delta;
        let mut status =
            crate::status::TargetStatus::new(delta.target.clone(), delta.server.clone());
        for (series, kib) in [
            (Series::TotalKib, 100),
            (Series::FreeKib, free),
            (Series::AvailableKib, free),
        ] {
            status.series.insert(series, kib);
        }
        frame.targets.push(status);
    }
    let mut query = Query {
        sort: Sort::parse("FILL", &[Key::Target]).unwrap(),
        threshold: 10,
        limit: 2,
        ..Query::by([Key::Target])
    };
    assert_eq!(rows(&frame, &query), ["fs-OST0002 0 0", "fs-OST0001 50 0"]);
    query.reverse = true;
    assert_eq!(rows(&frame, &query), ["fs-OST0001 50 0", "fs-OST0002 0 0"]);
    query.by = vec![Key::Client];
    assert_eq!(run(&frame, &query).sort, Sort::Req);
}

#[test]
fn every_column_can_be_named_by_its_heading_and_its_csv_name() {
    let views = Key::ALL.map(|key| vec![key]).into_iter();
    for by in views.chain([vec![Key::Job, Key::Target]]) {
        let view = run(&Frame::default(), &Query::by(by.clone()));
        for field in Field::all(&by) {
            let (column, sort) = (field.column(&view), field.sort().unwrap_or_default());
            assert_eq!(Sort::parse(&column.name, &by), Ok(sort), "{column:?}");
            // `name` has always meant the key.
            let of_title = if column.title == "NAME" {
                Sort::Name
            } else {
                sort
            };
            assert_eq!(Sort::parse(&column.title, &by), Ok(of_title), "{column:?}");
        }
    }
    let elsewhere = SortError::InOtherView("wait".into(), Key::Target);
    assert_eq!(Sort::parse("wait", &[Key::Job]), Err(elsewhere));
}

#[test]
fn a_reversed_range_is_refused() {
    let parse = |text: &str| text.parse::<Filter>().err();
    assert_eq!(
        parse("client!=a,n[1,04-01]"),
        Some(ParseError::ReversedRange)
    );
    assert_eq!(parse("target=OST[0009-000a]"), None);
}

#[test]
fn a_filter_on_clients_says_what_it_cannot_judge() {
    use crate::observation::{CoverageEvidence::*, Evidence};
    let mut frame = frame(vec![frame_delta(0, 10.0, vec![client("n1", 111, 0)])]);
    let ids = vec![
        job("41:1000:n1", 1),
        job("rsync.1008", 10),
        job("find.1009", 100),
    ];
    (frame.jobs.deltas, frame.job_stats) = (vec![frame_delta(0, 10.0, ids)], JobStats::On);
    let status = crate::status::TargetStatus::new(Target::new("fs-OST0000"), "oss0".into());
    frame.targets = vec![status];
    let said = |filters: &str| {
        let mut query = Query::by([Key::Job]);
        query.filters = filters.split(' ').map(|it| it.parse().unwrap()).collect();
        let notices = crate::notice::notices(&frame, &query, &run(&frame, &query));
        Vec::from_iter(notices.into_iter().filter_map(|it| match it.evidence {
            Evidence::Coverage(JobIdsEscapeFilter { example }) => Some(format!("kept {example}")),
            Evidence::Coverage(JobIdsLackClient { example }) => Some(format!("lost {example}")),
            Evidence::Coverage(MatchesUnknown { example }) => Some(format!("maybe {example}")),
            Evidence::Coverage(FiltersMatchNothing { .. }) => Some("nothing".to_owned()),
            _ => None,
        }))
    };
    assert_eq!(said("client!=login1"), ["kept find.1009"]);
    assert_eq!(said("client=n1"), ["lost find.1009"]);
    assert_eq!(said("client=login1 user=1008"), ["maybe rsync.1008"]);
    assert_eq!(said("client=login1 user=1000"), ["nothing"]);
    assert!(said("client!=login1 user=1000").is_empty());
}

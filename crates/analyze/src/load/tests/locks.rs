//! Lock contention names those who take part in it, or nobody.

use super::*;

/// A client's lock requests, waits and blocking callbacks, and its writes.
fn locking(number: u32, [enqueues, waits, blocked, writes]: [u64; 4]) -> Cell {
    let ops = [
        (Op::ENQUEUE, enqueues),
        (Op::COMPLETION_CALLBACK, waits),
        (Op::BLOCKING_CALLBACK, blocked),
        (Op::WRITE, writes),
    ];
    cell(client(number), &ops)
}

fn with_jobs(mut frame: Frame, jobs: &[(&str, &str, u64)]) -> Frame {
    frame.job_stats = JobStats::On;
    for target in ["OST0000", "OST0001"] {
        let there = jobs.iter().filter(|it| it.0 == target);
        let cells = there.map(|&(_, id, count)| writes(job(id), count, 4096, 500));
        frame.jobs.deltas.push(delta(target, cells.collect()));
    }
    frame
}

fn contention(frame: &Frame) -> Option<Observation> {
    let mut findings = evaluate(frame).findings.into_iter();
    findings.find(|it| it.kind == ObservationKind::LockContention)
}

#[test]
fn writers_of_new_files_wait_for_their_own_locks() {
    for clients in [1, 2, 50] {
        let cells = (1..=clients).map(|number| locking(number, [400, 200, 200, 200]));
        assert_eq!(
            contention(&frame([delta("OST0000", cells.collect())])),
            None
        );
    }
}

#[test]
fn a_fight_shows_beside_other_locks_of_the_same_nodes() {
    let cells = (1..=2).map(|number| locking(number, [250, 100, 5, 250]));
    assert!(contention(&frame([delta("OST0000", cells.collect())])).is_some());
}

#[test]
fn a_job_that_shares_the_nodes_of_a_fight_is_not_blamed() {
    let blamed = |fighting: u64, beside: u64| {
        let cells = (1..=2).map(|it| locking(it, [100, 100, 1, (fighting + beside) / 2]));
        let jobs = [("OST0000", "1", fighting), ("OST0000", "2", beside)];
        let frame = with_jobs(frame([delta("OST0000", cells.collect())]), &jobs);
        contention(&frame).expect("a fight")
    };
    assert_eq!(who(&blamed(200, 20)), [None, Some("1"), None]);
    for (fighting, beside) in [(200, 700), (200, 50_000), (0, 50_000)] {
        assert_eq!(blamed(fighting, beside).culprits, []);
    }
}

#[test]
fn a_writer_on_another_stripe_of_the_contested_file_is_not_blamed() {
    let stripe = |target, writes: [u64; 2]| {
        let cells = (1..=2)
            .zip(writes)
            .map(|(it, count)| locking(it, [100, 100, 1, count]));
        delta(target, cells.collect())
    };
    let stripes = frame([stripe("OST0000", [100, 100]), stripe("OST0001", [200, 0])]);
    let frame = with_jobs(stripes, &[("OST0000", "1", 200), ("OST0001", "2", 200)]);
    let findings = evaluate(&frame).findings;
    assert!(!findings.is_empty());
    assert!(findings.iter().all(|it| who(it)[1] != Some("2")));
}

#[test]
fn the_schedulers_job_is_not_blamed_where_job_ids_show_another() {
    let blamed = |id| {
        let cells = (1..=2).map(|it| locking(it, [100, 100, 1, 100]));
        let elsewhere = writes(client(3), 900, 4096, 500);
        let frame = frame([delta("OST0000", cells.chain([elsewhere]).collect())]);
        let mut frame = with_jobs(frame, &[("OST0000", id, 200), ("OST0000", "3:0:n3", 900)]);
        let scheduled = Job {
            nodes: vec!["n1".into(), "n2".into()],
            ..Job::default()
        };
        let host = |it| (format!("192.0.2.{it}@tcp").into(), format!("n{it}").into());
        frame.names = Arc::new(Names {
            hosts: (1..=3).map(host).collect(),
            jobs: [("100".into(), Arc::new(scheduled))].into(),
            ..Names::default()
        });
        who(&contention(&frame).expect("a fight"))[1].map(str::to_owned)
    };
    assert_eq!(blamed("100:0:n1").as_deref(), Some("100"));
    assert_eq!(blamed("7:0:n1"), None);
}

#[test]
fn the_client_that_waits_most_is_not_blamed() {
    let cells = vec![locking(1, [900, 900, 1, 0]), locking(2, [100, 100, 1, 0])];
    let found = contention(&frame([delta("OST0000", cells)])).expect("a fight");
    assert_eq!(found.culprits, []);
}

/// As on 2.17.0. Job 1 fights from two clients on OST0000 at 600 turns a second, and job 2 writes
/// `beside` times from two others to OST0001.
fn without_lock_counters(opens: u64, beside: u64) -> Frame {
    let pair =
        |first, count| Vec::from([first, first + 1].map(|it| writes(client(it), count, 4096, 500)));
    let opening = [1, 2].map(|it| cell(client(it), &[(Op::OPEN, opens / 2)]));
    let mut frame = frame([
        delta("MDT0000", opening.into()),
        delta("OST0000", pair(1, 300)),
        delta("OST0001", pair(3, beside / 2)),
    ]);
    for entry in &mut frame.clients.deltas {
        Arc::make_mut(&mut entry.delta).locks_known = false;
    }
    let service = Service {
        name: "ost".into(),
        span_s: Some(1.0),
        series: SeriesSet::default()
            .with(
                Series::ExtentEnqueues,
                Samples::new(1000.min(600 + beside / 2), 0),
            )
            .with(Series::Writes, Samples::new(600 + beside, 0)),
    };
    frame.hosts.push(HostStatus {
        services: vec![service],
        ..HostStatus::new("s1".into(), State::Ok)
    });
    with_jobs(frame, &[("OST0000", "1", 600), ("OST0001", "2", beside)])
}

#[test]
fn without_lock_counters_the_servers_busiest_writer_is_not_blamed() {
    let alone = contention(&without_lock_counters(2, 20)).expect("a fight");
    assert_eq!(alone.culprits, []);
    assert_eq!(alone.place_ids(), ["fs-OST0000"]);

    let beside = contention(&without_lock_counters(2, 1000)).expect("a fight");
    assert_eq!(beside.culprits, []);
    assert_eq!(beside.place_ids(), ["fs-OST0000", "fs-OST0001"]);
    assert!(
        !message(&beside).contains("192.0.2."),
        "{}",
        message(&beside)
    );
}

#[test]
fn without_lock_counters_what_could_be_a_fight_or_not_is_unchecked() {
    let mut no_service = without_lock_counters(2, 0);
    no_service.hosts[0].services.clear();
    let small_files = without_lock_counters(280, 0);
    let hidden_by_writes = without_lock_counters(2, 9000);
    // As on live Lustre: 40 contended appends with their reads, beside 110 writes to another file.
    let mut diluted = without_lock_counters(2, 0);
    let mut appends = writes(client(2), 20, 2048, 500);
    appends.add_op(OpCount::untimed(Op::READ, 40));
    appends.read_bytes = 40 * 32 * 1024;
    Arc::make_mut(&mut diluted.clients.deltas[1].delta).cells =
        vec![writes(client(1), 130, 4096, 500), appends];
    diluted.hosts[0].services[0].series = SeriesSet::default()
        .with(Series::ExtentEnqueues, Samples::new(40, 0))
        .with(Series::Writes, Samples::new(150, 0));
    for frame in [no_service, small_files, hidden_by_writes, diluted] {
        assert_eq!(contention(&frame), None);
        assert!(
            evaluate(&frame)
                .unchecked
                .contains(&ObservationKind::LockContention)
        );
    }
}

//! Edges that the simulator's stories don't reach, on frames of one second made by hand.

mod advice;
mod locks;

use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::observation::{Culprit, Observation, ObservationKind};
use lltop_model::op::Op;
use lltop_model::series::{Samples, Series, SeriesSet};
use lltop_model::status::{Server, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;
use lltop_output::wording::Wording;

use super::judge;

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
    frame.hosts.push(Server::new("s1".into(), State::Ok));
    frame
}

fn kinds(frame: &Frame) -> Vec<ObservationKind> {
    judge(frame, &[])
        .findings
        .iter()
        .map(|finding| finding.kind)
        .collect()
}

fn only(frame: &Frame) -> Observation {
    let mut findings = judge(frame, &[]).findings;
    assert_eq!(findings.len(), 1, "{findings:#?}");
    findings.remove(0)
}

/// The client, job and user that a finding blames.
fn who(finding: &Observation) -> [Option<&str>; 3] {
    finding.culprit().map(Culprit::ids).unwrap_or_default()
}

fn message(finding: &Observation) -> String {
    Wording::new(&Names::default()).message(finding)
}

#[test]
fn a_storm_names_job_user_and_nodes_with_figures() {
    let finding = only(&mdt(
        vec![
            stats(client(1), 4000),
            stats(client(2), 4000),
            stats(client(3), 2000),
        ],
        vec![
            stats(job("42:1000:n1"), 4000),
            stats(job("42:1000:n2"), 4000),
            stats(job("421:7:n3"), 2000),
        ],
    ));
    assert_eq!(who(&finding), [None, Some("42"), Some("1000")]);
    assert_eq!(finding.share(), Some(0.8));
    assert_eq!(
        message(&finding),
        "job 42 (uid 1000, n[1-2]) makes 80% of the requests to fs-MDT0000 (8000/s), mostly getattr"
    );
}

#[test]
fn a_client_is_named_with_a_job_only_if_it_must_carry_the_jobs_load() {
    let jobs = || vec![stats(job("42"), 5500), stats(Who::Untagged, 4500)];
    let spread = (1..=11).map(|node| stats(client(node), 500));
    let beside = mdt(spread.chain([stats(client(99), 4500)]).collect(), jobs());
    assert_eq!(who(&only(&beside)), [None, Some("42"), None]);
    let carrying = mdt(vec![stats(client(1), 9500), stats(client(2), 500)], jobs());
    assert_eq!(
        who(&only(&carrying)),
        [Some("192.0.2.1@tcp"), Some("42"), None]
    );
}

#[test]
fn job_figures_of_another_period_accuse_no_job() {
    let faults: [fn(&mut Frame); 3] = [
        |frame| frame.jobs.deltas[0].fresh = false,
        |frame| frame.late_jobs.push(Target::new("fs-MDT0000")),
        |frame| Arc::make_mut(&mut frame.jobs.deltas[0].delta).span_s = Some(1.5),
    ];
    for fault in faults {
        let mut frame = mdt(vec![stats(client(1), 9000)], vec![stats(job("42"), 13_000)]);
        assert_eq!(who(&only(&frame))[1], Some("42"));
        fault(&mut frame);
        assert_eq!(who(&only(&frame)), [Some("192.0.2.1@tcp"), None, None]);
        assert!(message(&only(&frame)).contains("cover another period"));
    }
}

#[test]
fn a_job_on_many_nodes_is_named_while_both_tables_are_held_and_unchecked_when_they_differ() {
    let nodes = (1..=4).map(|node| stats(client(node), 9000)).collect();
    let mut frame = mdt(nodes, vec![stats(job("42"), 36_000)]);
    frame.clients.deltas[0].fresh = false;
    frame.jobs.deltas[0].fresh = false;
    assert_eq!(who(&only(&frame))[1], Some("42"));

    frame.clients.deltas[0].fresh = true;
    assert_eq!(kinds(&frame), []);
    let unchecked = judge(&frame, &[]).unchecked;
    assert!(unchecked.contains(&ObservationKind::MetadataStorm));
}

#[test]
fn trivial_and_even_loads_have_no_findings() {
    assert_eq!(kinds(&mdt(vec![stats(client(1), 300)], vec![])), []);
    assert_eq!(
        kinds(&mdt(
            vec![stats(client(1), 9000), stats(client(2), 8000)],
            vec![]
        )),
        []
    );
    assert_eq!(kinds(&osts((100, MIB, 900), (0, 0, 0))), []);
    assert_eq!(kinds(&osts((9000, 4096, 900), (9000, 4096, 900))), []);
    assert_eq!(kinds(&osts((900, MIB, 900), (800, MIB, 900))), []);
}

#[test]
fn the_estimated_row_servers_and_loopback_are_never_blamed() {
    let many = || (1..=10).map(|node| stats(client(node), 900)).collect();
    assert_eq!(
        kinds(&mdt(
            many(),
            vec![stats(Who::Untagged, 8990), stats(job("7"), 10)]
        )),
        []
    );
    assert_eq!(
        kinds(&mdt(vec![stats(Who::Client("0@lo".into()), 9000)], vec![])),
        []
    );
    let mut from_server = mdt(
        vec![stats(client(1), 9000)],
        vec![stats(job("mdt00_001.0"), 9000)],
    );
    from_server.server_nids = Arc::new(["192.0.2.1@tcp".into()].into());
    assert_eq!(kinds(&from_server), []);
}

#[test]
fn deleting_makes_no_ost_hot_even_if_the_mds_is_not_known_as_a_server() {
    let mut deleting = osts((0, 0, 0), (0, 0, 0));
    let ops = [(Op::DESTROY, 9000), (Op::BLOCKING_CALLBACK, 9000)];
    deleting.clients.deltas[0] = delta("OST0000", vec![cell(client(1), &ops)]);
    assert_eq!(kinds(&deleting), []);
}

#[test]
fn failed_lookups_are_a_storm_and_reach_a_job_through_the_scheduler() {
    let searching = cell(client(1), &[(Op::ENQUEUE, 9000), (Op::GETATTR, 10)]);
    let working = cell(client(2), &[(Op::ENQUEUE, 400), (Op::GETATTR, 400)]);
    let mut frame = mdt(
        vec![searching, working],
        vec![stats(job("42"), 10), stats(job("43"), 400)],
    );
    let finding = only(&frame);
    assert_eq!(who(&finding), [Some("192.0.2.1@tcp"), None, None]);
    assert!(message(&finding).contains("lookups of missing names"));

    let scheduled = Job {
        uid: Some("1000".into()),
        nodes: vec!["n1".into()],
        ..Job::default()
    };
    frame.names = Arc::new(Names {
        hosts: [("192.0.2.1@tcp".into(), "n1".into())].into(),
        jobs: [("42".into(), Arc::new(scheduled))].into(),
        ..Names::default()
    });
    assert_eq!(
        who(&only(&frame)),
        [Some("192.0.2.1@tcp"), Some("42"), Some("1000")]
    );
}

#[test]
fn failed_lookups_of_many_clients_are_a_storm_that_blames_none_of_them() {
    let clients = |op, count| {
        let each = |node| cell(client(node), &[(Op::ENQUEUE, 1000), (op, count)]);
        mdt(vec![each(1), each(2), stats(client(3), 600)], vec![])
    };
    let finding = only(&clients(Op::OPEN, 10));
    assert_eq!(who(&finding), [None; 3]);
    assert!(
        message(&finding).contains("(1380/s)"),
        "{}",
        message(&finding)
    );
    assert!(message(&finding).ends_with("from 192.0.2.1@tcp and 192.0.2.2@tcp"));
    assert_eq!(kinds(&clients(Op::named("mkdir"), 1000)), []);
}

#[test]
fn without_lock_counters_failed_lookups_are_told_by_the_service_or_unchecked() {
    let blind = |getattrs, inode_enqueues: Option<u64>| {
        let mut frame = mdt(vec![stats(client(1), getattrs)], vec![]);
        Arc::make_mut(&mut frame.clients.deltas[0].delta).locks_known = false;
        let service = Service {
            name: "mdt".into(),
            span_s: Some(1.0),
            series: inode_enqueues.map_or_else(SeriesSet::default, |count| {
                SeriesSet::default().with(Series::InodeEnqueues, Samples::new(count, 0))
            }),
        };
        frame.hosts.push(Server {
            services: vec![service],
            ..Server::new("s1".into(), State::Ok)
        });
        frame
    };
    let beside_a_bystander = only(&blind(700, Some(20_700)));
    assert_eq!(beside_a_bystander.kind, ObservationKind::MetadataStorm);
    assert_eq!(who(&beside_a_bystander), [None; 3]);
    assert_eq!(
        who(&only(&blind(700, Some(700)))),
        [Some("192.0.2.1@tcp"), None, None]
    );
    let is_unchecked = |frame| {
        judge(&frame, &[])
            .unchecked
            .contains(&ObservationKind::MetadataStorm)
    };
    assert!(!is_unchecked(blind(10, Some(10))));
    assert!(is_unchecked(blind(10, None)));
}

#[test]
fn the_many_tasks_of_one_user_are_that_users_storm() {
    let clients = || (1..=10).map(|node| stats(client(node), 900)).collect();
    let tasks = |last_uid: u32| {
        let uid = |task| if task == 10 { last_uid } else { 1000 };
        (1..=10)
            .map(|task| stats(job(&format!("{task}:{}:n{task}", uid(task))), 900))
            .collect()
    };
    assert_eq!(
        who(&only(&mdt(clients(), tasks(1001)))),
        [None, None, Some("1000")]
    );
    assert_eq!(kinds(&mdt(clients(), tasks(1000))), []);
}

#[test]
fn an_awkward_id_is_shown_harmlessly_and_reaches_no_command() {
    for id in [
        "$(reboot)",
        "a b",
        "x';reboot;'",
        "-rf",
        "*",
        "a}&uid={0",
        "esc\x1b[31m",
    ] {
        let clients = vec![stats(client(1), 4000), stats(client(2), 4000)];
        let finding = only(&mdt(clients, vec![stats(job(id), 8000)]));
        assert_eq!(who(&finding)[1], Some(id));
        assert!(!message(&finding).contains('\x1b'));
        let advice = Wording::new(&Names::default()).advice(&finding);
        assert!(!advice.contains(id), "{advice}");
    }
}

#[test]
fn one_culprit_on_two_mdts_is_one_finding() {
    let storm = |target| delta(target, vec![stats(client(1), 9000)]);
    assert_eq!(
        only(&frame(["MDT0000", "MDT0001"].map(storm))).place_ids(),
        ["fs-MDT0000", "fs-MDT0001"]
    );
}

#[test]
fn held_figures_and_missing_servers_are_said() {
    let mut frame = mdt(vec![stats(client(1), 9000)], vec![]);
    frame.clients.deltas[0].fresh = false;
    frame.hosts.push(Server::new("oss2".into(), State::Missing));
    let message = message(&only(&frame));
    assert!(message.contains("stale, from an earlier response"));
    assert!(message.ends_with("shares leave out oss2, for which there is no data"));
}

#[test]
fn what_lacks_data_is_unchecked() {
    use ObservationKind::*;
    let mut frame = mdt(vec![stats(client(1), 9000)], vec![]);
    assert_eq!(
        judge(&frame, &[]).unchecked,
        [BandwidthHog, SmallIo, HotTarget, SlowTarget, Queueing]
    );
    frame.span_s = None;
    let lifetime = judge(&frame, &[]);
    assert_eq!(
        (lifetime.findings, lifetime.unchecked),
        (vec![], ObservationKind::FINDINGS.into())
    );
}

#[test]
fn a_slow_target_needs_samples_frames_like_sizes_and_like_load() {
    let sound = (100, MIB, 3000);
    let is_slow = |history: &[(u64, u64, u64)]| {
        let mut frames: Vec<_> = history
            .iter()
            .map(|&first| Arc::new(osts(first, sound)))
            .collect();
        let last = frames.pop().expect("a frame");
        judge(&last, &frames)
            .findings
            .iter()
            .any(|it| it.kind == ObservationKind::SlowTarget)
    };
    let slow = (100, MIB, 60_000);
    assert!(is_slow(&[sound, slow, slow, slow]));
    assert!(!is_slow(&[slow, slow]));
    assert!(!is_slow(&[slow, sound, slow]));
    assert!(!is_slow(&[(5, MIB, 60_000); 3]));
    assert!(!is_slow(&[(30, 4 * MIB, 60_000); 3]));
    assert!(!is_slow(&[(900, MIB, 60_000); 3]));
}

#[test]
fn what_looks_slow_but_cannot_be_pinned_on_a_target_is_unchecked() {
    let is_unchecked = |frame: Frame| {
        let frame = Arc::new(frame);
        let results = judge(&frame, &[frame.clone(), frame.clone()]);
        results.unchecked.contains(&ObservationKind::SlowTarget)
    };
    let sound = (100, MIB, 3000);
    assert!(!is_unchecked(osts(sound, sound)));
    assert!(
        is_unchecked(osts((5, MIB, 2_000_000), sound)),
        "too slow for many samples"
    );
    let mut one_unread = osts(sound, sound);
    one_unread.targets[0].series = SeriesSet::default();
    assert!(is_unchecked(one_unread));
    let mut slow_server = osts(sound, sound);
    for (name, micros) in [("s2", 4000), ("s3", 1_000_000)] {
        let service = Service {
            name: "ost_io".into(),
            series: SeriesSet::default()
                .with(Series::ServiceWriteTime, Samples::new(100, 100 * micros)),
            ..Service::default()
        };
        slow_server.hosts.push(Server {
            services: vec![service],
            ..Server::new(name.into(), State::Ok)
        });
    }
    assert!(is_unchecked(slow_server));
}

#[test]
fn the_locks_of_a_scheduled_job_whose_ids_name_a_program_are_no_failed_lookups() {
    let judged = |count| {
        let working = cell(client(1), &[(Op::ENQUEUE, count), (Op::GETATTR, count)]);
        let others = (2..=4).map(|node| stats(client(node), 1000));
        let programs = (2..=4).map(|uid| stats(job(&format!("ls.{uid}")), 1000));
        let mut frame = mdt(
            others.chain([working]).collect(),
            programs.chain([stats(job("find.1000"), count)]).collect(),
        );
        let scheduled = Job {
            nodes: vec!["192.0.2.1".into()],
            ..Job::default()
        };
        frame.names = Arc::new(Names {
            jobs: [("42".into(), Arc::new(scheduled))].into(),
            ..Names::default()
        });
        frame
    };
    assert_eq!(kinds(&judged(2000)), []);
    let finding = only(&judged(17_000));
    assert_eq!(
        (who(&finding)[1], finding.share()),
        (Some("find.1000"), Some(0.85))
    );
}

#[test]
fn job_statistics_alone_are_judged_too() {
    let mut frame = mdt(vec![], vec![stats(job("42"), 9000), stats(job("43"), 1000)]);
    frame.clients.deltas.clear();
    assert_eq!(who(&only(&frame)), [None, Some("42"), None]);
}

#[test]
fn there_is_one_rule_for_each_kind_of_finding() {
    let mut kinds = Vec::from_iter(super::RULES.iter().map(|rule| rule.kind()));
    kinds.sort();
    assert_eq!(kinds, ObservationKind::FINDINGS);
}

#[test]
fn a_name_that_arrives_late_needs_no_new_judgement() {
    let finding = only(&mdt(vec![stats(client(1), 9000)], vec![]));
    let names = Names {
        hosts: [("192.0.2.1@tcp".into(), "n1".into())].into(),
        ..Names::default()
    };
    assert!(message(&finding).starts_with("client 192.0.2.1@tcp makes"));
    let named = Wording::new(&names).message(&finding);
    assert!(
        named.starts_with("client n1 (192.0.2.1@tcp) makes"),
        "{named}"
    );
}

//! Who is named. These frames have no timers, so heavy load is a remark and never a finding.

use super::*;

fn remarks(frame: &Frame) -> Vec<Observation> {
    let results = evaluate(frame);
    assert_eq!(results.findings, []);
    results.remarks
}

fn kinds(frame: &Frame) -> Vec<ObservationKind> {
    remarks(frame).iter().map(|remark| remark.kind).collect()
}

fn only(frame: &Frame) -> Observation {
    let mut remarks = remarks(frame);
    assert_eq!(remarks.len(), 1, "{remarks:#?}");
    remarks.remove(0)
}

#[test]
fn a_storm_names_job_user_and_nodes_with_values() {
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
    let jobs = || vec![stats(job("42"), 7500), stats(Who::Untagged, 2500)];
    let spread = (1..=15).map(|node| stats(client(node), 500));
    let beside = mdt(spread.chain([stats(client(99), 2500)]).collect(), jobs());
    assert_eq!(who(&only(&beside)), [None, Some("42"), None]);
    let carrying = mdt(vec![stats(client(1), 9500), stats(client(2), 500)], jobs());
    assert_eq!(
        who(&only(&carrying)),
        [Some("192.0.2.1@tcp"), Some("42"), None]
    );
}

#[test]
fn job_statistics_of_another_period_accuse_no_job() {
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
fn a_job_on_many_nodes_is_named_while_both_tables_cover_the_same_period() {
    let nodes = (1..=4).map(|node| stats(client(node), 9000)).collect();
    let mut frame = mdt(nodes, vec![stats(job("42"), 36_000)]);
    frame.clients.deltas[0].fresh = false;
    frame.jobs.deltas[0].fresh = false;
    assert_eq!(who(&only(&frame))[1], Some("42"));

    frame.clients.deltas[0].fresh = true;
    let remark = only(&frame);
    assert!(remark.culprits.iter().all(|it| it.job.is_none()));
    assert!(message(&remark).contains("cover another period"));
}

#[test]
fn trivial_and_even_loads_have_no_remarks() {
    assert_eq!(kinds(&mdt(vec![stats(client(1), 100)], vec![])), []);
    let even = (1..=10).map(|node| stats(client(node), 9000));
    assert_eq!(kinds(&mdt(even.collect(), vec![])), []);
    assert_eq!(kinds(&osts((100, MIB, 900), (0, 0, 0))), []);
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
        mdt((1..=6).map(each).collect(), vec![])
    };
    let finding = only(&clients(Op::OPEN, 10));
    assert_eq!(who(&finding), [None; 3]);
    assert!(
        message(&finding).contains("(5940/s)"),
        "{}",
        message(&finding)
    );
    assert_eq!(finding.witnesses.len(), 6);
    assert_eq!(kinds(&clients(Op::named("mkdir"), 1000)), []);
}

#[test]
fn without_lock_counters_failed_lookups_come_from_the_service() {
    let uncounted = |getattrs, inode_enqueues: Option<u64>| {
        let mut frame = mdt(vec![stats(client(1), getattrs)], vec![]);
        Arc::make_mut(&mut frame.clients.deltas[0].delta).locks_known = false;
        let service = Service {
            name: "mdt".into(),
            span_s: Some(1.0),
            series: inode_enqueues.map_or_else(SeriesSet::default, |count| {
                SeriesSet::default().with(Series::InodeEnqueues, Samples::new(count, 0))
            }),
        };
        frame.hosts.push(HostStatus {
            services: vec![service],
            ..HostStatus::new("s1".into(), State::Ok)
        });
        frame
    };
    let beside_a_bystander = only(&uncounted(700, Some(20_700)));
    assert_eq!(beside_a_bystander.kind, ObservationKind::MetadataStorm);
    assert_eq!(who(&beside_a_bystander), [None; 3]);
    assert_eq!(
        who(&only(&uncounted(700, Some(700)))),
        [Some("192.0.2.1@tcp"), None, None]
    );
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
    assert_eq!(who(&only(&mdt(clients(), tasks(1000))))[2], Some("1000"));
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
fn one_culprit_on_two_mdts_is_one_remark() {
    let storm = |target| delta(target, vec![stats(client(1), 9000)]);
    assert_eq!(
        only(&frame(["MDT0000", "MDT0001"].map(storm))).place_ids(),
        ["fs-MDT0000", "fs-MDT0001"]
    );
}

#[test]
fn stale_values_and_missing_servers_are_mentioned() {
    let mut frame = mdt(vec![stats(client(1), 9000)], vec![]);
    frame.clients.deltas[0].fresh = false;
    frame
        .hosts
        .push(HostStatus::new("oss2".into(), State::Missing));
    let message = message(&only(&frame));
    assert!(message.contains("stale, from an earlier response"));
    assert!(message.ends_with("shares leave out oss2, for which there is no data"));
}

#[test]
fn the_locks_of_a_scheduled_job_whose_ids_name_a_program_are_no_failed_lookups() {
    let scheduled_job = |count| {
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
    let finding = only(&scheduled_job(17_000));
    assert_eq!(
        (who(&finding)[1], finding.share()),
        (Some("find.1000"), Some(0.85))
    );
}

#[test]
fn job_statistics_alone_are_enough() {
    let mut frame = mdt(vec![], vec![stats(job("42"), 9000), stats(job("43"), 1000)]);
    frame.clients.deltas.clear();
    assert_eq!(who(&only(&frame)), [None, Some("42"), None]);
}

#[test]
fn a_name_that_arrives_late_needs_no_new_evaluation() {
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

#[test]
fn stat_ahead_reaches_a_job_through_the_host_in_its_id() {
    let with_jobs = |ids: &[&str]| {
        let jobs = ids.iter().map(|id| stats(job(id), 5));
        let mut frame = mdt(
            vec![stats(client(1), 9000), stats(client(2), 400)],
            jobs.chain([stats(job("43:7:n2"), 400)]).collect(),
        );
        frame.names = Arc::new(Names {
            hosts: [("192.0.2.1@tcp".into(), "n1-ib0".into())].into(),
            ..Names::default()
        });
        only(&frame)
    };
    assert_eq!(who(&with_jobs(&["42:1000:n1"]))[1], Some("42"));
    let shared = with_jobs(&["42:1000:n1", "44:1001:n1"]);
    assert_eq!(who(&shared), [Some("192.0.2.1@tcp"), None, None]);
}

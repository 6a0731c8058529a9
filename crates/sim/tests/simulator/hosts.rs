//! One incident shows in the counters, the connections, the commands and the kernel logs.

use lltop_sim::*;

use crate::sites::*;

fn with_fault(kind: FaultKind) -> Cluster {
    let mut site = small_site();
    add_job(
        &mut site,
        0,
        0..2,
        1..5,
        8.0,
        Step::io(Op::Write, 10.0, MIB),
    );
    site.faults.push(Fault::new(kind, 100.0..400.0));
    solve(site)
}

fn run(cluster: &Cluster, host: &str, script: &str, now: f64) -> (String, i32) {
    match cluster.respond(host, script, now) {
        Outcome::Ended { stdout, status, .. } => {
            (String::from_utf8_lossy(&stdout).into_owned(), status)
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_dead_server_shows_everywhere_until_it_has_recovered() {
    let cluster = with_fault(FaultKind::DeadServer { server: 2 });
    let state = |now| read(&cluster, "n01", "osc.demo-OST0002-*.state", now);
    let log = |host, now| run(&cluster, host, "sudo -n dmesg", now).0;
    assert!(state(99.0).contains("current_state: FULL") && !log("n01", 99.0).contains("lost"));

    assert!(matches!(
        cluster.respond("oss2", "dmesg", 110.0),
        Outcome::Unreachable(_)
    ));
    assert_eq!(cluster.truth_on(3, 100.0, 430.0), []);
    assert!(state(110.0).contains("current_state: CONNECTING"));
    for host in ["n01", "mds1"] {
        assert_eq!(
            log(host, 110.0)
                .matches("(at 198.19.224.3@o2ib) was lost")
                .count(),
            2
        );
    }
    let (df, status) = run(&cluster, "n01", "lfs df", 110.0);
    assert!(status != 0 && df.contains("OST0001") && !df.contains("OST0002"));

    assert!(state(410.0).contains("current_state: REPLAY_WAIT"));
    assert!(read(&cluster, "oss2", "*.*.recovery_status", 410.0).contains("RECOVERING"));
    assert!(
        run(&cluster, "oss2", "cat /proc/uptime", 410.0)
            .0
            .starts_with("10.00 ")
    );

    assert!(state(440.0).contains("current_state: FULL"));
    assert_eq!(log("n01", 440.0).matches("Connection restored").count(), 2);
    assert!(
        log("oss2", 440.0)
            .contains("[   30.000000] Lustre: demo-OST0002: Recovery over after 0:30")
    );
    assert_eq!(run(&cluster, "n01", "lfs df", 440.0).1, 0);
}

#[test]
fn a_frozen_client_blocks_its_job_until_it_is_evicted() {
    let cluster = with_fault(FaultKind::FrozenClient {
        client: 0,
        target: 1,
    });
    assert_eq!(cluster.respond("n01", "dmesg", 150.0), Outcome::Hung);
    assert_eq!(cluster.truth_on(1, 100.0, 200.0), []);
    assert!(
        cluster
            .truth_on(1, 200.0, 210.0)
            .iter()
            .map(|it| it.client)
            .eq([1])
    );
    let log = |now| run(&cluster, "oss1", "dmesg", now).0;
    assert!(
        !log(199.0).contains("evicting")
            && log(200.0).contains("evicting client at 198.18.0.1@o2ib")
    );
    assert!(
        run(&cluster, "n01", "dmesg", 401.0)
            .0
            .contains("This client was evicted by demo-OST0000")
    );
}

#[test]
fn only_a_disk_that_is_slow_enough_makes_requests_time_out() {
    let timeouts = |writes| {
        let journal = with_fault(FaultKind::SlowDisk {
            target: 2,
            reads: 1.0,
            writes,
        })
        .journal(500.0);
        let lines = journal.lines().filter(|line| line.contains("slow reply"));
        lines
            .inspect(|line| assert!(line.contains("demo-OST0001-osc")))
            .count()
    };
    assert_eq!((timeouts(10.0), timeouts(1000.0)), (0, 2));
}

#[test]
fn a_target_that_is_full_or_has_failed_says_so() {
    let full = with_fault(FaultKind::FullTarget { target: 1 });
    assert!(read(&full, "oss1", "osd-*.demo-OST0000.kbytesavail", 150.0).ends_with("=0\n"));
    assert!(read(&full, "mds1", "osp.demo-OST0000-*.prealloc_status", 150.0).ends_with("=-28\n"));
    assert!(
        run(&full, "n01", "lfs df", 150.0)
            .0
            .contains(" 0 100% /mnt/demo[OST:0]")
    );
    let failed = with_fault(FaultKind::FailedHealthCheck { target: 1 });
    let health = |host| read(&failed, host, "health_check", 150.0);
    assert!(health("oss1").ends_with("device demo-OST0000 reported unhealthy\nNOT HEALTHY\n"));
    assert_eq!(health("oss2"), "health_check=healthy\n");
}

#[test]
fn a_script_can_keep_the_last_lines_and_an_unknown_program_is_not_found() {
    let cluster = with_fault(FaultKind::DeadServer { server: 2 });
    let (last, _) = run(
        &cluster,
        "n01",
        "{ dmesg; echo $? >&7; } | tail -n 1 >&6",
        110.0,
    );
    assert!(last.lines().count() == 1 && last.contains("was lost"));
    assert_eq!(run(&cluster, "n01", "zpool status", 0.0).1, 127);
}

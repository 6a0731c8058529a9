//! The printed counters agree with the exact traffic, and behave as those of real servers do.

use lltop_sim::*;

use crate::sites::read;

fn cluster(scenario: Scenario, version: Version) -> Cluster {
    Cluster::new(Spec {
        version,
        ..Spec::new(scenario, 7)
    })
}

/// Adds up one column of the lines that start with `name`, on all servers.
fn total(cluster: &Cluster, pattern: &str, name: &str, column: usize, now: f64) -> u64 {
    let text: String = cluster
        .servers
        .iter()
        .map(|it| read(cluster, &it.name, pattern, now))
        .collect();
    let rows = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|words| words[0] == name)
        .map(|words| {
            words[column]
                .trim_end_matches(',')
                .parse::<u64>()
                .expect("a number")
        })
        .sum()
}

#[test]
fn exports_jobs_targets_and_services_all_gain_what_the_truth_says() {
    for scenario in [Scenario::Mixed, Scenario::LockFight, Scenario::Steady] {
        for &version in Version::ALL {
            let cluster = cluster(scenario, version);
            let truth = cluster.truth(0.25, 300.0);
            let writes = truth.iter().filter(|it| it.op == Op::Write);
            let (count, bytes) =
                writes.fold((0, 0), |sum, it| (sum.0 + it.count, sum.1 + it.bytes));
            assert!(count > 0);
            let gain = |pattern, name, column| {
                total(&cluster, pattern, name, column, 300.0)
                    - total(&cluster, pattern, name, column, 0.25)
            };
            assert_eq!(gain("*.*.exports.*.stats", "write_bytes", 6), bytes);
            assert_eq!(gain("obdfilter.*.stats", "write_bytes", 6), bytes);
            assert_eq!(gain("obdfilter.*.job_stats", "write_bytes:", 3), count);
            assert_eq!(gain("ost.OSS.ost_io.stats", "ost_write", 1), count);
        }
    }
}

#[test]
fn the_truth_adds_up_however_time_is_cut() {
    let cluster = cluster(Scenario::Failover, Version::V2_15);
    let sums = |from, to| {
        let all = cluster.truth(from, to);
        all.iter()
            .fold((0, 0), |sum, it| (sum.0 + it.count, sum.1 + it.handler_us))
    };
    let parts = (0..80).map(|turn| sums(f64::from(turn) * 0.75, f64::from(turn + 1) * 0.75));
    assert_eq!(
        parts.fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1)),
        sums(0.0, 60.0)
    );
}

#[test]
fn steady_has_its_documented_rates() {
    let truth = cluster(Scenario::Steady, Version::V2_15).truth(0.0, 10.0);
    let of = |op| truth.iter().filter(move |it| it.op == op);
    assert_eq!(of(Op::Write).map(|it| it.bytes).sum::<u64>(), 4000 << 20);
    assert_eq!(of(Op::Read).map(|it| it.bytes).sum::<u64>(), 1600 << 20);
    assert_eq!(of(Op::Getattr).map(|it| it.count).sum::<u64>(), 2000);
}

#[test]
fn a_pattern_without_a_match_exits_2_and_the_others_still_print() {
    let cluster = cluster(Scenario::Quiet, Version::V2_15);
    let mut out = Vec::new();
    let patterns = [
        "mdt.*.exports.*.stats",
        "{mdt,obdfilter}.demo-OST???[1].num_exports",
        "version",
    ];
    let exit = cluster
        .get_param("oss1", &patterns, 0.0, &mut out)
        .expect("a known host");
    assert_eq!(
        out,
        b"obdfilter.demo-OST0001.num_exports=66\nversion=2.15.8\n"
    );
    assert_eq!(exit.status, 2);
    assert_eq!(
        exit.stderr,
        "error: get_param: param_path 'mdt/*/exports/*/stats': No such file or directory\n"
    );
}

#[test]
fn a_file_without_jobs_looks_as_it_does_on_real_servers() {
    let empty = |version| {
        read(
            &cluster(Scenario::NoJobstats, version),
            "mds1",
            "mdt.*.job_stats",
            0.0,
        )
    };
    assert_eq!(
        empty(Version::V2_15),
        "mdt.demo-MDT0000.job_stats=job_stats:\n"
    );
    assert_eq!(empty(Version::V2_17), "mdt.demo-MDT0000.job_stats=\n");
}

#[test]
fn ldlm_stats_is_a_copy_of_stats_on_2_17() {
    let file = |version, file: &str| {
        let pattern = format!("obdfilter.demo-OST0000.exports.198.18.0.1@o2ib.{file}");
        let text = read(&cluster(Scenario::Steady, version), "oss1", &pattern, 5.0);
        text.split_once('\n').expect("a body").1.to_owned()
    };
    assert_eq!(
        file(Version::V2_17, "ldlm_stats"),
        file(Version::V2_17, "stats")
    );
    assert!(file(Version::V2_15, "ldlm_stats").ends_with(" samples [reqs]\n"));
}

#[test]
fn a_target_that_fails_over_vanishes_then_recovers_elsewhere_from_zero() {
    let cluster = cluster(Scenario::Failover, Version::V2_17);
    let Some(FaultKind::Failover { target, to, .. }) = cluster.faults.last().map(|it| it.kind)
    else {
        panic!("no failover");
    };
    let (about, host) = (&cluster.targets[target], &cluster.servers[to].name);
    let file = |file, now| {
        read(
            &cluster,
            host,
            &format!("obdfilter.{}.{file}", about.name),
            now,
        )
    };
    assert_eq!(
        cluster.reach(&cluster.servers[about.server].name, 10.0),
        Reach::Down
    );
    assert_eq!(cluster.holder(target, 10.0), None);
    assert!(file("recovery_status", 20.0).contains("status: RECOVERING\n"));
    assert!(!file("stats", 20.0).contains("samples"));
    assert!(file("recovery_status", 50.0).contains("completed_clients: 65/66\n"));
    assert!(file("eviction_count", 50.0).ends_with("=1\n"));
    assert!(file("stats", 50.0).contains("write_bytes"));
}

#[test]
fn cleared_counters_hold_only_what_came_after() {
    let mut cluster = cluster(Scenario::Steady, Version::V2_15);
    cluster
        .add_fault(Fault::clear(0, 5.0))
        .expect("a valid fault");
    assert_eq!(
        total(&cluster, "mdt.*.exports.*.stats", "getattr", 1, 7.0),
        400
    );
    assert_eq!(total(&cluster, "mdt.*.job_stats", "getattr:", 3, 7.0), 400);
}

#[test]
fn jobs_expire_under_churn_and_stay_in_a_large_cluster() {
    let records = |scenario, now| {
        let size = Size {
            jobs: Some(2000),
            ..Size::default()
        };
        let cluster = Cluster::new(Spec {
            size,
            ..Spec::new(scenario, 1)
        });
        let answers = cluster
            .servers
            .iter()
            .map(|it| read(&cluster, &it.name, "*.*.job_stats", now));
        answers
            .map(|text| text.matches("- job_id:").count())
            .sum::<usize>()
    };
    assert_eq!(records(Scenario::Churn, -3.0), 500);
    assert_eq!(records(Scenario::Churn, 13.0), 500);
    assert_eq!(records(Scenario::Churn, 15.0), 0);
    assert_eq!(records(Scenario::Large, 5000.0), 2000);
}

#[test]
fn every_scenario_is_valid_at_the_smallest_size() {
    let size = Size {
        mds: 0,
        mdts: 0,
        oss: 0,
        osts: 0,
        clients: 0,
        jobs: Some(3),
        busy_share: 0.5,
        ..Size::default()
    };
    for &scenario in Scenario::ALL {
        let cluster = Cluster::new(Spec {
            size: size.clone(),
            ..Spec::new(scenario, 3)
        });
        assert!(!cluster.truth(-1.0, 1.0).is_empty(), "{scenario:?}");
        Cluster::from_site(Site::clone(&cluster)).expect("a valid site");
        assert_eq!(scenario.name().parse(), Ok(scenario));
    }
}

//! The truth says who is harmed, and by what.

use lltop_sim::*;

use crate::sites::*;

/// Jobs 0 to 3 each write lightly from one node to one OST: job `n` from node `n` to OST `n`.
fn four_light_jobs() -> Site {
    let mut site = small_site();
    for n in 0..4 {
        add_job(
            &mut site,
            n,
            n..n + 1,
            n + 1..n + 2,
            8.0,
            Step::io(Op::Write, 400.0, MIB),
        );
    }
    site
}

fn flood(site: &mut Site, user: usize, nodes: std::ops::Range<usize>) -> usize {
    add_job(site, user, nodes, 1..2, 8.0, Step::io(Op::Write, 1e5, MIB))
}

fn victims(harm: &Harm) -> Vec<usize> {
    harm.victims.iter().map(|victim| victim.job).collect()
}

fn culprits(harm: &Harm) -> Vec<usize> {
    let Cause::Load { jobs, .. } = &harm.cause else {
        return Vec::new();
    };
    let mut jobs = Vec::from_iter(jobs.iter().map(|it| it.job));
    jobs.sort_unstable();
    jobs
}

#[test]
fn each_fault_harms_the_jobs_behind_it_while_it_lasts() {
    use FaultKind::*;
    let cases: [(FaultKind, &[usize]); 13] = [
        (
            SlowDisk {
                target: 2,
                reads: 1.0,
                writes: 5.0,
            },
            &[1],
        ),
        (
            SlowDisk {
                target: 2,
                reads: 5.0,
                writes: 1.0,
            },
            &[],
        ),
        (
            SlowClientLink {
                client: 3,
                factor: 50.0,
            },
            &[3],
        ),
        (
            SlowServerLink {
                server: 1,
                factor: 50.0,
            },
            &[0, 1],
        ),
        (
            FewThreads {
                server: 2,
                service: Service::OstIo,
                threads: 2,
            },
            &[2, 3],
        ),
        (
            FewThreads {
                server: 2,
                service: Service::OstIo,
                threads: 32,
            },
            &[],
        ),
        (DeadServer { server: 1 }, &[0, 1]),
        (HungServer { server: 2 }, &[2, 3]),
        (DeadServer { server: 0 }, &[]),
        (FullTarget { target: 4 }, &[3]),
        (FailedHealthCheck { target: 1 }, &[0]),
        (LinkDown { client: 2 }, &[2]),
        (ClearedCounters { target: 1 }, &[]),
    ];
    for (kind, expected) in cases {
        let mut cluster = solve(four_light_jobs());
        cluster
            .add_fault(Fault::new(kind, 100.0..200.0))
            .expect("a valid fault");
        let harm = cluster.harm(150.0);
        assert!(
            harm.iter().all(|it| it.cause == Cause::Fault(0)),
            "{harm:?}"
        );
        assert_eq!(
            Vec::from_iter(harm.iter().flat_map(victims)),
            expected,
            "{kind:?}"
        );
        assert_eq!(
            (cluster.harm(99.0), cluster.harm(300.0)),
            (vec![], vec![]),
            "{kind:?}"
        );
    }
}

#[test]
fn the_slowdown_is_the_one_that_the_client_measures() {
    let mut cluster = solve(four_light_jobs());
    let measure =
        |cluster: &Cluster| rate_and_ms(cluster, "n01", "osc.demo-OST0000-*.stats", "ost_write");
    let usual = measure(&cluster);
    let kind = FaultKind::SlowDisk {
        target: 1,
        reads: 1.0,
        writes: 20.0,
    };
    cluster
        .add_fault(Fault::since(kind, 0.0))
        .expect("a valid fault");
    let (slow, victim) = (measure(&cluster), &cluster.harm(150.0)[0].victims[0]);
    assert_near(victim.throughput, slow.0 / usual.0, 0.01);
    assert_near(victim.slowdown, slow.1 / usual.1, 0.01);
}

#[test]
fn a_lone_job_that_saturates_a_disk_harms_nobody() {
    let mut site = small_site();
    flood(&mut site, 0, 0..8);
    assert_eq!(solve(site).harm(0.0), []);
}

#[test]
fn two_equal_culprits_are_both_named() {
    let mut site = four_light_jobs();
    let both = [flood(&mut site, 4, 4..8), flood(&mut site, 5, 8..12)];
    let harm = solve(site).harm(0.0);
    assert_eq!((harm.len(), culprits(&harm[0])), (1, both.to_vec()));
    assert_eq!(victims(&harm[0]), [0, both[0], both[1]]);
}

#[test]
fn the_busiest_job_is_not_blamed_for_a_slow_disk() {
    let mut site = four_light_jobs();
    let busiest = add_job(
        &mut site,
        4,
        4..6,
        1..2,
        8.0,
        Step::io(Op::Write, 500.0, MIB),
    );
    site.faults.push(Fault::since(
        FaultKind::SlowDisk {
            target: 1,
            reads: 10.0,
            writes: 10.0,
        },
        0.0,
    ));
    let harm = solve(site).harm(10.0);
    assert_eq!(
        (harm.len(), &harm[0].cause, victims(&harm[0])),
        (1, &Cause::Fault(0), vec![0, busiest])
    );
}

#[test]
fn each_scenarios_harm_has_its_stated_cause() {
    use Scenario::*;
    let size = Size {
        clients: 32,
        osts: 4,
        oss: 2,
        ..Size::default()
    };
    for seed in 0..8 {
        let cluster = |scenario| {
            Cluster::new(Spec {
                size: size.clone(),
                ..Spec::new(scenario, seed)
            })
        };
        for scenario in [Quiet, Busy, Steady, Large, Failover] {
            assert_eq!(cluster(scenario).harm(0.0), [], "{scenario:?} {seed}");
        }
        for scenario in [
            Mixed,
            MetadataStorm,
            NoJobstats,
            AwkwardIds,
            BandwidthHog,
            SmallIo,
            HotTarget,
        ] {
            let cluster = cluster(scenario);
            let stated = cluster.expected_finding.as_ref().and_then(|it| it.job);
            let blamed = Vec::from_iter(cluster.harm(0.0).iter().map(culprits));
            assert_eq!(blamed, [Vec::from_iter(stated)], "{scenario:?} {seed}");
        }
        for scenario in [SlowTarget, Queueing, LockFight] {
            let harm = cluster(scenario).harm(0.0);
            assert_eq!(
                harm.first().map(|it| &it.cause),
                Some(&Cause::Fault(0)),
                "{scenario:?} {seed}"
            );
        }
    }
}

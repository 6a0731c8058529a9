//! Laws that hold on any site.

use lltop_sim::*;

use crate::sites::*;

/// A site with bulk loads from light to far too heavy, and faults from second 0 on.
fn random_site(seed: u64) -> Site {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut site = small_site();
    for node in 0..12 {
        let op = if random.bool() { Op::Read } else { Op::Write };
        let step = Step::io(
            op,
            10_f64.powf(4.0 * random.f64()),
            KIB << random.u32(2..13),
        );
        let first = random.usize(1..5);
        let targets = first..random.usize(first + 1..=5);
        add_job(
            &mut site,
            node,
            node..node + 1,
            targets,
            random.u32(1..16).into(),
            step,
        );
    }
    let factor = 1.0 + 50.0 * random.f64();
    let faults = [
        FaultKind::SlowDisk {
            target: random.usize(1..5),
            reads: factor,
            writes: factor,
        },
        FaultKind::SlowClientLink {
            client: random.usize(..12),
            factor,
        },
        FaultKind::SlowServerLink { server: 2, factor },
        FaultKind::FewThreads {
            server: 1,
            service: Service::OstIo,
            threads: random.u32(2..20),
        },
    ];
    site.faults.extend(
        faults
            .into_iter()
            .filter(|_| random.bool())
            .map(|it| Fault::since(it, 0.0)),
    );
    site
}

#[test]
fn no_disk_thread_pool_or_client_exceeds_its_limit() {
    const SLACK: f64 = 1.02;
    for seed in 0..300 {
        let cluster = solve(random_site(seed));
        let truth = cluster.truth(0.0, 1000.0);
        let per_s = |keep: &dyn Fn(&Traffic) -> bool, amount: &dyn Fn(&Traffic) -> f64| {
            truth.iter().filter(|it| keep(it)).map(amount).sum::<f64>() / 1000.0
        };
        for flow in &truth {
            assert!(
                flow.round_trip_us as f64 / 1e9 <= 8.0 * SLACK,
                "{seed}: {flow:?}"
            );
        }
        for target in cluster.osts() {
            let disk = cluster.targets[target].disk;
            let seeks =
                |it: &Traffic| it.count as f64 * disk.access_us / 1e6 / f64::from(disk.parallelism);
            let utilization = per_s(&|it| it.target == target, &|it| {
                seeks(it) + it.bytes as f64 / disk.bytes_per_s
            });
            assert!(utilization <= SLACK, "{seed}: {utilization}");
        }
        for fault in &cluster.faults {
            if let FaultKind::FewThreads {
                server, threads, ..
            } = fault.kind
            {
                let busy = per_s(&|it| cluster.targets[it.target].server == server, &|it| {
                    it.service_us as f64 / 1e6
                });
                assert!(
                    busy <= f64::from(threads) * SLACK,
                    "{seed}: {busy} of {threads} threads"
                );
            }
        }
    }
}

#[test]
fn a_fault_changes_nothing_before_it_begins() {
    for seed in 0..20 {
        let mut cluster = solve(random_site(seed));
        let before = read(&cluster, "oss1", "*.*.{stats,job_stats,brw_stats}", 50.0);
        cluster
            .add_fault(Fault::failover(1, 2, [50.5, 60.0, 70.0]))
            .expect("a valid fault");
        assert_eq!(
            read(&cluster, "oss1", "*.*.{stats,job_stats,brw_stats}", 50.0),
            before
        );
    }
}

#[test]
fn every_histogram_counts_every_request_and_no_bucket_falls() {
    for seed in 0..20 {
        let cluster = solve(random_site(seed));
        let texts = [-0.01, 0.0, 0.01, 0.02, 5.0]
            .map(|now| read(&cluster, "oss1", "osd-*.demo-OST0001.brw_stats", now));
        let requests: u64 = cluster
            .truth_on(2, -100.0, 5.0)
            .iter()
            .map(|it| it.count)
            .sum();
        for title in [
            "pages per bulk",
            "disk I/Os in flight",
            "I/O time",
            "disk I/O size",
        ] {
            let tables = texts.each_ref().map(|text| table(text, title));
            assert_eq!(
                tables[4].iter().map(|row| row.1 + row.2).sum::<u64>(),
                requests
            );
            for pair in tables.windows(2) {
                let has_grown = |old: &(String, u64, u64)| {
                    pair[1]
                        .iter()
                        .any(|new| new.0 == old.0 && new.1 >= old.1 && new.2 >= old.2)
                };
                assert!(pair[0].iter().all(has_grown), "{seed}: {pair:?}");
            }
        }
    }
}

#[test]
fn an_invalid_site_is_an_error() {
    let mut cluster = solve(small_site());
    let error = cluster
        .add_fault(Fault::clear(5, 0.0))
        .expect_err("no such target");
    assert_eq!(
        error.to_string(),
        "there is no target with index 5; use an index below 5"
    );
    let mut site = small_site();
    site.targets[0].disk.bytes_per_s = f64::NAN;
    assert!(matches!(
        Cluster::from_site(site),
        Err(SiteError::OutOfRange { .. })
    ));
}

//! Experiments that were run on real Lustre 2.16.1, repeated with the same demand and limits. The
//! expected values were measured there.

use lltop_sim::*;

use crate::sites::*;

const OST_IO: &str = "ost.OSS.ost_io.stats";

/// The lab's virtual disks serve one request at a time, and are limited to `per_s` of them.
fn throttled(per_s: f64, journal_writes: f64) -> Disk {
    Disk {
        access_us: 1e6 / per_s,
        bytes_per_s: 1e12,
        parallelism: 1,
        journal_writes,
        nonrotational: false,
    }
}

/// Two nodes each read or write 4 x 256 KiB a second on every OST, one request at a time.
fn even_load(op: Op) -> Site {
    let mut site = small_site();
    site.version = Version::V2_16;
    for node in 0..2 {
        add_job(
            &mut site,
            node,
            node..node + 1,
            1..5,
            1.0,
            Step::io(op, 4.0, 256 * KIB),
        );
    }
    site
}

fn export(ost: usize, node: usize) -> String {
    format!(
        "obdfilter.demo-OST000{ost}.exports.198.18.0.{}@o2ib.stats",
        node + 1
    )
}

fn osc(ost: usize) -> String {
    format!("osc.demo-OST000{ost}-*.stats")
}

/// The label of the `I/O time` bucket that has the most writes.
fn usual_write_ms(cluster: &Cluster, host: &str, ost: usize) -> Option<String> {
    let text = read(
        cluster,
        host,
        &format!("osd-*.demo-OST000{ost}.brw_stats"),
        200.0,
    );
    let rows = table(&text, "I/O time").into_iter().filter(|row| row.2 > 0);
    rows.max_by_key(|row| row.2).map(|row| row.0)
}

#[test]
fn a_disk_that_is_slow_to_write_shows_everywhere_but_in_the_write_time_of_exports() {
    let mut site = even_load(Op::Write);
    site.targets[3].disk = throttled(16.0, 2.0);
    let cluster = solve(site);
    let (rate, slow_ms) = rate_and_ms(&cluster, "oss2", &export(2, 0), "write");
    assert_near(rate, 2.6, 0.1);
    assert_near(
        slow_ms,
        rate_and_ms(&cluster, "oss2", &export(3, 0), "write").1,
        0.05,
    );
    assert_near(
        rate_and_ms(&cluster, "n01", &osc(2), "ost_write").1,
        380.0,
        0.1,
    );
    assert_near(
        rate_and_ms(&cluster, "oss2", OST_IO, "ost_write").1,
        157.0,
        0.1,
    );
    assert!(rate_and_ms(&cluster, "oss1", OST_IO, "ost_write").1 < 20.0);
    assert!(rate_and_ms(&cluster, "oss2", OST_IO, "req_waittime").1 < 1.0);
    // The data took 65 to 129 ms, and the journal the rest.
    assert!(matches!(
        usual_write_ms(&cluster, "oss2", 2).as_deref(),
        Some("128:" | "256:")
    ));
    assert_eq!(usual_write_ms(&cluster, "oss2", 3).as_deref(), Some("1:"));
}

#[test]
fn a_disk_that_is_slow_to_read_shows_in_the_read_time_of_exports() {
    let mut site = even_load(Op::Read);
    site.targets[3].disk = throttled(6.0, 0.0);
    let cluster = solve(site);
    let (rate, ms) = rate_and_ms(&cluster, "oss2", &export(2, 0), "read");
    assert_near(rate, 3.0, 0.1);
    assert_near(ms, 330.0, 0.1);
    assert_near(
        rate_and_ms(&cluster, "oss2", &export(3, 0), "read").0,
        4.0,
        0.01,
    );
}

#[test]
fn many_writers_and_few_threads_make_requests_wait_outside_the_service_time() {
    let mut site = small_site();
    site.targets[3].disk = throttled(60.0, 0.8);
    site.clients[0].max_rpcs_in_flight = 32;
    add_job(
        &mut site,
        0,
        0..1,
        3..4,
        32.0,
        Step::io(Op::Write, 1e4, 128 * KIB),
    );
    let kind = FaultKind::FewThreads {
        server: 2,
        service: Service::OstIo,
        threads: 7,
    };
    site.faults.push(Fault::since(kind, 0.0));
    let cluster = solve(site);
    let (rate, wait_ms) = rate_and_ms(&cluster, "oss2", OST_IO, "req_waittime");
    assert_near(rate, 33.0, 0.1);
    assert_near(wait_ms, 800.0, 0.1);
    let service_ms = rate_and_ms(&cluster, "oss2", OST_IO, "ost_write").1;
    assert_near(service_ms, 7.0 / 33.0 * 1e3, 0.1);
    assert_near(
        rate_and_ms(&cluster, "n01", &osc(2), "ost_write").1,
        wait_ms + service_ms,
        0.01,
    );
    assert_eq!(
        read(&cluster, "oss2", "ost.OSS.ost_io.threads_*", 100.0),
        "ost.OSS.ost_io.threads_max=7\nost.OSS.ost_io.threads_min=3\nost.OSS.ost_io.threads_started=7\n"
    );
}

#[test]
fn a_job_can_saturate_a_disk_while_no_request_waits_for_a_thread() {
    let mut site = small_site();
    site.targets[1].disk = throttled(70.0, 0.3);
    let victim = add_job(
        &mut site,
        1,
        1..2,
        1..5,
        1.0,
        Step::io(Op::Write, 4.0, 256 * KIB),
    );
    let alone = solve(site.clone());
    let hog = add_job(
        &mut site,
        0,
        0..1,
        1..2,
        20.0,
        Step::io(Op::Write, 1e4, 256 * KIB),
    );
    let cluster = solve(site);
    assert!(rate_and_ms(&alone, "oss1", OST_IO, "ost_write").1 < 20.0);
    assert_near(
        rate_and_ms(&cluster, "oss1", OST_IO, "ost_write").1,
        170.0,
        0.2,
    );
    assert!(rate_and_ms(&cluster, "oss1", OST_IO, "req_waittime").1 < 1.0);
    let handler_ms = |cluster| rate_and_ms(cluster, "oss1", &export(0, 1), "write").1;
    assert_near(handler_ms(&cluster), handler_ms(&alone), 0.05);

    assert_eq!(alone.harm(100.0), []);
    let [
        Harm {
            cause: Cause::Load { jobs, bottlenecks },
            victims,
        },
    ] = &cluster.harm(100.0)[..]
    else {
        panic!("{:?}", cluster.harm(100.0));
    };
    assert_eq!(
        (jobs.len(), jobs[0].job, &bottlenecks[..]),
        (1, hog, &[Resource::Disk(1)][..])
    );
    assert_eq!(
        (victims.len(), victims[0].job, &victims[0].targets[..]),
        (1, victim, &[1][..])
    );
}

#[test]
fn a_slow_client_link_shows_in_that_clients_reads_on_every_ost_from_2_15() {
    let with_slow_link = |version| {
        let mut site = even_load(Op::Read);
        site.version = version;
        site.clients[0].link.bytes_per_s = 20e6 / 8.0;
        solve(site)
    };
    let cluster = with_slow_link(Version::V2_16);
    for (host, ost) in [("oss1", 0), ("oss1", 1), ("oss2", 2), ("oss2", 3)] {
        // Real socket buffers hide part of the transfer from the server.
        assert_near(
            rate_and_ms(&cluster, host, &export(ost, 0), "read").1,
            297.0,
            0.45,
        );
        assert!(rate_and_ms(&cluster, host, &export(ost, 1), "read").1 < 11.0);
    }
    let older = with_slow_link(Version::V2_14);
    assert!(rate_and_ms(&older, "oss1", &export(0, 0), "read").1 < 11.0);
    assert!(rate_and_ms(&older, "n01", &osc(0), "ost_read").1 > 297.0);
}

#[test]
fn zfs_has_no_disk_times_for_writes() {
    let mut site = even_load(Op::Write);
    site.targets[1].backend = Backend::Zfs;
    let cluster = solve(site);
    assert_eq!(usual_write_ms(&cluster, "oss1", 0), None);
    assert!(usual_write_ms(&cluster, "oss1", 1).is_some());
    let sizes = table(
        &read(&cluster, "oss1", "osd-zfs.*.brw_stats", 0.0),
        "disk I/O size",
    );
    assert_eq!(sizes, [("256K:".to_owned(), 0, 800)]);
}

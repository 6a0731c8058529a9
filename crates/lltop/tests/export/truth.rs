//! Prometheus scrapes one exporter and three through a reset and a failover, and gets the truth.

use lltop_sim::{Op, Traffic};
use lltop_testkit::exporter::Exporter;
use lltop_testkit::run::lltop;
use lltop_testkit::{eventually, program};

use crate::packaging;
use crate::prometheus::Prometheus;
use crate::story::Story;

const JOBS: [&str; 2] = ["one", "three"];

/// `demo-OST0005`; and `demo-OST0000`, which moves from oss1 to oss2.
const CLEARED: usize = 7;
const MOVED: usize = 2;
const OSS2: usize = 3;

fn written(traffic: &Traffic) -> u64 {
    u64::from(traffic.op == Op::Write) * traffic.bytes
}

fn getattrs(traffic: &Traffic) -> u64 {
    u64::from(traffic.op == Op::Getattr) * traffic.count
}

/// What `selector` rose by in Prometheus's sight: like `rate()`, it misses each first value.
fn rise(selector: &str) -> String {
    format!("sum(max_over_time({selector}[1h]) - min_over_time({selector}[1h]))")
}

/// That `query` is within `tolerance` of `expected`, for each job in place of `JOB`.
fn near(prometheus: &Prometheus, query: &str, expected: f64, tolerance: f64) -> Result<(), String> {
    JOBS.into_iter().try_for_each(|job| {
        let query = query.replace("JOB", &format!("job='{job}'"));
        let value = prometheus.value(&query)?;
        let is_near = (value - expected).abs() <= expected * tolerance;
        let wrong = format!("{query} is {value}, not {expected}");
        is_near.then_some(()).ok_or(wrong)
    })
}

#[test]
fn prometheus_gets_the_truth_through_a_reset_and_a_failover() {
    let Some(program) = program("prometheus") else {
        return;
    };
    let mut story = Story::new();
    let shell = story.remote_shell();
    let exporters = ["mds[1-2],oss[1-4]", "mds[1-2]", "oss[1-2]", "oss[3-4]"].map(|servers| {
        let mut patient = lltop("export -i1 --timeout=100 --numeric");
        Exporter::start(patient.args(["--remote-shell", &shell, servers]))
    });
    let demo = Exporter::start(&mut lltop("demo export --scenario=steady --per-target"));
    let addresses = Vec::from_iter(exporters.iter().map(|it| it.address.as_str()));
    let jobs = [
        ("one", addresses[..1].to_vec()),
        ("three", addresses[1..].to_vec()),
    ];
    let prometheus = Prometheus::start(&program, &demo.address, &jobs);
    let near = |query: &str, expected, tolerance| near(&prometheus, query, expected, tolerance);
    let settles =
        |query: &str, expected, tolerance| eventually(|| near(query, expected, tolerance));
    let all_written = rise("lustre_write_bytes_total{JOB}");

    settles("count(lustre_lock_operations_total{JOB})", 10.0, 0.0);
    settles("min(lltop_job_stats_on{JOB})", 1.0, 0.0);
    settles("sum(lltop_server_up{JOB})", 6.0, 0.0);
    story.run_until(|story| {
        let truth = story.truth(story.now_s - 6.0, story.now_s, written) / 6.0;
        near("sum(rate(lustre_write_bytes_total{JOB}[6s]))", truth, 0.15)?;
        near(
            "sum(rate(lustre_job_write_bytes_total{JOB}[6s]))",
            truth,
            0.15,
        )
    });
    let before_s = story.now_s;
    settles(&all_written, story.truth(0.0, before_s, written), 0.0);

    // No read falls between the last one and the reset, so none can see that half second.
    story.clear(CLEARED, before_s + 0.5);
    let unseen = story.truth(before_s, before_s + 0.5, |traffic| {
        u64::from(traffic.target == CLEARED) * written(traffic)
    });
    assert!(unseen > 0.0);
    story.fail_over(
        MOVED,
        OSS2,
        [0.0, 0.5, 3.0].map(|later_s| before_s + later_s),
    );
    story.skip_to(before_s + 1.0);
    settles("sum(lustre_recovering{JOB, server='oss2'})", 1.0, 0.0);
    let moved = "lustre_write_bytes_total{JOB, target='demo-OST0000', server='oss2'}";
    story.run_until(|_| near(&format!("changes({moved}[1h]) >= bool 4"), 1.0, 0.0));

    let truth = story.truth(0.0, story.now_s, written) - unseen;
    settles(&all_written, truth, 0.0);
    settles(&rise("lustre_client_write_bytes_total{JOB}"), truth, 0.0);
    settles(
        "sum(rate(lustre_write_bytes_total{JOB}[1h])) * 3600",
        truth,
        0.05,
    );
    // Jobs are read a moment after clients, and their untagged rest is an estimate.
    settles(&rise("lustre_job_write_bytes_total{JOB}"), truth, 0.02);
    settles(&rise("lustre_user_write_bytes_total{JOB}"), truth, 0.02);
    let of_moved = |traffic: &Traffic| u64::from(traffic.target == MOVED) * written(traffic);
    settles(
        &rise(moved),
        story.truth(before_s, story.now_s, of_moved),
        0.0,
    );
    let on_mdts = "{JOB, component='mdt', operation='getattr'}";
    let truth = story.truth(0.0, story.now_s, getattrs);
    settles(&rise(&format!("lustre_stats_total{on_mdts}")), truth, 0.0);
    settles(&rise("lustre_failovers_total{JOB}"), 1.0, 0.0);
    settles(&rise("lustre_evictions_total{JOB}"), 1.0, 0.0);
    settles(
        "min(rate(lltop_gaps_total{JOB, target=~'.*OST000[05]'}[1h]) > bool 0)",
        1.0,
        0.0,
    );
    for metric in lltop_output::prometheus::MetricFamily::all() {
        let name = metric.name();
        let needs_clients = name.contains("_mount_") || name.contains("_round_trip_");
        // The simulated version has no `eviction_count`.
        let is_absent = needs_clients || name == "lustre_dropped_connections_total";
        if name.ends_with("_total") && name != "lustre_exports_total" && !is_absent {
            let falls = prometheus.value(&format!("sum(resets({name}[1h]))"));
            assert_eq!(falls, Ok(0.0), "{name}");
        }
    }

    let culprit = story
        .cluster
        .expected_finding
        .as_ref()
        .and_then(|it| it.job);
    let id = story.cluster.jobs[culprit.unwrap()].id.unwrap();
    let truth = story.truth(0.0, story.now_s, |traffic| {
        u64::from(traffic.job == culprit) * getattrs(traffic)
    });
    for job in JOBS {
        let own = format!("lustre_job_stats_total{{job='{job}',jobid='{id}',operation='getattr'}}");
        settles(&rise(&own), truth, 0.0);
        packaging::every_dashboard_query_has_data(&prometheus, job);
    }
    packaging::the_dashboard_shows_names(&prometheus);
    packaging::other_exporters_dashboards_have_data(&prometheus);
}

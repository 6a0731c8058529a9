//! `lltop why` as users run it: on the demo, through a remote shell, and on a recording.

use std::process::{Command, Stdio};

use lltop_testkit::Programs;
use lltop_testkit::run::{json, labels, list, lltop, refusal, stdout};
use lltop_testkit::stand_in::StandIn;
use serde_json::{Value, json};

const SERVERS: &str = "mds[1-2] oss[1-4]";

fn demo(scenario: &str) -> Command {
    lltop(&format!("demo why --duration 4 --scenario {scenario}"))
}

fn kinds(report: &Value, of: &str) -> Vec<String> {
    labels(list(report, of), &["kind"])
}

fn through(stand_in: &StandIn, flags: &str) -> Command {
    let mut command = lltop(&format!("why --numeric {flags} {SERVERS}"));
    command.arg("--remote-shell").arg(stand_in.remote_shell());
    command
}

#[test]
fn each_cause_of_the_demo_is_one_incident() {
    let causes = [
        ("metadata-storm", "metadata_storm"),
        ("two-culprits", "metadata_storm"),
        ("bandwidth-hog", "bandwidth_hog"),
        ("small-io", "small_io"),
        ("hot-target", "hot_target"),
        ("lock-fight", "lock_fight"),
        ("slow-target", "slow_target"),
        ("slow-mdt", "slow_target"),
        ("slow-server", "slow_target"),
        ("slow-client", "slow_client"),
        ("queueing", "queueing"),
        ("dead-server", "server_unreachable"),
        ("recovery", "recovery"),
        ("target-full", "target_full"),
        ("inodes-full", "inodes_full"),
        ("unhealthy", "unhealthy"),
        ("frozen-client", "eviction"),
    ];
    for some in causes.chunks(4) {
        let start = |it: &(&str, _)| {
            let mut command = demo(it.0);
            command
                .args(["--format", "json"])
                .stdout(Stdio::piped())
                .spawn()
                .unwrap()
        };
        for (child, (scenario, kind)) in
            Vec::from_iter(some.iter().map(start)).into_iter().zip(some)
        {
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success(), "{scenario}");
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(kinds(&report, "findings"), [*kind], "{scenario}: {report}");
            assert_ne!(report["status"], "ok", "{scenario}");
            if *scenario == "two-culprits" {
                assert_eq!(list(&report["findings"][0], "culprits").len(), 2);
            }
        }
    }
}

#[test]
fn a_busy_file_system_and_a_lone_job_are_healthy() {
    let page = stdout(&mut demo("busy"));
    assert!(
        page.starts_with("OK: Lustre is healthy; look elsewhere."),
        "{page}"
    );
    assert!(page.contains("Checked and healthy"), "{page}");
    let report = json(&mut demo("lone-job"));
    assert_eq!(
        (&report["status"], &report["findings"]),
        (&json!("ok"), &json!([]))
    );
    assert_eq!(kinds(&report, "remarks"), ["bandwidth_hog"]);
    assert!(
        !report["remarks"].to_string().contains("suspend"),
        "{report}"
    );
}

#[test]
fn clients_alone_show_a_slow_mdt_and_small_requests_and_call_a_busy_system_healthy() {
    for (scenario, expected) in [
        ("slow-mdt", &["slow_target"][..]),
        ("small-io", &["small_io"]),
        ("busy", &[]),
    ] {
        let report = json(demo(scenario).args(["--source", "clients"]));
        assert_eq!(kinds(&report, "findings"), expected, "{report}");
        assert!(
            scenario != "busy" || report["remarks"] == json!([]),
            "{report}"
        );
    }
}

#[test]
fn a_target_that_was_gone_before_the_run_is_found_through_the_mds() {
    let stand_in = StandIn::new(&[
        "--scenario",
        "busy",
        "--failover",
        "5",
        "2",
        "-60",
        "5000",
        "5100",
    ]);
    let report = json(&mut through(&stand_in, "--duration 12"));
    assert_eq!(kinds(&report, "findings"), ["target_missing"], "{report}");
    assert_eq!(report["findings"][0]["where"], json!(["demo-OST0003"]));
}

#[test]
fn some_of_the_servers_are_not_enough_for_an_all_clear() {
    let stand_in = StandIn::new(&["--scenario", "busy"]);
    let mut command = lltop("why --duration 4 --numeric mds1 oss1 --remote-shell");
    let report = json(command.arg(stand_in.remote_shell()));
    assert_eq!(report["status"], "unknown", "{report}");
    assert!(
        report["notices"].to_string().contains("Name every server"),
        "{report}"
    );
}

#[test]
fn a_period_that_was_hardly_recorded_is_not_called_healthy() {
    let folder = Programs::default();
    let recording = folder.file("busy");
    stdout(lltop("demo --scenario busy -c 2 -i 1 --record").arg(&recording));
    let status = |flags: &str| {
        json(lltop(&format!("why {flags} --replay")).arg(&recording))["status"].clone()
    };
    assert_eq!(
        [status(""), status("--from=-3h --to=now")],
        ["ok", "unknown"]
    );
}

#[test]
fn the_page_fits_a_ticket_and_has_every_part() {
    let page = stdout(&mut demo("slow-target"));
    for part in [
        "Cause:",
        "/dev/sdb on oss2",
        "Responsible: No job",
        "Affected:",
        "Measured:",
        "AWAIT ",
        "WRITE(MBps)",
        "Next:",
    ] {
        assert!(page.contains(part), "{part}: {page}");
    }
    assert!(
        page.lines().all(|line| line.chars().count() <= 100),
        "{page}"
    );
    assert!(!page.contains('\x1b'), "{page:?}");
}

#[test]
fn a_server_that_hangs_is_reported_and_the_rest_is_not_called_healthy() {
    let stand_in = StandIn::new(&["--scenario", "busy"]);
    let real = std::fs::read_to_string(stand_in.remote_shell()).unwrap();
    (stand_in.programs).add(
        "remote-shell",
        &format!("[ \"$1\" != oss2 ] || exec sleep 600\n{real}"),
    );
    let report = json(&mut through(&stand_in, "--duration 4 --timeout 3"));
    assert_eq!(
        kinds(&report, "findings"),
        ["server_unreachable"],
        "{report}"
    );
    assert_eq!(report["findings"][0]["where"], json!(["oss2"]));
    assert_eq!(
        report["findings"][0]["since"],
        Value::Null,
        "it never responded"
    );
    assert_eq!(report["complete"], false);
    // The other servers' sum is not the file system's load.
    let page = stdout(&mut through(&stand_in, "--duration 4 --timeout 3"));
    assert!(
        page.contains("Looked at") && !page.contains("at the end"),
        "{page}"
    );
}

#[test]
fn muted_work_becomes_a_remark_and_a_failure_cannot_be_muted() {
    let folder = Programs::default();
    folder.put("config.toml", "[findings]\nmute = ['job=*', 'target=*']\n");
    let report = |scenario| {
        let stand_in = StandIn::new(&["--scenario", scenario]);
        json(through(&stand_in, "--duration 4").env("LLTOP_CONFIG", folder.file("config.toml")))
    };
    let storm = report("metadata-storm");
    assert_eq!(kinds(&storm, "findings"), [""; 0], "{storm}");
    assert!(
        kinds(&storm, "remarks").contains(&"metadata_storm".to_owned()),
        "{storm}"
    );
    assert_eq!(kinds(&report("recovery"), "findings"), ["recovery"]);

    folder.put("config.toml", "[findings]\nmute = ['backup']\n");
    let message = refusal(
        lltop("why oss1").env("LLTOP_CONFIG", folder.file("config.toml")),
        2,
    );
    assert!(message.contains("cannot mute 'backup'"), "{message}");
}

#[test]
fn a_recording_is_explained_without_commands_for_its_old_jobs() {
    let folder = Programs::default();
    let recording = folder.file("storm.mcap");
    stdout(lltop("demo --scenario metadata-storm -c 4 -i 0.5 --record").arg(&recording));
    let report = json(lltop("why --from=-10m --replay").arg(&recording));
    assert_eq!(kinds(&report, "findings"), ["metadata_storm"], "{report}");
    assert_eq!(list(&report["findings"][0], "culprits").len(), 1);
    assert!(!report.to_string().contains("scontrol"), "{report}");

    let message = refusal(
        lltop("why --from 2001-01-01 --to 2001-01-02 --replay").arg(&recording),
        1,
    );
    assert!(message.contains("the recording runs from"), "{message}");
}

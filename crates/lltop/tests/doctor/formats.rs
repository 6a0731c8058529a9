//! Every form of the output, on one client with an OST that is 80% full.

use lltop_testkit::exporter::assert_promtool_accepts;
use lltop_testkit::run::json_lines;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Run};
use crate::space::df;

fn print(flags: &str) -> Run {
    let cluster = Cluster::new();
    let node = cluster.node("c1");
    node.mounts("fs")
        .params("devices=\n 0 UP mgc MGC192.0.2.1@tcp uuid 4")
        .answers("lfs df", &df("fs", &[(80, 20), (50, 50)]));
    node.answers("ethtool -S lo", "pps_allowance_exceeded: 7\n")
        .answers("cat /proc/uptime", "20.0 1.0\n");
    node.answers("dmesg", "[10.000000] Lustre: fs: something\n[10.000001] Lustre: Skipped 4 previous similar messages\n");
    let run = cluster.run(&format!(
        "c1 --check ost-fill,obd-devices,ena,kernel-log {flags}"
    ));
    assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    run
}

#[test]
fn json_and_csv() {
    let document: Value = serde_json::from_str(&print("--format json").stdout).unwrap();
    assert_eq!(
        (&document["schema"], &document["status"]),
        (&json!(1), &json!("warning"))
    );
    let keys = Vec::from_iter(document["findings"][0].as_object().unwrap().keys());
    assert_eq!(
        keys,
        ["check", "severity", "nodes", "subject", "message", "advice"]
    );
    print("--format csv").says(
        "check,severity,nodes,subject,message,advice\nost-fill,warning,c1,fs-OST0000,\"80.0% full",
    );
}

#[test]
fn nagios_is_one_line_with_performance_data() {
    let line = "LUSTRE WARNING - 1 warning on 1 node; ost-fill c1: fs-OST0000: 80.0% full, 20.0 KiB available \
                | nodes=1 critical=0 warning=1 unknown=0 max_log_events=5 max_obd_devices=1 max_target_fill=80.0%\n";
    assert_eq!(print("--format nagios").stdout, line);
}

#[test]
fn prometheus_text_passes_promtool() {
    let run = print("--format prometheus");
    for sample in [
        "lltop_doctor_check_status{check=\"ost-fill\"} 1",
        "lltop_doctor_target_fill_ratio{fs=\"fs\",target=\"fs-OST0001\"} 0.5",
        "lltop_doctor_obd_devices{node=\"c1\"} 1",
        "lltop_doctor_ena_allowance_exceeded_total{node=\"c1\",interface=\"lo\",allowance=\"pps\"} 7",
        "lltop_doctor_log_events{node=\"c1\",kind=\"other\"} 5",
    ] {
        run.says(sample);
    }
    assert_promtool_accepts(&run.stdout);
}

#[test]
fn every_emf_document_holds_what_its_directive_names() {
    let run = print("--format emf --instance-id i-0abc");
    let documents = json_lines(&run.stdout);
    for document in &documents {
        assert!(document["_aws"]["Timestamp"].as_u64().unwrap() > 1_700_000_000_000);
        let directive = &document["_aws"]["CloudWatchMetrics"][0];
        assert!(document[directive["Metrics"][0]["Name"].as_str().unwrap()].is_number());
        let dimensions = directive["Dimensions"][0].as_array().unwrap();
        assert!(
            dimensions
                .iter()
                .all(|name| document[name.as_str().unwrap()].is_string())
        );
        assert_eq!(
            (&dimensions[0], &document["InstanceId"]),
            (&json!("InstanceId"), &json!("i-0abc"))
        );
    }
    let fill = documents
        .iter()
        .find(|document| document["Target"] == "fs-OST0000")
        .unwrap();
    assert_eq!(fill["TargetFillPercent"], 80.0);
}

#[test]
fn a_nodes_text_stays_text() {
    let cluster = Cluster::new();
    cluster
        .node("c1")
        .params("health_check=device =a|b\x1b[2J reported unhealthy");
    for format in ["table", "json", "csv", "nagios"] {
        assert!(
            !cluster
                .run(&format!("c1 --check health --format {format}"))
                .says("[2J")
                .stdout
                .contains('\x1b')
        );
    }
    assert_eq!(
        cluster
            .run("c1 --check health --format nagios")
            .stdout
            .matches('|')
            .count(),
        1
    );
    cluster.run("c1 --check health --format csv").says(",'=a|b");
}

//! What ships beside the exporter: its page of the manual, the rules and the dashboard.

use std::collections::BTreeSet;
use std::process::Command;

use lltop_model::observation::ObservationKind;
use lltop_output::prometheus::MetricFamily;
use lltop_testkit::{eventually, program, project_root};
use serde_json::Value;

use crate::prometheus::Prometheus;

fn shipped(path: &str) -> String {
    std::fs::read_to_string(project_root().join(path)).expect("a shipped file")
}

/// With Grafana's variables filled in.
fn dashboard_queries(job: &str) -> Vec<String> {
    let dashboard: Value =
        serde_json::from_str(&shipped("packaging/grafana/lltop.json")).expect("JSON");
    let panels = dashboard["panels"].as_array().into_iter().flatten();
    let targets = panels.filter_map(|panel| panel["targets"].as_array());
    let of_panels = targets.flatten().filter_map(|it| it["expr"].as_str());
    let variables = dashboard["templating"]["list"].as_array();
    let of_variables = variables.into_iter().flatten().filter_map(|variable| {
        let call = variable["query"].as_str()?.strip_prefix("label_values(")?;
        Some(call.rsplit_once(',')?.0)
    });
    let fill = |query: &str| {
        query
            .replace("$job", job)
            .replace("$fs", "demo")
            .replace("$__rate_interval", "1m")
            .replace("$__range", "1h")
    };
    of_panels.chain(of_variables).map(fill).collect()
}

#[track_caller]
fn has_data(prometheus: &Prometheus, query: &str) {
    eventually(|| {
        let values = prometheus.history(query)?;
        values.first().copied().ok_or(format!("no data: {query}"))
    });
}

pub fn every_dashboard_query_has_data(prometheus: &Prometheus, job: &str) {
    let queries = dashboard_queries(job);
    assert!(queries.len() > 30);
    for query in queries {
        // Several exporters each see a part of the usage, which must not be shown as the whole.
        if job == "three" && query.contains("lustre_owner_") {
            assert_eq!(prometheus.value(&format!("absent({query})")), Ok(1.0));
            continue;
        }
        // The rest has a series only once it has had traffic.
        has_data(
            prometheus,
            &query.replace(r#"rest="true""#, r#"rest=~"true|""#),
        );
    }
}

/// The job `lltop` scrapes the demo, which has names.
pub fn the_dashboard_shows_names(prometheus: &Prometheus) {
    let queries = dashboard_queries("lltop");
    let joins = Vec::from_iter(queries.iter().filter(|query| query.contains("group_left")));
    assert_eq!(joins.len(), 9);
    for query in joins {
        let nameless = "on (host, user_name) vector(1)";
        has_data(prometheus, &format!("({query}) unless {nameless}"));
    }
}

pub fn other_exporters_dashboards_have_data(prometheus: &Prometheus) {
    for query in [
        "lustre_available_kilobytes{instance='oss1:9169', group='lustre', component='ost'} / lustre_capacity_kilobytes",
        "lustre_inodes_free{instance='mds1:9169', component='mdt'} / lustre_inodes_maximum",
        "lustre_health_check{instance='oss1:9169'} == 1",
        "lustre_exports_total{instance='oss1:9169', target=~'demo-OST.*'}",
        "irate(lustre_job_write_bytes_total{instance='oss1:9169', jobid='1001', target!=''}[1m]) > 0",
        "rate(lustre_read_bytes_total{instance='oss1:32221', operation='read'}[1m]) > 0",
        "rate(lustre_job_write_samples_total{instance='oss1:32221', operation='write_bytes'}[1m]) > 0",
    ] {
        has_data(prometheus, query);
    }
}

#[test]
fn the_manual_lists_every_metric_and_no_other() {
    let manual = shipped("docs/reference/prometheus.md");
    let (_, from_list) = manual.split_once("\n## Metrics\n").unwrap();
    let rows = from_list.split("\n## ").next().unwrap().lines();
    let first_cells = rows.filter_map(|row| row.strip_prefix("| ")?.split('|').next());
    let listed: BTreeSet<_> = first_cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();
    let all: BTreeSet<_> = MetricFamily::all().map(|metric| metric.name()).collect();
    assert_eq!(listed, all);
}

#[test]
fn every_alert_has_a_runbook_and_a_test_and_asks_for_real_metrics() {
    let rules = shipped("packaging/prometheus/alerts.yml");
    let tests = shipped("packaging/prometheus/alerts-test.yml");
    for rule in rules.split("- alert: ").skip(1) {
        let name = rule.lines().next().unwrap();
        assert!(rule.contains("runbook:"), "{name}");
        assert!(tests.contains(&format!("alertname=\"{name}\"")), "{name}");
    }
    assert_metrics_exist(&rules);
}

#[track_caller]
fn assert_metrics_exist(text: &str) {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for word in words.filter(|word| word.starts_with("lustre_") || word.starts_with("lltop_")) {
        let is_of = |family: MetricFamily| {
            let suffix = word.strip_prefix(family.name());
            matches!(suffix, Some("" | "_bucket" | "_sum" | "_count"))
        };
        assert!(MetricFamily::all().any(is_of), "{word}");
    }
}

#[test]
fn the_dashboard_asks_for_real_metrics() {
    assert_metrics_exist(&dashboard_queries("lltop").join(" "));
}

#[test]
fn every_kind_of_finding_has_an_alert() {
    use ObservationKind::*;
    let rules = shipped("packaging/prometheus/alerts.yml");
    for kind in ObservationKind::FINDINGS {
        // These alerts use the metrics that the findings are made from.
        let alert = match kind {
            TargetMissing => "LustreTargetMissing",
            Unhealthy => "LustreServerUnhealthy",
            TargetFull => "LustreTargetFull",
            InodesFull => "LustreInodesLow",
            Eviction => "LustreClientsEvicted",
            Recovery => "LustreRecoveryLong",
            _ => kind.name(),
        };
        let mut lines = rules
            .lines()
            .filter(|it| it.contains("alert: ") || it.contains("lltop_finding{"));
        assert!(lines.any(|line| line.contains(alert)), "{alert}");
    }
}

#[test]
fn promtool_passes_the_rules_and_their_tests() {
    let Some(promtool) = program("promtool") else {
        return;
    };
    for args in [
        ["check", "config", "prometheus.yml"],
        ["test", "rules", "alerts-test.yml"],
    ] {
        let folder = project_root().join("packaging/prometheus");
        let mut command = Command::new(&promtool);
        command.args(args).current_dir(folder);
        assert_cmd::Command::from_std(command).assert().success();
    }
}

//! The names, types and labels of metrics, and the exporter's routes.

use std::collections::BTreeSet;

use lltop_output::prometheus::MetricFamily;
use lltop_testkit::exporter::Exporter;
use lltop_testkit::run::json_lines;
use lltop_testkit::{eventually, http};

use crate::{golden, lltop, stdout};

/// `NAME`, and `NAME{LABEL}` for each label, of every series in Prometheus text.
fn names_and_labels(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let (name, labels) = line.split_once(['{', ' ']).unwrap_or_default();
        found.push(name.to_owned());
        let labels = labels
            .split("\",")
            .filter_map(|pair| pair.split_once("=\""));
        found.extend(labels.map(|(label, _)| format!("{name}{{{label}}}")));
    }
    found
}

fn demo(flags: &str) -> Exporter {
    Exporter::start(&mut lltop(&format!("demo export -i 1 {flags}")))
}

/// Holds `list` against what is `found` in a scrape that has `last`, the last series to come.
fn hold(list: &str, demos: &[&str], last: &str, found: impl Fn(&str) -> BTreeSet<String>) {
    let exporters = Vec::from_iter(demos.iter().map(|flags| demo(flags)));
    let found = eventually(|| {
        let scrape = String::from_iter(exporters.iter().map(Exporter::scrape));
        let found = found(&scrape);
        let broken = golden::broken(list, &found);
        let is_whole = scrape.contains(last) && broken.is_empty();
        is_whole
            .then_some(found)
            .ok_or(format!("released, and now gone: {broken:#?}"))
    });
    golden::hold(list, found);
}

#[test]
fn no_metric_or_label_of_the_exporter_is_gone() {
    let found = |scrape: &str| -> BTreeSet<String> {
        let typed = |metric: MetricFamily| format!("{} {:?}", metric.name(), metric.of_type());
        let catalogue = MetricFamily::all().map(typed);
        catalogue.chain(names_and_labels(scrape)).collect()
    };
    hold(
        "metrics",
        &["--scenario busy --per-target --top 4"],
        "\nlustre_job_",
        found,
    );
}

#[test]
fn no_label_of_a_mount_or_a_finding_is_gone() {
    for (list, demos, prefix) in [
        (
            "mount-metrics",
            &["--scenario steady --source clients"][..],
            "lustre_mount_",
        ),
        // One finding is about a job and a target, and the other about a server.
        (
            "finding-metrics",
            &["--scenario mixed", "--scenario queueing"],
            "lltop_finding",
        ),
    ] {
        let found = |scrape: &str| -> BTreeSet<String> {
            let all = names_and_labels(scrape).into_iter();
            all.filter(|name| name.starts_with(prefix)).collect()
        };
        hold(list, demos, "\nlustre_client_", found);
    }
}

#[test]
fn the_routes_answer_and_the_rest_has_its_label() {
    let exporter = demo("--scenario steady --top 1");
    for (route, wanted) in [
        ("/", "/metrics"),
        ("/healthz", ""),
        ("/metrics", "rest=\"true\""),
    ] {
        eventually(|| {
            let reply = http::get(&exporter.address, route, &[]);
            match (reply.status, reply.text()) {
                (200, body) if body.contains(wanted) => Ok(()),
                other => Err(format!("{route}: {other:?}")),
            }
        });
    }
}

#[test]
fn no_metric_of_the_doctor_is_gone() {
    let mut found = names_and_labels(&stdout(&mut lltop("demo doctor --format prometheus")));
    let emf = stdout(&mut lltop("demo doctor --format emf --instance-id i-1"));
    for document in json_lines(&emf) {
        let directive = &document["_aws"]["CloudWatchMetrics"][0];
        let (metric, dimensions) = (&directive["Metrics"][0], &directive["Dimensions"][0]);
        found.push(format!(
            "emf {} {metric} {dimensions}",
            directive["Namespace"]
        ));
    }
    golden::hold("doctor-metrics", found);
}

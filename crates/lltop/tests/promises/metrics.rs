//! The names, types and labels of metrics, and the exporter's routes.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};
use std::time::{Duration, Instant};

use lltop_output::prometheus::Metric;
use serde_json::Value;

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

struct Exporter {
    child: Child,
    /// Kept open for the exporter's later messages.
    log: Lines<BufReader<ChildStderr>>,
    address: String,
}

impl Exporter {
    fn start(flags: &str) -> Self {
        let mut command = lltop("demo export -i 1 --listen 127.0.0.1:0");
        command.args(flags.split(' ')).stderr(Stdio::piped());
        let mut child = command.spawn().expect("lltop");
        let mut exporter = Self {
            log: BufReader::new(child.stderr.take().expect("a pipe")).lines(),
            child,
            address: String::new(),
        };
        let mut lines = exporter.log.by_ref().map_while(Result::ok);
        let address = lines.find_map(|line| {
            let (_, url) = line.split_once("listening on http://")?;
            url.split(['/', ' ']).next().map(str::to_owned)
        });
        exporter.address = address.expect("an address");
        exporter
    }

    /// The first body that comes with status 200 and `is_ready`, or the last after a long wait.
    fn get(&self, route: &str, is_ready: impl Fn(&str) -> bool) -> String {
        let began = Instant::now();
        loop {
            let mut stream = TcpStream::connect(&self.address).expect("a listener");
            write!(stream, "GET {route} HTTP/1.0\r\n\r\n").expect("a connection");
            let mut reply = String::new();
            stream.read_to_string(&mut reply).expect("a reply");
            let (head, body) = reply.split_once("\r\n\r\n").expect("a head");
            let status = head.split(' ').nth(1);
            let is_late = began.elapsed().as_secs() > 60;
            if status == Some("200") && (is_late || is_ready(body)) {
                return body.to_owned();
            }
            assert!(status != Some("404") && !is_late, "{route}: {reply}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn no_metric_or_label_of_the_exporter_is_gone() {
    let found = |scrape: &str| -> BTreeSet<String> {
        let typed = |metric: &Metric| format!("{} {:?}", metric.name(), metric.of_type());
        let catalogue = Metric::ALL.iter().map(typed);
        catalogue.chain(names_and_labels(scrape)).collect()
    };
    // Jobs are the last to get series.
    let scrape = Exporter::start("--scenario steady --per-target").get("/metrics", |scrape| {
        scrape.contains("\nlustre_job_") && golden::broken("metrics", &found(scrape)).is_empty()
    });
    golden::hold("metrics", found(&scrape));
}

#[test]
fn no_label_of_a_mount_or_a_finding_is_gone() {
    for (list, flags, prefix) in [
        (
            "mount-metrics",
            "--scenario steady --source clients",
            "lustre_mount_",
        ),
        (
            "finding-metrics",
            "--scenario metadata-storm",
            "lltop_finding",
        ),
    ] {
        let found = |scrape: &str| -> BTreeSet<String> {
            let all = names_and_labels(scrape).into_iter();
            all.filter(|name| name.starts_with(prefix)).collect()
        };
        let scrape = Exporter::start(flags).get("/metrics", |scrape| {
            scrape.contains("\nlustre_client_") && golden::broken(list, &found(scrape)).is_empty()
        });
        golden::hold(list, found(&scrape));
    }
}

#[test]
fn the_routes_answer_and_the_rest_has_its_label() {
    let exporter = Exporter::start("--scenario steady --top 1");
    for (route, wanted) in [
        ("/", "/metrics"),
        ("/healthz", ""),
        ("/metrics", "rest=\"true\""),
    ] {
        let body = exporter.get(route, |body| body.contains(wanted));
        assert!(body.contains(wanted), "{route}: {body}");
    }
}

#[test]
fn no_metric_of_the_doctor_is_gone() {
    let mut found = names_and_labels(&stdout(&mut lltop("demo doctor --format prometheus")));
    for line in stdout(&mut lltop("demo doctor --format emf --instance-id i-1")).lines() {
        let document: Value = serde_json::from_str(line).expect("JSON");
        let directive = &document["_aws"]["CloudWatchMetrics"][0];
        let (metric, dimensions) = (&directive["Metrics"][0], &directive["Dimensions"][0]);
        found.push(format!(
            "emf {} {metric} {dimensions}",
            directive["Namespace"]
        ));
    }
    golden::hold("doctor-metrics", found);
}

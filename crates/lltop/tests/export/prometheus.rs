//! A real Prometheus on loopback, with the shipped configuration.

use std::path::Path;
use std::process::Command;

use jiff::Timestamp;
use lltop_testkit::{Daemon, http, project_root};
use serde_json::Value;

pub struct Prometheus {
    _daemon: Daemon,
    _folder: tempfile::TempDir,
    address: String,
    began: Timestamp,
}

impl Prometheus {
    /// The shipped jobs scrape `example`; `jobs` are names with their addresses.
    pub fn start(program: &Path, example: &str, jobs: &[(&str, Vec<&str>)]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let shipped = project_root().join("packaging/prometheus");
        for rules in ["alerts.yml", "kilobytes.yml"] {
            std::fs::copy(shipped.join(rules), folder.path().join(rules)).expect("shipped rules");
        }
        let mut config = std::fs::read_to_string(shipped.join("prometheus.yml"))
            .expect("the shipped configuration")
            .replace("127.0.0.1:9723", example)
            .replace("30s", "2s");
        for (name, addresses) in jobs {
            config += &format!(
                "  - {{job_name: {name}, scrape_interval: 500ms, static_configs: [{{targets: {addresses:?}}}]}}\n"
            );
        }
        Self::start_in(program, folder, &config)
    }

    /// With one job, `lltop`, that has these further `settings`, as entries of a YAML map.
    pub fn scraping(program: &Path, address: &str, settings: &str) -> Self {
        let config = format!(
            "scrape_configs: [{{job_name: lltop, static_configs: [{{targets: ['{address}']}}], {settings}}}]"
        );
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self::start_in(program, folder, &config)
    }

    fn start_in(program: &Path, folder: tempfile::TempDir, config: &str) -> Self {
        std::fs::write(folder.path().join("prometheus.yml"), config).expect("our own folder");
        let daemon = Daemon::start(Command::new(program).current_dir(folder.path()).args([
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--web.listen-address=127.0.0.1:0",
        ]));
        Self {
            // The one place where Prometheus 2 and 3 log it alike.
            address: daemon.address_after("http2=false address="),
            _daemon: daemon,
            _folder: folder,
            began: Timestamp::now(),
        }
    }

    /// The one value that `query` has now.
    pub fn value(&self, query: &str) -> Result<f64, String> {
        match self.ask("query?", query)?.as_slice() {
            [only] => number(&only["value"]).ok_or(format!("{query}: {only}")),
            other => Err(format!("{query}: {} series", other.len())),
        }
    }

    /// Every value of `query`, second by second since the start.
    pub fn history(&self, query: &str) -> Result<Vec<f64>, String> {
        let (from, to) = (self.began.as_second(), Timestamp::now().as_second());
        let series = self.ask(&format!("query_range?start={from}&end={to}&step=1&"), query)?;
        let points = series.iter().filter_map(|it| it["values"].as_array());
        Ok(points.flatten().filter_map(number).collect())
    }

    fn ask(&self, call: &str, query: &str) -> Result<Vec<Value>, String> {
        let escaped: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let path = format!("/api/v1/{call}query={escaped}");
        let text = http::get(&self.address, &path, &[]).text();
        let answer: Value = serde_json::from_str(&text).unwrap_or_default();
        let series = answer["data"]["result"].as_array();
        series.cloned().ok_or(format!("{query}: {text}"))
    }
}

fn number(point: &Value) -> Option<f64> {
    let value: f64 = point[1].as_str()?.parse().ok()?;
    value.is_finite().then_some(value)
}

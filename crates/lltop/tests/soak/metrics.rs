//! What a scraper makes of the exporter: checks of each scrape, and sums over all of them.

use std::collections::{BTreeMap, BTreeSet};

use crate::recorded::{Amounts, add};
use crate::site::{SERVERS, TOP};

/// The families of traffic counters, by prefix, and the label that says whose a series is.
const FAMILIES: [(&str, &str); 3] = [
    ("lustre_client_", "client"),
    ("lustre_job_", "jobid"),
    ("lustre_", "target"),
];

#[derive(Default)]
pub struct Metrics {
    /// The newest scrape, by series.
    values: BTreeMap<String, f64>,
    /// The last value of every counter that it ever had.
    counters: BTreeMap<String, f64>,
    /// By label: what the series of each target, client or job have gained. The rest is `""`.
    pub gained: BTreeMap<&'static str, Amounts>,
    /// For each frame that was scraped: its time in milliseconds, and the targets' gains by then.
    pub frames: Vec<(i64, Amounts)>,
}

fn label<'a>(series: &'a str, name: &str) -> Option<&'a str> {
    let labels = series.split_once('{')?.1.split(',');
    let mut values = labels.filter_map(|pair| pair.strip_prefix(name)?.strip_prefix("=\""));
    values.next()?.split('"').next()
}

/// Its family's label, and what it counts.
fn traffic(series: &str) -> Option<(&'static str, &str)> {
    let (name, _) = series.split_once('{')?;
    let mut families = FAMILIES.into_iter();
    let (what, key) =
        families.find_map(|(prefix, key)| name.strip_prefix(prefix).zip(Some(key)))?;
    match what.strip_suffix("_total")? {
        bytes @ ("read_bytes" | "write_bytes") => Some((key, bytes)),
        "stats" | "lock_operations" => Some((key, label(series, "operation")?)),
        _ => None,
    }
}

impl Metrics {
    pub fn take(&mut self, text: &str) {
        let stamp = text.split("\nlltop_last_reading_timestamp_seconds ").nth(1);
        let Some(time_s) = stamp.and_then(|rest| rest.lines().next()?.parse::<f64>().ok()) else {
            return;
        };
        let time_ms = (time_s * 1e3).round() as i64;
        if self.frames.last().is_some_and(|last| last.0 == time_ms) {
            return;
        }
        let samples = text.lines().filter(|line| !line.starts_with('#'));
        let values: BTreeMap<_, _> = samples
            .filter_map(|line| line.rsplit_once(' '))
            .map(|(series, value)| (series.to_owned(), value.parse().expect("a number")))
            .collect();
        for (series, &value) in &values {
            if series.contains("_total{") && !series.starts_with("lustre_exports_total") {
                self.count(series, value);
            }
        }
        self.values = values;
        let series = self
            .values
            .keys()
            .filter(|it| it.starts_with("lustre_job_"));
        let jobs = BTreeSet::from_iter(series.filter_map(|it| label(it, "jobid")));
        assert!(jobs.len() <= TOP, "{} jobs have series", jobs.len());
        let of_targets = self.gained.get("target").cloned().unwrap_or_default();
        self.frames.push((time_ms, of_targets));
    }

    fn count(&mut self, series: &str, value: f64) {
        let before = self.counters.insert(series.to_owned(), value);
        // One that lost its place starts again at 0, unless it is back within a scrape interval.
        let is_anew = !self.values.contains_key(series) && label(series, "target").is_none();
        let before = before.filter(|_| !is_anew || value > 0.0).unwrap_or(0.0);
        assert!(value >= before, "{series} fell from {before} to {value}");
        if let Some((key, figure)) = traffic(series) {
            let who = label(series, key).unwrap_or("");
            add(
                self.gained.entry(key).or_default(),
                who,
                figure,
                (value - before) as u64,
            );
        }
    }

    pub fn series(&self) -> usize {
        self.values.len()
    }

    pub fn of_server(&self, name: &str, server: &str) -> Option<u64> {
        let value = self.values.get(&format!("{name}{{server=\"{server}\"}}"));
        value.map(|&value| value as u64)
    }

    pub fn sum(&self, name: &str) -> f64 {
        let named = self.values.iter().filter(|(it, _)| it.starts_with(name));
        named.map(|(_, value)| value).sum()
    }

    pub fn is_well(&self) -> bool {
        let is_up = |server| self.of_server("lltop_server_up", server) == Some(1);
        SERVERS.into_iter().all(is_up)
            && self.sum("lltop_missing_targets") + self.sum("lustre_recovering") == 0.0
    }
}

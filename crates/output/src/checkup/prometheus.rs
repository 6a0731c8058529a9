//! Prometheus text, as node_exporter's textfile collector reads it.

use std::io::{self, Write};
use std::sync::atomic::AtomicU64;

use lltop_model::check::{CheckReport, MetricKind};
use lltop_model::text::printable;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;
type Counters = Family<Labels, Counter<f64, AtomicU64>>;

/// Writes the statuses and measurements as metrics.
pub fn write(out: &mut impl Write, checkup: &CheckReport) -> io::Result<()> {
    let mut registry = Registry::with_prefix("lltop_doctor");
    let mut gauges = |name: &str, help: &str, samples: Vec<(Labels, f64)>| {
        let family = Gauges::default();
        for (labels, value) in samples {
            family.get_or_create(&labels).set(value);
        }
        registry.register(name, help, family);
    };
    gauges(
        "status",
        "The result of the run: 0 ok, 1 warning, 2 critical, 3 unknown",
        vec![(Vec::new(), checkup.status().nagios_code().into())],
    );
    gauges(
        "last_run_timestamp_seconds",
        "When the run ended",
        vec![(Vec::new(), checkup.time.as_second() as f64)],
    );
    let statuses = checkup.statuses.iter();
    gauges(
        "check_status",
        "The worst result of a check on any node: 0 ok, 1 warning, 2 critical, 3 unknown",
        statuses
            .map(|&(check, status)| {
                (
                    vec![("check", check.name().to_owned())],
                    status.nagios_code().into(),
                )
            })
            .collect(),
    );
    let counts = super::text::SEVERITIES.map(|status| {
        (
            vec![("severity", status.name().to_owned())],
            checkup.count(status) as f64,
        )
    });
    gauges("findings", "Findings of a severity", counts.into());

    for measurements in checkup.measurements.chunk_by(|a, b| a.metric == b.metric) {
        let Some(metric) = measurements.first().map(|first| first.metric) else {
            continue;
        };
        let (gauges, counters) = (Gauges::default(), Counters::default());
        for measurement in measurements {
            let labels = measurement.labels.iter();
            let labels: Labels = labels
                .map(|(key, value)| (*key, printable(value).into_owned()))
                .collect();
            if metric.kind == MetricKind::Counter {
                counters.get_or_create(&labels).inc_by(measurement.value);
            } else {
                gauges.get_or_create(&labels).set(measurement.value);
            }
        }
        if metric.kind == MetricKind::Counter {
            registry.register(metric.name, metric.help, counters);
        } else {
            registry.register(metric.name, metric.help, gauges);
        }
    }

    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).map_err(io::Error::other)?;
    out.write_all(text.as_bytes())
}

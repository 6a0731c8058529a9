//! The samples of one moment, and their text.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use lltop_model::op::Op;
use lltop_model::series::{MetricPart, Samples, Scale};
use lltop_model::target::{Kind, Target};
use lltop_model::text::printable;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::catalogue::{MetricFamily, Type};

/// A text format in which metrics can be exposed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// The classic Prometheus text format.
    Prometheus,
    /// OpenMetrics 1.0.
    OpenMetrics,
}

impl Format {
    /// The value of the HTTP `Content-Type` header.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Prometheus => prometheus_text::CONTENT_TYPE,
            // Prometheus 3 requires the escaping scheme to be stated. Our names need no escaping.
            Self::OpenMetrics => {
                "application/openmetrics-text; version=1.0.0; charset=utf-8; escaping=underscores"
            }
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Labels(Arc<Vec<(&'static str, String)>>);

impl Labels {
    pub fn of_fs(fs: &str, kind: Kind) -> Self {
        let component = match kind {
            Kind::Mdt => "mdt",
            Kind::Ost => "ost",
        };
        Self::default().with("fs", fs).with("component", component)
    }

    pub fn of_target(target: &Target) -> Self {
        Self::of_fs(target.fs(), target.kind()).with("target", target.name())
    }

    pub fn of_server(server: &str) -> Self {
        Self::default().with("server", server)
    }

    /// Adds a label. The formats can escape only a newline, so other control characters are
    /// replaced here.
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        let lines: Vec<_> = value.split('\n').map(printable).collect();
        Arc::make_mut(&mut self.0).push((name, lines.join("\n")));
        self
    }

    /// Adds a label unless it is unknown or empty. Prometheus ignores an empty label, so two series
    /// that differ only by one would be duplicates.
    pub fn with_known(self, name: &'static str, value: Option<&str>) -> Self {
        match value.filter(|value| !value.is_empty()) {
            Some(value) => self.with(name, value),
            None => self,
        }
    }
}

#[derive(Debug)]
enum Value {
    Whole(u64),
    Real(f64),
    Histogram(Scale, Box<Samples>),
}

#[derive(Debug)]
struct Sample {
    labels: Labels,
    operation: Option<Op>,
    value: Value,
}

/// The sort key of a family. Several catalogue series may share a family, so those are keyed by
/// name.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FamilyKey {
    OfSeries(&'static str),
    Other(MetricFamily),
}

impl FamilyKey {
    fn of(metric: MetricFamily) -> Self {
        match metric {
            MetricFamily::Series(entry) => Self::OfSeries(entry.name),
            _ => Self::Other(metric),
        }
    }
}

/// All samples that are published after one frame.
#[derive(Debug)]
pub struct Snapshot {
    families: BTreeMap<FamilyKey, (MetricFamily, Vec<Sample>)>,
}

impl Default for Snapshot {
    /// The snapshot before the first frame, which has only the build information.
    fn default() -> Self {
        let mut snapshot = Self {
            families: BTreeMap::new(),
        };
        let version = Labels::default().with("version", env!("CARGO_PKG_VERSION"));
        snapshot.gauge(MetricFamily::BuildInfo, &version, Some(1.0));
        snapshot
    }
}

impl Snapshot {
    pub(super) fn counter(
        &mut self,
        metric: MetricFamily,
        labels: &Labels,
        op: Option<Op>,
        total: u64,
    ) {
        let value = match metric.of_type() {
            Type::Seconds => Value::Real(total as f64 / 1e6),
            _ => Value::Whole(total),
        };
        self.push(metric, labels, op, value);
    }

    pub(super) fn histogram(
        &mut self,
        metric: MetricFamily,
        labels: &Labels,
        op: Option<Op>,
        total: &Samples,
    ) {
        if let MetricFamily::Series(entry) = metric
            && let MetricPart::Histogram(scale) = entry.part
        {
            self.push(
                metric,
                labels,
                op,
                Value::Histogram(scale, Box::new(total.clone())),
            );
        }
    }

    /// Adds a gauge. An unknown value gets no sample.
    pub(super) fn gauge(&mut self, metric: MetricFamily, labels: &Labels, value: Option<f64>) {
        match value {
            Some(value) if value == f64::from(value as u32) => {
                self.push(metric, labels, None, Value::Whole(value as u64));
            }
            Some(value) => self.push(metric, labels, None, Value::Real(value)),
            None => {}
        }
    }

    pub(super) fn flag(&mut self, metric: MetricFamily, labels: &Labels, value: Option<bool>) {
        self.gauge(metric, labels, value.map(f64::from));
    }

    fn push(&mut self, metric: MetricFamily, labels: &Labels, operation: Option<Op>, value: Value) {
        let (_, samples) = self
            .families
            .entry(FamilyKey::of(metric))
            .or_insert((metric, Vec::new()));
        samples.push(Sample {
            labels: labels.clone(),
            operation,
            value,
        });
    }

    /// Encodes all samples, as the body of a scrape or the contents of a text file.
    pub fn text(self: &Arc<Self>, format: Format) -> String {
        let mut registry = Registry::default();
        registry.register_collector(Box::new(self.clone()));
        let mut out = String::new();
        match format {
            Format::Prometheus => prometheus_text::encode(&mut out, &registry),
            Format::OpenMetrics => text::encode(&mut out, &registry),
        }
        .expect("a String takes any text");
        out
    }
}

impl Collector for Snapshot {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for (metric, samples) in self.families.values() {
            let (name, of_type) = match metric.of_type() {
                // The encoder adds the suffix.
                Type::Counter | Type::Seconds => (
                    metric.name().trim_end_matches("_total"),
                    MetricType::Counter,
                ),
                Type::Gauge => (metric.name(), MetricType::Gauge),
                Type::Histogram => (metric.name(), MetricType::Histogram),
                Type::Untyped => (metric.name(), MetricType::Unknown),
            };
            let mut family = encoder.encode_descriptor(name, metric.help(), None, of_type)?;
            for sample in samples {
                let operation = sample.operation.map(|op| ("operation", op.name()));
                let labels = (sample.labels.0.as_slice(), operation.as_slice());
                let mut series = family.encode_family(&labels)?;
                match (of_type, &sample.value) {
                    (_, Value::Histogram(scale, total)) => {
                        let base = |value: u64| scale.in_base_unit(value);
                        let bounds = scale.bounds().iter().map(|&bound| base(bound));
                        let bounds = bounds.chain([f64::INFINITY]).enumerate();
                        let buckets = Vec::from_iter(bounds.map(|(at, le)| (le, total.bucket(at))));
                        series.encode_histogram::<NoLabelSet>(
                            base(total.sum),
                            total.count,
                            &buckets,
                            None,
                        )
                    }
                    (MetricType::Counter, Value::Whole(value)) => {
                        series.encode_counter::<NoLabelSet, _, u64>(value, None)
                    }
                    (MetricType::Counter, Value::Real(value)) => {
                        series.encode_counter::<NoLabelSet, _, u64>(value, None)
                    }
                    (_, Value::Whole(value)) => series.encode_gauge(value),
                    (_, Value::Real(value)) => series.encode_gauge(value),
                }?;
            }
        }
        Ok(())
    }
}

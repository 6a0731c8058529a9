//! The results of `lltop doctor`: each check's status, the findings and the measured values.

use jiff::Timestamp;

use crate::observation::{Observation, ObservationKind, Severity};

/// A value that doctor publishes for monitoring.
#[derive(Debug, PartialEq, Eq)]
pub struct CheckMetric {
    /// In Prometheus's style, without a prefix, and without `_total` for a counter.
    pub name: &'static str,
    /// The description in Prometheus text.
    pub help: &'static str,
    /// How its values behave.
    pub kind: MetricKind,
}

/// How a metric's values behave, which decides its type and unit in each format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MetricKind {
    /// A whole number that may rise and fall.
    Count,
    /// From 0 to 1.
    Ratio,
    /// Only grows, until its source restarts.
    Counter,
}

/// One value of a metric.
#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    /// What was measured.
    pub metric: &'static CheckMetric,
    /// Values of a whole file system have no `node`, since any client gives the same.
    pub labels: Vec<(&'static str, String)>,
    /// In the unit of the metric's kind.
    pub value: f64,
}

/// The result of one run of doctor.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckReport {
    /// When the run ended.
    pub time: Timestamp,
    /// How many nodes were named, whether or not they responded.
    pub node_count: usize,
    /// The worst severity of each check that ran on any node. `Info` means that it passed.
    pub statuses: Vec<(ObservationKind, Severity)>,
    /// The worst first, so notes come last. The witnesses are the nodes that have the finding.
    pub observations: Vec<Observation>,
    /// Sorted by metric and labels.
    pub measurements: Vec<Measurement>,
}

impl CheckReport {
    /// The worst severity of all checks, and `Unknown` if none ran.
    pub fn status(&self) -> Severity {
        let statuses = self.statuses.iter().map(|&(_, status)| status);
        statuses.max().unwrap_or(Severity::Unknown)
    }

    /// The observations that are not ok.
    pub fn findings(&self) -> impl Iterator<Item = &Observation> {
        self.observations
            .iter()
            .filter(|it| it.severity != Severity::Info)
    }

    /// The informational observations, which are not faults.
    pub fn notes(&self) -> impl Iterator<Item = &Observation> {
        self.observations
            .iter()
            .filter(|it| it.severity == Severity::Info)
    }

    /// How many observations have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.observations
            .iter()
            .filter(|it| it.severity == severity)
            .count()
    }
}

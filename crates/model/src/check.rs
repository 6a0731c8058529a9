//! What `lltop doctor` found: a status for each check, what is not ok, and the values measured.

use jiff::Timestamp;

/// In rising order: a known fault outranks a check that could not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ok,
    Unknown,
    Warning,
    Critical,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unknown => "unknown",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }

    /// The exit status of a Nagios plugin.
    pub fn code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }
}

/// One statement about one or more nodes. With a status of `Ok` it is a note.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    /// Folded, as in `c[001-480,502]`.
    pub nodes: String,
    pub subject: Option<String>,
    pub message: String,
    pub advice: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Metric {
    /// In Prometheus's style, without a prefix, and without `_total` for a counter.
    pub name: &'static str,
    pub help: &'static str,
    pub kind: MetricKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MetricKind {
    Count,
    /// From 0 to 1.
    Ratio,
    /// Only grows, until its source restarts.
    Counter,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    pub metric: &'static Metric,
    /// Values of a whole file system have no `node`, since any client gives the same.
    pub labels: Vec<(&'static str, String)>,
    pub value: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Checkup {
    pub time: Timestamp,
    pub node_count: usize,
    /// The worst status of each check that ran on any node.
    pub statuses: Vec<(&'static str, Status)>,
    /// The worst first, so notes come last.
    pub checks: Vec<Check>,
    pub measurements: Vec<Measurement>,
}

impl Checkup {
    pub fn status(&self) -> Status {
        let statuses = self.statuses.iter().map(|&(_, status)| status);
        statuses.max().unwrap_or(Status::Unknown)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.status != Status::Ok)
    }

    pub fn notes(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.status == Status::Ok)
    }

    pub fn count(&self, status: Status) -> usize {
        self.checks
            .iter()
            .filter(|check| check.status == status)
            .count()
    }
}

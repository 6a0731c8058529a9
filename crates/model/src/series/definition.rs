//! The parts of a catalogue entry.

use super::scale::Scale;
use crate::op::Op;
use crate::table::Unit;

/// Everything that lltop knows about one series.
#[derive(Debug)]
pub struct Definition {
    /// Its name in recordings and in JSON. It never changes.
    pub name: &'static str,
    /// What it is a series of.
    pub owner: Owner,
    /// Where Lustre reports it.
    pub param: Param,
    /// What it means, with its unit, for the JSON schema.
    pub help: &'static str,
    /// Set if it is about reads only or writes only. Its metrics then have an `operation` label.
    pub operation: Option<Op>,
    /// It is unknown on a server that also has targets that are not in view.
    pub needs_all_targets: bool,
    /// Its column in the views by target and by server.
    pub column: Option<SeriesColumn>,
    /// The Prometheus metrics that are made from it.
    pub metrics: Vec<SeriesMetric>,
}

/// The kind of thing that a series describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// An OST or MDT.
    Target,
    /// A request queue with its threads, such as `ost_io`, which a server's targets share.
    Service,
}

/// Where Lustre reports a series. This also decides what kind of value it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Param {
    /// A gauge in this file, which the status command already reads.
    Status(&'static str),
    /// A gauge in this file of a target's OSD or of a service. Every user can read the file.
    Number(&'static str),
    /// A text attribute in this file of a target's OSD or of a service. Every user can read it.
    Text(&'static str),
    /// A counter: the samples of this line of a service's `stats`.
    Count(&'static str),
    /// A counter: the samples of this line of a service's `stats`, with their sum.
    Sum(&'static str),
    /// A counter: all lines of a service's `stats` that time a kind of request, except pings.
    TimedRequests,
    /// A histogram: the table with this title in a target's `brw_stats`.
    Histogram(&'static str, Scale),
}

impl Param {
    /// The last part of the name of the parameter that holds it.
    pub fn file(self) -> &'static str {
        match self {
            Self::Status(file) | Self::Number(file) | Self::Text(file) => file,
            Self::Count(_) | Self::Sum(_) | Self::TimedRequests => "stats",
            Self::Histogram(..) => "brw_stats",
        }
    }

    /// The scale of a histogram.
    pub fn scale(self) -> Option<Scale> {
        match self {
            Self::Histogram(_, scale) => Some(scale),
            _ => None,
        }
    }
}

/// How a series appears in a row by target or by server.
#[derive(Debug, Clone, Copy)]
pub struct SeriesColumn {
    /// Its field in JSON, with the unit in the name.
    pub name: &'static str,
    /// Its heading in CSV. Only released columns have one that differs from `name`.
    pub csv_name: &'static str,
    /// Its heading for people.
    pub title: &'static str,
    /// The unit of the summary.
    pub unit: Unit,
    /// How the row's targets or services make one value.
    pub summary: Summary,
    /// Only `ost_io` and `mdt` count. A sum over all services would hide a full thread pool.
    pub main_services_only: bool,
    /// Its position in a table.
    pub group: ColumnGroup,
    /// When a narrow screen leaves it out.
    pub priority: ScreenPriority,
}

/// How the values of several targets or services make one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summary {
    /// Events a second.
    Rate,
    /// The mean value of the events.
    Mean,
    /// The sum of the gauges.
    Total,
    /// The lowest gauge.
    Minimum,
    /// The different texts, separated by commas.
    List,
}

/// A run of columns in a table. Within a group, columns are in the order of the catalogue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnGroup {
    /// The parts of the latency, which follow it.
    Latency,
    /// The request queues.
    Queue,
    /// All others. New columns go here, so that no released column of CSV moves.
    Detail,
}

/// Where the screen has no room for all columns, it leaves out the highest number first.
#[derive(Debug, Clone, Copy)]
pub struct ScreenPriority {
    /// In the view by target.
    pub by_target: u8,
    /// In the view by server. `None` leaves it out at any width.
    pub by_server: Option<u8>,
    /// In either view, when it shows the traffic of one client, job or user.
    pub filtered: u8,
}

/// One Prometheus metric. Series that differ only in their operation share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeriesMetric {
    /// The whole name, with the base unit and `_total` where they apply.
    pub name: &'static str,
    /// What it publishes.
    pub part: MetricPart,
    /// The text of its `HELP` line.
    pub help: &'static str,
}

/// The part of a series that a metric publishes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MetricPart {
    /// A gauge, as it was read.
    Value,
    /// A gauge in KiB, published in bytes.
    KibAsBytes,
    /// A counter of the events.
    Count,
    /// A counter of the sum of their values.
    Sum,
    /// A counter of the sum of their microseconds, published in seconds.
    SumAsSeconds,
    /// A histogram in the base unit of this scale.
    Histogram(Scale),
    /// A text attribute as this label of a gauge that is always 1.
    Label(&'static str),
}

impl Definition {
    pub(super) fn new(owner: Owner, name: &'static str, param: Param, help: &'static str) -> Self {
        Self {
            name,
            owner,
            param,
            help,
            operation: None,
            needs_all_targets: false,
            column: None,
            metrics: Vec::new(),
        }
    }

    pub(super) fn operation(mut self, op: Op) -> Self {
        self.operation = Some(op);
        self
    }

    pub(super) fn needs_all_targets(mut self) -> Self {
        self.needs_all_targets = true;
        self
    }

    pub(super) fn column(mut self, column: SeriesColumn) -> Self {
        self.column = Some(column);
        self
    }

    pub(super) fn metric(
        mut self,
        part: MetricPart,
        name: &'static str,
        help: &'static str,
    ) -> Self {
        self.metrics.push(SeriesMetric { name, part, help });
        self
    }
}

impl SeriesColumn {
    /// A column of the group `Detail`, which only a wide screen shows.
    pub(super) fn new(
        name: &'static str,
        title: &'static str,
        summary: Summary,
        unit: Unit,
    ) -> Self {
        Self {
            name,
            csv_name: name,
            title,
            unit,
            summary,
            main_services_only: false,
            group: ColumnGroup::Detail,
            priority: ScreenPriority {
                by_target: 18,
                by_server: Some(18),
                filtered: 18,
            },
        }
    }

    pub(super) fn csv_name(self, csv_name: &'static str) -> Self {
        Self { csv_name, ..self }
    }

    pub(super) fn main_services_only(mut self) -> Self {
        self.main_services_only = true;
        self
    }

    pub(super) fn group(self, group: ColumnGroup) -> Self {
        Self { group, ..self }
    }

    pub(super) fn priority(mut self, by_target: u8, by_server: Option<u8>, filtered: u8) -> Self {
        self.priority = ScreenPriority {
            by_target,
            by_server,
            filtered,
        };
        self
    }
}

//! All nodes at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::column::Column;
use super::metric::{Combine, Measure};
use super::stacking::{self, Stacking};
use super::subsystem::Subsystem;
use crate::hostlist::fold;
use crate::status::State;
use crate::timeline::{HistoryItem, Mark};

/// The system metrics of all nodes for one polling interval.
#[derive(Debug, Clone)]
pub struct NodeFrame {
    /// When the frame was made.
    pub time: Timestamp,
    /// The polling interval, in seconds.
    pub interval_s: f64,
    /// The subsystems that were read.
    pub sources: Vec<Subsystem>,
    /// Every polled node, including late and missing ones.
    pub nodes: Vec<Node>,
    /// A problem of the run itself, such as a failing recorder. It is not recorded.
    pub problem: Option<String>,
}

/// One polled host in a [`NodeFrame`].
#[derive(Debug, Clone)]
pub struct Node {
    /// The host as the user named it.
    pub name: Arc<str>,
    /// Whether it responded in time.
    pub state: State,
    /// Why it is late or missing.
    pub error: Option<String>,
    /// A late node repeats its last sample; a missing node has none.
    pub sample: Option<Arc<Sample>>,
}

/// The metrics from one response of a node. Rates are measured since its previous response.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// The seconds that the rates cover. `None` if there was no previous response.
    pub span_s: Option<f64>,
    /// One for each subsystem that was requested.
    pub sections: Vec<Section>,
}

/// One source's rows on one node. A source that could not be read has a cause and no rows.
#[derive(Debug, Clone)]
pub struct Section {
    /// The subsystem whose metrics the rows hold.
    pub source: Subsystem,
    /// Why the rows, or some of their values, are unknown.
    pub cause: Option<String>,
    /// Equal on nodes that show the same counters, such as one machine under two names.
    pub scope: Option<u64>,
    /// Its virtual devices, which totals must not count twice.
    pub stacking: Stacking,
    /// The Lustre targets that each block device holds, or holds a part of.
    pub targets: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
    items: Vec<Arc<str>>,
    /// Row after row, NaN for unknown: a frame can have millions of values.
    values: Vec<f64>,
}

/// The values of one item, such as a disk, or of the whole node.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    /// The subsystem whose metrics it holds.
    pub source: Subsystem,
    /// Empty where the row is the whole node.
    pub item: &'a str,
    values: &'a [f64],
}

/// One reason for missing data in a frame, with all the nodes that it applies to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cause<'a> {
    /// `None` where it concerns the nodes as a whole.
    pub source: Option<Subsystem>,
    /// The nodes as a folded host list, such as `c[7-8]`.
    pub nodes: String,
    /// The reason, which may quote ssh or the host.
    pub message: &'a str,
}

impl Section {
    /// A section with no rows and no error.
    pub fn new(source: Subsystem) -> Self {
        Self {
            source,
            cause: None,
            scope: None,
            stacking: Stacking::new(),
            targets: BTreeMap::new(),
            items: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Adds a row in the order of the source's metrics. What is not finite, or not given, is unknown.
    pub fn push(&mut self, item: impl Into<Arc<str>>, values: impl IntoIterator<Item = f64>) {
        let padded = values.into_iter().chain(std::iter::repeat(f64::NAN));
        self.items.push(item.into());
        self.values.extend(padded.take(self.source.metrics().len()));
    }

    /// The rows, in the order in which they were added.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let values = self.values.chunks_exact(self.source.metrics().len());
        self.items.iter().zip(values).map(|(item, values)| Row {
            source: self.source,
            item,
            values,
        })
    }

    /// Those of `rows` that add up with no traffic counted twice.
    pub(super) fn distinct<'a>(
        &self,
        rows: impl Iterator<Item = Row<'a>>,
        with_loopback: bool,
    ) -> Vec<Row<'a>> {
        let is_loopback =
            |row: &Row| self.source == Subsystem::Net && row.item == stacking::LOOPBACK;
        let rows = rows.filter(|row| with_loopback || !is_loopback(row));
        stacking::distinct(rows.collect(), |row: &Row| row.item, &self.stacking)
    }

    fn size_bytes(&self) -> usize {
        size_of::<Self>()
            + (self.stacking.len() + 2 * self.targets.len()) * 96
            + self.items.capacity() * 48
            + self.values.capacity() * size_of::<f64>()
    }
}

impl Row<'_> {
    /// `None` if unknown, or if the column is another source's.
    pub fn get(&self, column: Column) -> Option<f64> {
        let value = *self.values.get(column.index)?;
        (column.source == self.source && value.is_finite()).then_some(value)
    }
}

impl Sample {
    /// The rows of one subsystem. `None` if it was not read or not recorded.
    pub fn section(&self, source: Subsystem) -> Option<&Section> {
        self.sections.iter().find(|found| found.source == source)
    }
}

impl Node {
    /// The rows of one subsystem in the node's sample, if it has both.
    pub fn section(&self, source: Subsystem) -> Option<&Section> {
        self.sample.as_ref()?.section(source)
    }

    /// The rows of one subsystem. There are none if it could not be read.
    pub fn rows(&self, source: Subsystem) -> impl Iterator<Item = Row<'_>> {
        self.section(source).into_iter().flat_map(Section::rows)
    }
}

/// `nodes` without those that repeat the counters of another. A node with a new response is
/// preferred.
pub(super) fn each_machine_once<'a>(
    nodes: impl Iterator<Item = &'a Node>,
    source: Subsystem,
) -> Vec<&'a Node> {
    let mut nodes = Vec::from_iter(nodes);
    let rank = |node: &Node| {
        let has_gaps = node.section(source).is_none_or(|it| it.cause.is_some());
        (node.state != State::Ok, has_gaps)
    };
    nodes.sort_by_key(|node| rank(node));
    let mut seen = BTreeSet::new();
    nodes.retain(|node| {
        let scope = node.section(source).and_then(|section| section.scope);
        scope.is_none_or(|scope| seen.insert(scope))
    });
    nodes
}

impl NodeFrame {
    /// The groups of nodes that show the same counters of `source`, by their scope.
    pub fn same_machines(&self, source: Subsystem) -> BTreeMap<u64, Vec<&str>> {
        let mut groups: BTreeMap<u64, Vec<&str>> = BTreeMap::new();
        for node in &self.nodes {
            if let Some(scope) = node.section(source).and_then(|section| section.scope) {
                groups.entry(scope).or_default().push(&node.name);
            }
        }
        groups.retain(|_, names| names.len() > 1);
        groups
    }

    /// The number of nodes in `state`.
    pub fn count(&self, state: State) -> usize {
        self.nodes.iter().filter(|node| node.state == state).count()
    }

    /// The names of the nodes in `state`, folded.
    pub fn folded(&self, state: State) -> String {
        let nodes = self.nodes.iter().filter(|node| node.state == state);
        fold(nodes.map(|node| &node.name))
    }

    /// Whether every node responded in time.
    pub fn complete(&self) -> bool {
        self.count(State::Ok) == self.nodes.len()
    }

    /// Why nodes are late or missing, then why metrics of `sources` are unknown. The most common
    /// cause comes first.
    pub fn causes(&self, sources: &[Subsystem]) -> Vec<Cause<'_>> {
        let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for node in &self.nodes {
            let of_sources = sources.iter().filter_map(|&source| {
                let cause = match node.sample.as_ref()?.section(source) {
                    Some(section) => section.cause.as_deref()?,
                    None => "not recorded",
                };
                Some((Some(source), cause))
            });
            let of_node = node.error.as_deref().map(|error| (None, error));
            for key in of_sources.chain(of_node) {
                groups.entry(key).or_default().push(&node.name);
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|((source, _), nodes)| (*source, std::cmp::Reverse(nodes.len())));
        let cause = |((source, message), nodes)| Cause {
            source,
            nodes: fold::<&str>(nodes),
            message,
        };
        let repeats = sources
            .iter()
            .flat_map(|&source| self.same_machines(source).into_values());
        let repeats = BTreeSet::from_iter(repeats.flatten());
        let repeats = (!repeats.is_empty()).then(|| Cause {
            source: None,
            nodes: fold(repeats),
            message: "several names reach the same machine, and totals count it once",
        });
        groups.into_iter().map(cause).chain(repeats).collect()
    }

    /// The known traffic of all disks and networks, for the graph of a recording's load over time.
    fn traffic_bytes_per_s(&self) -> Option<f64> {
        let moves_bytes = |column: &Column| column.metric().measure == Measure::BytesPerSecond;
        let columns = [Subsystem::Disk, Subsystem::Net, Subsystem::Ib]
            .into_iter()
            .flat_map(Subsystem::columns)
            .filter(moves_bytes);
        let mut values = Vec::new();
        for column in columns {
            for node in each_machine_once(self.nodes.iter(), column.source) {
                // The ports count IP over InfiniBand too.
                let has_ports =
                    column.source == Subsystem::Net && node.rows(Subsystem::Ib).next().is_some();
                let section = node.section(column.source).into_iter();
                let rows = section.flat_map(|section| section.distinct(section.rows(), false));
                let rows = rows.filter(|row| !(has_ports && row.item.starts_with("ib")));
                values.extend(rows.filter_map(|row| row.get(column)));
            }
        }
        Combine::Sum.apply(values)
    }

    /// `Nodes: 61 of 64 | Interval: 10s | Late: c3 | Missing: c[7-8]`
    pub fn status_line(&self) -> String {
        let mut line = format!(
            "Nodes: {} of {} | Interval: {}",
            self.count(State::Ok),
            self.nodes.len(),
            crate::units::duration(self.interval_s)
        );
        for (label, state) in [("Missing", State::Missing), ("Late (*)", State::Late)] {
            if self.count(state) > 0 {
                line += &format!(" | {label}: {}", self.folded(state));
            }
        }
        line
    }
}

impl HistoryItem for NodeFrame {
    fn mark(&self) -> Mark {
        Mark {
            time: Some(self.time),
            span_s: Some(self.interval_s),
            bytes_per_s: self.traffic_bytes_per_s(),
            complete: self.complete(),
            ..Mark::default()
        }
    }

    fn size_bytes(&self) -> usize {
        let samples = self.nodes.iter().filter_map(|node| node.sample.as_ref());
        let sections = samples.flat_map(|sample| &sample.sections);
        // The constant covers the sample and the allocator's overhead for small allocations.
        self.nodes.len() * (size_of::<Node>() + 128)
            + sections.map(Section::size_bytes).sum::<usize>()
    }
}

impl std::fmt::Display for Cause<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The message comes first, since a long list of nodes may be cut.
        if let Some(source) = self.source {
            write!(f, "{}: ", source.name())?;
        }
        write!(f, "{} (on {})", self.message, self.nodes)
    }
}

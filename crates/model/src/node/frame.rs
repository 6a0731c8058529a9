//! All nodes at one moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::figure::{Combine, Measure};
use super::source::{Column, Source};
use crate::hostlist::fold;
use crate::status::State;
use crate::timeline::{Mark, Remembered};

#[derive(Debug, Clone)]
pub struct NodeFrame {
    pub time: Timestamp,
    pub interval_s: f64,
    /// What was read.
    pub sources: Vec<Source>,
    pub nodes: Vec<Node>,
    /// What is wrong with this run itself, such as its recorder. It is not recorded.
    pub trouble: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub name: Arc<str>,
    pub state: State,
    /// Why it is late or missing.
    pub error: Option<String>,
    /// A late node holds its last sample; a missing node has none.
    pub sample: Option<Arc<Sample>>,
}

/// What one answer of a node says, next to the answer before it.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// The time that the rates cover; `None` if there was no answer before.
    pub span_s: Option<f64>,
    pub sections: Vec<Section>,
}

/// One source's rows on one node. A source that could not be read has a cause and no rows.
#[derive(Debug, Clone)]
pub struct Section {
    pub source: Source,
    /// Why the rows, or some of their values, are unknown.
    pub cause: Option<String>,
    items: Vec<Arc<str>>,
    /// Row after row, NaN for unknown: a frame can have millions of values.
    values: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub source: Source,
    /// Empty where the row is the whole node.
    pub item: &'a str,
    values: &'a [f64],
}

/// One reason for a gap in a frame, with all the nodes that it holds for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cause<'a> {
    /// `None` where the nodes gave no answer at all.
    pub source: Option<Source>,
    /// Folded.
    pub nodes: String,
    pub message: &'a str,
}

impl Section {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            cause: None,
            items: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Adds a row in the order of the source's figures. What is not finite, or not given, is unknown.
    pub fn push(&mut self, item: impl Into<Arc<str>>, values: impl IntoIterator<Item = f64>) {
        let padded = values.into_iter().chain(std::iter::repeat(f64::NAN));
        self.items.push(item.into());
        self.values.extend(padded.take(self.source.figures().len()));
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let values = self.values.chunks_exact(self.source.figures().len());
        self.items.iter().zip(values).map(|(item, values)| Row {
            source: self.source,
            item,
            values,
        })
    }

    fn size_bytes(&self) -> usize {
        size_of::<Self>() + self.items.capacity() * 48 + self.values.capacity() * size_of::<f64>()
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
    pub fn section(&self, source: Source) -> Option<&Section> {
        self.sections.iter().find(|found| found.source == source)
    }
}

impl Node {
    pub fn section(&self, source: Source) -> Option<&Section> {
        self.sample.as_ref()?.section(source)
    }

    pub fn rows(&self, source: Source) -> impl Iterator<Item = Row<'_>> {
        self.section(source).into_iter().flat_map(Section::rows)
    }
}

impl NodeFrame {
    pub fn count(&self, state: State) -> usize {
        self.nodes.iter().filter(|node| node.state == state).count()
    }

    /// The names of the nodes in `state`, folded.
    pub fn folded(&self, state: State) -> String {
        let nodes = self.nodes.iter().filter(|node| node.state == state);
        fold(nodes.map(|node| &node.name))
    }

    pub fn complete(&self) -> bool {
        self.count(State::Ok) == self.nodes.len()
    }

    /// Why nodes are late or missing, then why figures of `sources` are unknown; the commonest first.
    pub fn causes(&self, sources: &[Source]) -> Vec<Cause<'_>> {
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
        groups.into_iter().map(cause).collect()
    }

    /// All that is known to pass through disks and networks, to draw a recording's ups and downs.
    fn traffic_bytes_per_s(&self) -> Option<f64> {
        let moves_bytes = |column: &Column| column.figure().measure == Measure::BytesPerSecond;
        let columns = [Source::Disk, Source::Net, Source::Ib]
            .into_iter()
            .flat_map(Source::columns)
            .filter(moves_bytes);
        Combine::Sum.apply(columns.flat_map(|column| {
            let rows = self
                .nodes
                .iter()
                .flat_map(move |node| node.rows(column.source));
            rows.filter_map(move |row| row.get(column))
        }))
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

impl Remembered for NodeFrame {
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
        // With the sample, and what the allocator adds to each small piece.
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

//! One node frame as one line of JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use lltop_model::node::{Column, NodeFrame, NodeQuery, RankedRow, Subsystem};
use lltop_model::observation::{Deviation, Observation};
use lltop_model::status::State;
use lltop_model::table::Value;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::outliers::is_in_row;
use crate::json::{SCHEMA, SchemaVersion, time, write_line};

/// One frame of system metrics; each line of the output is one.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NodesDocument<'a> {
    schema: SchemaVersion,
    /// When the frame ended.
    #[schemars(extend("format" = "date-time"))]
    time: String,
    /// The time between polls, in seconds.
    interval_s: f64,
    /// No node is late or missing.
    complete: bool,
    /// How many nodes were polled.
    nodes: usize,
    /// Nodes without values, as a node set.
    missing: String,
    /// Nodes whose previous values are used, as a node set.
    late: String,
    /// Why values are unknown.
    causes: Vec<Cause<'a>>,
    /// Each metric, combined over the nodes where it is known. `lltop nodes --show list` explains the names.
    #[schemars(with = "BTreeMap<String, Option<f64>>")]
    total: Values,
    /// Rows that were left out.
    hidden_rows: usize,
    /// In the order of --sort.
    rows: Vec<Row<'a>>,
    /// With --outliers: values that differ greatly from those of the other nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<OutlierEntry<'static>>")]
    outliers: Option<Vec<OutlierEntry<'a>>>,
}

/// One reason why values are unknown.
#[derive(Serialize, JsonSchema)]
struct Cause<'a> {
    /// The source that failed; null for the whole node.
    source: Option<&'static str>,
    /// The affected nodes, as a node set.
    nodes: String,
    /// The reason.
    message: &'a str,
}

/// The values of one node, or of one item on it.
#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    /// The node, as it was given.
    node: &'a str,
    /// The disk, interface, process or other item; null in the node's own row.
    item: Option<&'a str>,
    /// The item's source, as for --show.
    source: Option<&'static str>,
    /// late: its previous values are used.
    #[schemars(extend("enum" = ["ok", "late", "missing"]))]
    state: &'static str,
    /// The measured time that its rates cover, in seconds.
    span_s: Option<f64>,
    /// Each metric, by its name.
    #[schemars(with = "BTreeMap<String, Option<f64>>")]
    values: Values,
    /// By source, why its values are unknown.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    causes: BTreeMap<&'static str, &'a str>,
}

/// One metric that is far from those of its peers.
#[derive(Serialize, JsonSchema)]
struct OutlierEntry<'a> {
    /// The node.
    node: &'a str,
    /// The item.
    item: Option<&'a str>,
    /// The metric's name.
    figure: &'static str,
    /// Its value.
    value: f64,
    /// The median of the peers.
    median: f64,
    /// The value minus the median.
    difference: f64,
    /// The value divided by the median.
    ratio: Option<f64>,
    /// The number of peers that were compared.
    peers: usize,
}

/// An object with the metrics in the order of their columns.
struct Values(Vec<(Column, Option<f64>)>);

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|&(column, value)| {
            let number = match column.metric().measure.value(value) {
                Value::Whole(whole) => Some(whole.into()),
                _ => value.and_then(serde_json::Number::from_f64),
            };
            (column.metric().name, number)
        }))
    }
}

/// Writes one frame. With `outliers`, only the rows that contain an outlier are included.
pub fn write(
    out: &mut impl Write,
    frame: &NodeFrame,
    query: &NodeQuery,
    limit: usize,
    outliers: Option<&[Observation]>,
) -> io::Result<()> {
    let is_notable = |row: &RankedRow| {
        outliers.is_none_or(|all| all.iter().any(|outlier| is_in_row(outlier, row)))
    };
    let ranked = query.rank(frame, limit, is_notable);
    let sources = query.sources();
    let causes = frame.causes(&sources).into_iter().map(|cause| Cause {
        source: cause.source.map(Subsystem::name),
        nodes: cause.nodes,
        message: cause.message,
    });
    let totals = query
        .columns
        .iter()
        .map(|&column| (column, query.across(frame, column).total));
    let document = NodesDocument {
        schema: SCHEMA,
        time: time(frame.time),
        interval_s: frame.interval_s,
        complete: frame.complete(),
        nodes: frame.nodes.len(),
        missing: frame.folded(State::Missing),
        late: frame.folded(State::Late),
        causes: causes.collect(),
        total: Values(totals.collect()),
        hidden_rows: ranked.hidden,
        rows: ranked
            .rows
            .iter()
            .map(|one| row(one, &query.columns, &sources))
            .collect(),
        outliers: outliers.map(|all| {
            all.iter()
                .take(limit)
                .filter_map(Observation::as_deviation)
                .map(outlier_entry)
                .collect()
        }),
    };
    write_line(out, &document)
}

fn row<'a>(row: &RankedRow<'a>, columns: &[Column], sources: &[Subsystem]) -> Row<'a> {
    let own = columns.iter().filter(|column| row.has(column.source));
    let values = Vec::from_iter(own.map(|&column| (column, row.get(column))));
    let lacks = |source: &&Subsystem| {
        values
            .iter()
            .any(|(column, value)| column.source == **source && value.is_none())
    };
    let causes = sources
        .iter()
        .filter(lacks)
        .filter_map(|&source| Some((source.name(), row.cause(source)?)));
    Row {
        node: &row.node.name,
        item: row.item(),
        source: row.source.map(Subsystem::name),
        state: row.node.state.name(),
        span_s: row.node.sample.as_ref().and_then(|sample| sample.span_s),
        causes: causes.collect(),
        values: Values(values),
    }
}

fn outlier_entry<'a>((node, outlier): (&'a str, &'a Deviation)) -> OutlierEntry<'a> {
    OutlierEntry {
        node,
        item: outlier.item.as_deref(),
        figure: outlier.column.metric().name,
        value: outlier.value,
        median: outlier.median,
        difference: outlier.difference(),
        ratio: outlier.ratio(),
        peers: outlier.peers,
    }
}

/// Writes the list of all columns as JSON, with the fields of [`Subsystem::catalogue`].
pub fn write_catalogue(out: &mut impl Write) -> io::Result<()> {
    let table = Subsystem::catalogue();
    let entry = |row: &Vec<Value>| {
        let cells = table.columns.iter().zip(row);
        serde_json::Map::from_iter(
            cells.map(|(column, cell)| (column.name.clone(), cell.show(column.unit).into())),
        )
    };
    let columns = Vec::from_iter(table.rows.iter().map(entry));
    write_line(
        out,
        &serde_json::json!({"schema": SCHEMA, "columns": columns}),
    )
}

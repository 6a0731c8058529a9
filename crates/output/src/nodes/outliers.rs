//! Outliers as tables.

use lltop_model::node::{NodeFrame, NodeQuery, RankedRow};
use lltop_model::observation::{Deviation, Observation};
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::units;

/// The function that finds the outliers of a frame.
pub type FindOutliers = fn(&NodeFrame, &NodeQuery) -> Vec<Observation>;

/// The text for an empty list. It distinguishes "none found" from "too few nodes to compare".
pub fn why_none(frame: &NodeFrame, query: &NodeQuery) -> String {
    let sources = query.sources();
    let read = query.nodes(frame).filter(|node| {
        sources
            .iter()
            .any(|&source| node.rows(source).next().is_some())
    });
    match read.count() {
        few @ ..Deviation::MIN_PEERS => format!(
            "Too few nodes to compare: {few} reported values, and at least {} are needed.",
            Deviation::MIN_PEERS
        ),
        nodes => format!("Nothing stands out among {nodes} nodes."),
    }
}

/// Whether `row` holds the outlier's value.
pub fn is_in_row(outlier: &Observation, row: &RankedRow) -> bool {
    outlier.as_deviation().is_some_and(|(node, deviation)| {
        let source = deviation.column.source;
        *row.node.name == *node
            && row.has(source)
            && row.item().map(|item| source.peer_name(item)) == deviation.item.as_deref()
    })
}

/// A table for people. Each cell has its own unit, because the rows hold different metrics.
pub fn table(outliers: &[Observation]) -> Table {
    table_with(outliers, |deviation| {
        let measure = deviation.column.metric().measure;
        let difference = deviation.difference();
        let sign = if difference < 0.0 { '-' } else { '+' };
        let ratio = deviation.ratio().map(|ratio| units::rate(ratio) + "x");
        [
            measure.show(deviation.value),
            measure.show(deviation.median),
            format!("{sign}{}", measure.show(difference.abs())),
            ratio.unwrap_or_default(),
        ]
        .map(Value::Text)
    })
}

/// The same table with bare numbers, for CSV.
pub(super) fn plain_table(outliers: &[Observation]) -> Table {
    table_with(outliers, |it| {
        [
            it.value.into(),
            it.median.into(),
            it.difference().into(),
            it.ratio().into(),
        ]
    })
}

fn table_with(outliers: &[Observation], numbers: impl Fn(&Deviation) -> [Value; 4]) -> Table {
    let heading = |name: &str, unit| Column::new(name, name.to_uppercase(), unit);
    let names = ["node", "item", "figure"].map(|name| heading(name, Unit::Text));
    let values =
        ["value", "median", "difference", "ratio", "peers"].map(|name| heading(name, Unit::Number));
    let row = |(node, deviation): (&str, &Deviation)| {
        let mut row: Vec<Value> = vec![
            node.into(),
            deviation.item.as_deref().unwrap_or_default().into(),
            deviation.column.metric().name.into(),
        ];
        row.extend(numbers(deviation));
        row.push(Value::Whole(deviation.peers as u64));
        row
    };
    Table {
        columns: names.into_iter().chain(values).collect(),
        rows: outliers
            .iter()
            .filter_map(Observation::as_deviation)
            .map(row)
            .collect(),
    }
}

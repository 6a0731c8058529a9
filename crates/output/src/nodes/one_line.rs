//! All nodes side by side, a line for each frame.

use std::fmt::Write;

use jiff::tz::TimeZone;
use lltop_model::node::{NodeFrame, NodeQuery};
use lltop_model::status::State;
use lltop_model::table::{Column, Table, Unit};
use lltop_model::text::{printable, width};

use crate::text::HEADING;

/// One row: for each metric its value on each node, its total, and how many nodes that covers.
pub fn table(frame: &NodeFrame, query: &NodeQuery) -> Table {
    let (mut columns, mut row) = (Vec::new(), Vec::new());
    for &column in &query.columns {
        let (across, metric) = (query.across(frame, column), column.metric());
        let by_node = across
            .nodes
            .iter()
            .map(|(node, value)| (&*node.name, *value));
        for (label, value) in by_node.chain([
            ("(total)", across.total),
            ("(nodes)", Some(across.counted as f64)),
        ]) {
            columns.push(Column::new(
                format!("{}:{label}", metric.name),
                label,
                Unit::Number,
            ));
            row.push(value.into());
        }
    }
    Table {
        columns,
        rows: vec![row],
    }
}

/// The heading and the line. Widths depend only on names and units, so that lines stay aligned.
pub fn text(frame: &NodeFrame, query: &NodeQuery, zone: &TimeZone) -> [String; 2] {
    let mut titles = " ".repeat(8);
    let mut names = "TIME    ".to_owned();
    let mut line = frame
        .time
        .to_zoned_datetime(zone.clone())
        .strftime("%T")
        .to_string();
    for &column in &query.columns {
        let (across, metric) = (query.across(frame, column), column.metric());
        let show = |value| metric.measure.value(value).show(metric.measure.unit());
        let least = metric.measure.usual_width();
        let _ = write!(
            titles,
            "{:pad$} | {}",
            "",
            metric.name,
            pad = width(&names).saturating_sub(width(&titles))
        );
        let mut cell = |name: &str, value: String, mark: char, least: usize| {
            let cells = width(name).max(least);
            let _ = write!(names, " {name:>cells$} ");
            let _ = write!(line, " {value:>cells$}{mark}");
        };
        cell("|", "|".to_owned(), ' ', 0);
        for (node, value) in &across.nodes {
            let mark = if node.state == State::Late { '*' } else { ' ' };
            cell(&printable(&node.name), show(*value), mark, least);
        }
        let partial =
            across.total.is_some() && across.nodes.iter().any(|(_, value)| value.is_none());
        let label = metric.combine.name().to_uppercase();
        cell(
            &label,
            show(across.total),
            if partial { '~' } else { ' ' },
            least + 2,
        );
    }
    [
        format!("{HEADING}{titles}\n{}{HEADING:#}", names.trim_end()),
        line.trim_end().to_owned(),
    ]
}

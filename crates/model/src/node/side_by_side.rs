//! One metric across all nodes: a value for each node, and one for them all.

use super::column::Column;
use super::frame::{Node, NodeFrame};
use super::metric::Combine;
use super::query::NodeQuery;

/// One metric's value on each node, and its total.
#[derive(Debug, Clone)]
pub struct SideBySide<'a> {
    /// The metric that is compared.
    pub column: Column,
    /// Every node that passes the filters, including missing ones, so that positions never shift.
    pub nodes: Vec<(&'a Node, Option<f64>)>,
    /// The combined value of the machines whose value is known.
    pub total: Option<f64>,
    /// The number of machines in `total`.
    pub counted: usize,
}

impl NodeQuery {
    /// The value of `column` on each node that passes the filters, with each node's items combined.
    pub fn across<'a>(&self, frame: &'a NodeFrame, column: Column) -> SideBySide<'a> {
        let nodes: Vec<_> = self
            .nodes(frame)
            .map(|node| (node, self.combined(node, column)))
            .collect();
        let machines = self.machines(frame, column.source).into_iter();
        let known = Vec::from_iter(machines.filter_map(|node| self.combined(node, column)));
        SideBySide {
            column,
            counted: known.len(),
            total: column.metric().combine.apply(known),
            nodes,
        }
    }

    pub(super) fn combined(&self, node: &Node, column: Column) -> Option<f64> {
        let section = node.section(column.source)?;
        let mut rows = self.rows(node, column.source).peekable();
        rows.peek()?;
        match column.metric().combine {
            Combine::Sum => {
                let rows = section.distinct(rows, self.picks_items());
                // A sum with an unknown part would look like a small value.
                rows.iter()
                    .try_fold(0.0, |sum, row| Some(sum + row.get(column)?))
            }
            combine => combine.apply(rows.filter_map(|row| row.get(column))),
        }
    }
}

//! One figure across all nodes: a value for each node, and one for them all.

use super::figure::Combine;
use super::frame::{Node, NodeFrame};
use super::query::NodeQuery;
use super::source::Column;

#[derive(Debug, Clone)]
pub struct Across<'a> {
    pub column: Column,
    /// Every node that passes the filters, missing ones too, so that places never shift.
    pub nodes: Vec<(&'a Node, Option<f64>)>,
    /// Over the nodes whose value is known.
    pub total: Option<f64>,
}

impl NodeQuery {
    pub fn across<'a>(&self, frame: &'a NodeFrame, column: Column) -> Across<'a> {
        let nodes: Vec<_> = self
            .nodes(frame)
            .map(|node| (node, self.combined(node, column)))
            .collect();
        let known = nodes.iter().filter_map(|(_, value)| *value);
        Across {
            column,
            total: column.figure().combine.apply(known),
            nodes,
        }
    }

    fn combined(&self, node: &Node, column: Column) -> Option<f64> {
        let values = self.rows(node, column.source).map(|row| row.get(column));
        match column.figure().combine {
            // A sum that lacks a part would pass for a small one.
            Combine::Sum => Combine::Sum.apply(values.collect::<Option<Vec<_>>>()?),
            combine => combine.apply(values.flatten()),
        }
    }
}

//! System metrics of many nodes: the catalogue of metrics, frames of values, and queries on them.

mod catalogue;
mod column;
mod frame;
mod metric;
mod query;
mod side_by_side;
mod stacking;
mod subsystem;

pub use column::{Column, ColumnError};
pub use frame::{Cause, Node, NodeFrame, Row, Sample, Section};
pub use metric::{Combine, Measure, Metric, OutlierMargin};
pub use query::{NodeFilter, NodeFilterError, NodeQuery, Ranked, RankedRow};
pub use side_by_side::SideBySide;
pub use stacking::{Stacking, stacking_by_name};
pub use subsystem::Subsystem;

#[cfg(test)]
mod tests;

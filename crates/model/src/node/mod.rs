//! System figures of many nodes: what there is to show, one moment of it, and questions put to it.

mod catalogue;
mod figure;
mod frame;
mod query;
mod side_by_side;
mod source;
mod stacking;

pub use figure::{Combine, Figure, Measure, Notable};
pub use frame::{Cause, Node, NodeFrame, Row, Sample, Section};
pub use query::{NodeFilter, NodeFilterError, NodeQuery, Ranked, RankedRow};
pub use side_by_side::Across;
pub use source::{Column, ColumnError, Source};
pub use stacking::{Stacking, stacking_by_name};

#[cfg(test)]
mod tests;

//! Series: the gauges, counters, histograms and text attributes of targets and services.
//!
//! Each has one entry in the catalogue. The parser, the tables, JSON, CSV, the exporter and the
//! recorder all work from that entry, so a new series needs no other code.

mod catalogue;
mod definition;
mod scale;
mod set;
mod value;

pub use catalogue::Series;
pub use definition::{
    ColumnGroup, Definition, MetricPart, Owner, Param, ScreenPriority, SeriesColumn, SeriesMetric,
    Summary,
};
pub use scale::Scale;
pub use set::SeriesSet;
pub use value::{Samples, SeriesValue};

//! The rules on load, kernel logs, nodes and layouts. Each is a pure function that returns
//! observations; the `output` crate turns those into sentences.

pub mod load;
pub mod logs;
pub mod outliers;
pub mod stripe;

//! The summary of kernel logs.

mod coverage;
pub mod data;
pub mod page;

pub use coverage::LogsRead;

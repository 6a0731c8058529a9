//! Kernel logs from files, pipes and hosts, counted into one summary.

pub mod counts;
mod error;
pub mod files;
mod hosts;
mod read;

pub use error::LogsError;
pub use read::{LogInputs, demo, read};

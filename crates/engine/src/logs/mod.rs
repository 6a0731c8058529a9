//! Kernel logs from files, pipes and hosts, counted into one summary.

mod error;
pub mod files;
mod hosts;
pub mod intake;
mod read;

pub use error::LogsError;
pub use read::{LogInputs, demo, read};

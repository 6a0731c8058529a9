//! Host names, user names and the scheduler's jobs, looked up in the background.
//!
//! If a service is slow or down, only its names are missing, because every wait has a limit.

mod history;
mod known;
pub mod listing;
mod names;
mod poll;
mod queue;
mod scheduler;
pub mod slurm;

pub use self::names::Lookup;
pub use self::poll::Polling;
pub use self::scheduler::{InvalidScheduler, Scheduler};

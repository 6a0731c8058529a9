//! Helpers for the tests of every crate: test data, skipping, waiting, and running real programs.

#![warn(missing_docs)]

pub mod exporter;
pub mod http;
pub mod process;
pub mod run;
pub mod slurm;
pub mod sshd;
pub mod stand_in;
pub mod sudoers;
pub mod tmux;

mod daemon;
mod paths;
mod port;
mod programs;
mod skip;
mod wait;
mod watch;

pub use daemon::Daemon;
pub use paths::{fixture, lab_capture, program, project_root, shared};
pub use programs::Programs;
pub use skip::skip;
pub use wait::{PATIENCE, eventually, wait_until};
pub use watch::Watch;

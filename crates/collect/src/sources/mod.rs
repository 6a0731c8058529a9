//! The kinds of data that are read from hosts, one file each.
//!
//! To read something new from servers, write a file that implements
//! [`Source`](crate::driver::Source) and add it to one of the two lists in [`list`].

mod attributes;
pub(crate) mod clients;
mod disks;
mod export_commands;
pub(crate) mod exports;
pub(crate) mod health;
pub(crate) mod jobs;
pub mod kernel_log;
pub mod list;
mod log_events;
pub(crate) mod node;
pub(crate) mod sample;
pub(crate) mod settings;
pub(crate) mod stream;
mod usage;

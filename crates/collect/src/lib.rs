//! Reads hosts and saved text, and turns their counters into frames.
//!
//! [`sources`] say what to run on a host and how to parse it, [`driver`] runs them, [`assemble`]
//! makes frames from their samples, and [`live`] joins the three for each kind of host.

#![warn(missing_docs)]

pub mod assemble;
mod banner;
pub mod cgroup;
pub mod clients;
pub mod counters;
pub mod discover;
pub mod driver;
pub mod files;
pub mod live;
mod log_event;
pub mod lookup;
pub mod nid_map;
pub mod nodes;
pub mod processes;
pub mod reduce;
pub mod replay;
pub mod sources;
mod stopwatch;
pub mod usage;

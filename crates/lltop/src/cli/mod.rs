//! The groups of flags that several commands share, and how they become the engine's options.

pub mod against;
pub mod cluster;
pub mod connection;
pub mod diagnostics;
pub mod locked_out;
mod node_sets;
pub mod node_view;
pub mod output;
pub mod period;
pub mod reading;
pub mod record;
pub mod sampling;
pub mod servers;
pub mod setstripe;
pub mod view;

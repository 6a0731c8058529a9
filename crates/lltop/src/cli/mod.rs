//! The command line, and the groups of flags that several commands share.

#[allow(dead_code)]
pub mod connection;
pub mod output;
pub mod period;

use clap::{Parser, Subcommand};

/// Shows which client, job and user is loading a Lustre file system.
#[derive(Debug, Parser)]
#[command(name = "lltop", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show which server holds which target
    Map(crate::cmd::map::MapArgs),
    /// Count Lustre's events in kernel logs, and say what they point to
    Logs(Box<crate::cmd::logs::LogsArgs>),
    /// Check the health and configuration of nodes; this machine by default
    Doctor(Box<crate::cmd::doctor::DoctorArgs>),
    /// Act as the `lctl` of a simulated server
    #[command(hide = true)]
    StandIn(crate::cmd::stand_in::Args),
    /// Show where a file's bytes lie, or would lie
    Stripe(Box<crate::cmd::stripe::StripeArgs>),
}

//! The command line, and the groups of flags that several commands share.

pub mod connection;
pub mod output;
mod parse;
pub mod period;
pub mod reading;
pub mod record;
pub mod view;

use clap::{Parser, Subcommand};
use lltop_model::op::Op;

pub use self::parse::{Invocation, parse, refuse};

/// Shows which client, job and user is loading a Lustre file system.
#[derive(Debug, Parser)]
#[command(name = "lltop", version, args_conflicts_with_subcommands = true, after_help = abbreviations())]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub live: crate::cmd::live::LiveArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show the same screens on a simulated cluster
    Demo(Box<crate::cmd::demo::DemoArgs>),
    /// Record load without a screen
    Record(Box<crate::cmd::record::RecordCommandArgs>),
    /// Show the same screens on a recording, or on saved text
    Replay(Box<crate::cmd::replay::ReplayArgs>),
    /// Write one self-contained page about a stretch of a recording
    Report(Box<crate::cmd::report::ReportArgs>),
    /// Serve metrics to Prometheus
    Export(Box<crate::cmd::export::ExportArgs>),
    /// Show which server holds which target
    Map(crate::cmd::map::MapArgs),
    /// Count Lustre's events in kernel logs, and say what they point to
    Logs(Box<crate::cmd::logs::LogsArgs>),
    /// Check the health and configuration of nodes; this machine by default
    Doctor(Box<crate::cmd::doctor::DoctorArgs>),
    /// Rank nodes by any system figure, and find the odd one
    Nodes(Box<crate::cmd::nodes::NodesArgs>),
    /// Act as the `lctl` of a simulated server
    #[command(hide = true)]
    StandIn(crate::cmd::stand_in::Args),
    /// Show where a file's bytes lie, or would lie
    Stripe(Box<crate::cmd::stripe::StripeArgs>),
    /// Print a completion script for bash, zsh or fish
    Completions(crate::cmd::completions::CompletionsArgs),
    /// Write the man pages or the reference
    #[command(hide = true, subcommand)]
    Manual(crate::cmd::manual::Document),
}

fn abbreviations() -> String {
    let row = |pairs: &[(&str, &str)]| {
        let cells: String = pairs
            .iter()
            .map(|(short, name)| format!("  {short:<3} : {name:<17}"))
            .collect();
        cells.trim_end().to_owned()
    };
    format!(
        "Output Abbreviations:\n{}",
        Vec::from_iter(Op::abbreviations().chunks(3).map(row)).join("\n")
    )
}

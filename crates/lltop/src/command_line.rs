//! The whole command line, and which command it runs.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cli::diagnostics::DiagnosticArgs;
use crate::cmd::{
    compare, completions, demo, doctor, export, files, job, live, logs, manual, map, nodes, ps,
    record, replay, report, stripe, usage, why,
};

/// Shows which client, job and user is loading a Lustre file system.
#[derive(Debug, Parser)]
#[command(name = "lltop", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,

    #[command(flatten)]
    pub(crate) live: live::LiveArgs,

    #[command(flatten)]
    pub(crate) diagnostics: DiagnosticArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Say why the file system is slow, and who is responsible
    Why(Box<why::WhyArgs>),
    /// List the open files that may be behind the load
    Files(Box<files::FilesArgs>),
    /// List the processes that use Lustre (by default, on this machine)
    Ps(Box<ps::PsArgs>),
    /// Rank space, inodes and their growth by user, group or project
    Usage(Box<usage::UsageArgs>),
    /// Show one job's I/O, and whether the file system slowed it
    Job(Box<job::JobArgs>),
    /// Try lltop on a simulated cluster
    Demo(Box<demo::DemoArgs>),
    /// Record load to files, without showing it
    Record(Box<record::RecordCommandArgs>),
    /// Show a recording, or saved `lctl get_param` output
    Replay(Box<replay::ReplayArgs>),
    /// Write a self-contained HTML report about a period of a recording
    Report(Box<report::ReportArgs>),
    /// Show what changed most between two periods of a recording
    Compare(Box<compare::CompareArgs>),
    /// Serve metrics to Prometheus
    Export(Box<export::ExportArgs>),
    /// Show which server has which target
    Map(map::MapArgs),
    /// Count Lustre events in kernel logs, and show their likely causes
    Logs(Box<logs::LogsArgs>),
    /// Check the health and configuration of this or other nodes
    Doctor(Box<doctor::DoctorArgs>),
    /// Rank nodes by any system metric, and find outliers
    Nodes(Box<nodes::NodesArgs>),
    /// Show how a file is striped over OSTs, or plan a layout
    Stripe(Box<stripe::StripeArgs>),
    /// Print a completion script for bash, zsh or fish
    Completions(completions::CompletionsArgs),
    /// Write the man pages or the reference
    #[command(hide = true, subcommand)]
    Manual(manual::ManualCommand),
}

impl Cli {
    /// The commands and flags, with their short help and examples.
    pub(crate) fn definition() -> clap::Command {
        crate::help::with_short_help(Self::command())
    }

    /// Whether the command will take over the terminal, so that nothing else may write there.
    pub(crate) fn uses_screen(&self) -> bool {
        match &self.command {
            None => self.live.uses_screen(),
            Some(Command::Demo(args)) => args.uses_screen(),
            Some(Command::Replay(args)) => args.uses_screen(),
            Some(Command::Nodes(args)) => args.uses_screen(),
            Some(_) => false,
        }
    }

    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let Some(command) = self.command else {
            return live::run(&self.live);
        };
        match command {
            Command::Why(args) => why::run(&args),
            Command::Files(args) => files::run(&args),
            Command::Ps(args) => ps::run(&args),
            Command::Usage(args) => usage::run(&args),
            Command::Job(args) => job::run(&args),
            Command::Demo(args) => demo::run(*args),
            Command::Record(args) => record::run(*args),
            Command::Report(args) => report::run(*args),
            Command::Replay(args) => replay::run(&args),
            Command::Compare(args) => compare::run(&args),
            Command::Export(args) => export::run(&args),
            Command::Map(args) => map::run(&args),
            Command::Logs(args) => logs::run(*args),
            Command::Doctor(args) => Ok(doctor::run(&args)),
            Command::Nodes(args) => nodes::run(&args),
            Command::Stripe(args) => stripe::run(&args),
            Command::Completions(args) => completions::run(&args, &Self::definition()),
            Command::Manual(command) => manual::run(&command, Self::definition()),
        }
    }
}

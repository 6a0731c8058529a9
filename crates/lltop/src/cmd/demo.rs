//! `lltop demo`: the same screens and commands on a simulated cluster.

use std::process::ExitCode;

use clap::Args;

use crate::cli::cluster::ClusterArgs;
use crate::cli::record::RecordArgs;
use crate::cli::view::ViewArgs;
use crate::present;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct DemoArgs {
    #[command(subcommand)]
    command: Option<DemoCommand>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    record: RecordArgs,
}

#[derive(Debug, clap::Subcommand)]
enum DemoCommand {
    /// Serve the simulated cluster's metrics to Prometheus
    Export(Box<super::export::DemoExportArgs>),
    /// Check a sick cluster
    Doctor(super::doctor::ReportArgs),
    /// Read a sick cluster's kernel logs
    Logs(super::logs::ViewArgs),
    /// Find the odd node of a cluster
    Nodes(Box<super::nodes::DemoArgs>),
}

impl DemoArgs {
    pub fn uses_screen(&self) -> bool {
        match &self.command {
            None => !self.view.is_batch(),
            Some(DemoCommand::Nodes(nodes)) => nodes.uses_screen(),
            Some(_) => false,
        }
    }
}

pub fn run(args: DemoArgs) -> anyhow::Result<ExitCode> {
    match args.command {
        Some(DemoCommand::Doctor(report)) => Ok(super::doctor::demo(&report)),
        Some(DemoCommand::Export(export)) => super::export::run_demo(&export),
        Some(DemoCommand::Logs(view)) => super::logs::demo(&view),
        Some(DemoCommand::Nodes(nodes)) => super::nodes::demo(&nodes),
        None => {
            let query = args.view.query(args.cluster.reading.kind())?;
            present::load::live(&args.view, &args.record, query, async |purpose| {
                Ok(args.cluster.options().open(purpose))
            })?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

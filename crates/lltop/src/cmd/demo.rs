//! `lltop demo`: the same screens and commands on a simulated cluster.

use std::process::ExitCode;

use clap::Args;

use crate::cli::cluster::{ClusterArgs, ScenarioArgs};
use crate::cli::record::RecordArgs;
use crate::cli::sampling::SamplingArgs;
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
    sampling: SamplingArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    record: RecordArgs,
}

#[derive(Debug, clap::Subcommand)]
enum DemoCommand {
    /// Say why the simulated file system is slow
    Why(Box<super::why::DemoWhyArgs>),
    /// List the open files behind the simulated load
    Files(Box<super::files::DemoFilesArgs>),
    /// List the simulated processes that use Lustre
    Ps(Box<super::ps::DemoPsArgs>),
    /// Rank the simulated space and inodes by owner
    Usage(Box<super::usage::DemoUsageArgs>),
    /// Show one simulated job's I/O, and whether the file system slowed it
    Job(Box<super::job::DemoJobArgs>),
    /// Serve the simulated cluster's metrics to Prometheus
    Export(Box<super::export::DemoExportArgs>),
    /// Check the simulated cluster's health
    Doctor(FaultyCluster<super::doctor::ReportArgs>),
    /// Read the simulated cluster's kernel logs
    Logs(FaultyCluster<super::logs::ViewArgs>),
    /// Compare the simulated cluster's nodes
    Nodes(Box<super::nodes::DemoArgs>),
}

// The flags of a command that has nothing to show on a healthy cluster.
#[derive(Debug, Args)]
#[command(mut_arg("scenario", |arg| arg.default_value("many-faults")))]
struct FaultyCluster<T: Args> {
    #[command(flatten)]
    simulation: ScenarioArgs,

    #[command(flatten)]
    output: T,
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
        Some(DemoCommand::Doctor(args)) => {
            Ok(super::doctor::demo(&args.simulation.start(), &args.output))
        }
        Some(DemoCommand::Why(args)) => super::why::run_demo(&args),
        Some(DemoCommand::Files(args)) => super::files::run_demo(&args),
        Some(DemoCommand::Ps(args)) => super::ps::run_demo(&args),
        Some(DemoCommand::Usage(args)) => super::usage::run_demo(&args),
        Some(DemoCommand::Job(args)) => super::job::run_demo(&args),
        Some(DemoCommand::Export(export)) => super::export::run_demo(&export),
        Some(DemoCommand::Logs(args)) => super::logs::demo(&args.simulation.start(), &args.output),
        Some(DemoCommand::Nodes(nodes)) => super::nodes::demo(&nodes),
        None => {
            let query = args.view.query(args.cluster.reading.kind())?;
            let mut demo = args.cluster.options();
            demo.usage_interval = args.sampling.interval(args.record.record.is_some());
            present::load::live(&args.view, &args.record, query, async |purpose| {
                Ok(demo.open(purpose))
            })?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

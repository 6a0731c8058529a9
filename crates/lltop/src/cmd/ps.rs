//! `lltop ps`: the processes that use Lustre.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::{Args, ValueEnum};
use lltop_analyze::trace::ProcessOrder;
use lltop_engine::trace::{self, PsNodes, PsOptions};
use lltop_engine::warning::warn;
use lltop_model::process::ProcessReport;
use lltop_model::query::Filter;
use lltop_output::csv;
use lltop_output::trace::{processes, processes_table, write_page, write_processes_json};
use lltop_transport::hosts;

use super::why::parse_length;
use crate::cli::cluster::ScenarioArgs;
use crate::cli::connection::ConnectionArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::servers::is_path;
use crate::cli::view::parse_filters;
use crate::failure::usage;

#[derive(Debug, Args)]
pub struct PsArgs {
    /// Clients as node sets, such as login[1-2], or one mount point of this machine [default: this machine]
    #[arg(value_name = "NODES|MOUNT")]
    nodes: Vec<String>,

    /// Print the command and the sudoers rule that allows it, without connecting to any host
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Debug, Args)]
#[command(mut_arg("scenario", |arg| arg.default_value("login-storm")))]
pub struct DemoPsArgs {
    /// Simulated clients as node sets [default: all]
    nodes: Vec<String>,

    #[command(flatten)]
    simulation: ScenarioArgs,

    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Order {
    /// Waits in Lustre and MiB together
    Load,
    /// How often a process waits in Lustre for anything but data
    Req,
    /// The bytes that it reads and writes
    Rw,
    /// For how long its threads wait in Lustre
    Wait,
}

#[derive(Debug, Args)]
struct CommonArgs {
    /// Show only processes that match KEY=GLOB or KEY!=GLOB, where KEY is job, user, program or client; can be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    filter: Vec<String>,

    /// Sort by this, largest first
    #[arg(short, long = "sort-by", value_name = "COLUMN", value_enum, default_value_t = Order::Load)]
    sort: Order,

    /// Show at most N processes; 0 shows all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,

    /// Do not resolve user names
    #[arg(long)]
    numeric: bool,

    /// The longest time for all nodes
    #[arg(long, value_name = "TIME", default_value = "30", value_parser = parse_length)]
    deadline: Duration,

    #[command(flatten)]
    output: OutputArgs,
}

impl CommonArgs {
    fn options(&self) -> anyhow::Result<PsOptions> {
        let filters = parse_filters::<Filter>(&self.filter)?;
        if let Some(filter) = filters.iter().find(|it| !PsOptions::KEYS.contains(&it.key)) {
            return Err(usage(format!(
                "--filter {filter}: processes can be filtered by job, user, program or client"
            )));
        }
        let order = match self.sort {
            Order::Load => ProcessOrder::Load,
            Order::Req => ProcessOrder::Requests,
            Order::Rw => ProcessOrder::Bytes,
            Order::Wait => ProcessOrder::Time,
        };
        Ok(PsOptions {
            filters,
            order,
            is_numeric: self.numeric,
            deadline: self.deadline,
        })
    }

    fn print(&self, report: &ProcessReport) -> anyhow::Result<ExitCode> {
        if report.nodes.is_empty() {
            bail!("{}", processes::notices(report).join(" "));
        }
        let (format, with_heading) = (self.output.format, !self.output.style.no_header);
        let mut out = self.output.style.stdout();
        match format {
            Format::Table => {
                write_page(&mut out, &processes::page(report, self.limit), with_heading)?
            }
            Format::Json => write_processes_json(&mut out, report, self.limit)?,
            Format::Csv => {
                csv::write_table(&mut out, &processes_table(report, self.limit), with_heading)?
            }
        }
        out.flush()?;
        if report.processes.is_empty() && !self.filter.is_empty() {
            warn(format_args!(
                "no process matches {}",
                self.filter.join(" and ")
            ));
        }
        if format != Format::Table || !with_heading {
            processes::notices(report).iter().for_each(warn);
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn run(args: &PsArgs) -> anyhow::Result<ExitCode> {
    let (mut options, connection) = (args.common.options()?, args.connection.resolve()?);
    // The sample has no pauses for a timeout to measure, so that flag limits all of it.
    options.deadline = args.connection.timeout.unwrap_or(options.deadline);
    let nodes = match args.nodes.as_slice() {
        [] => PsNodes::ThisMachine(None),
        [only] if is_path(only) => PsNodes::ThisMachine(Some(only.into())),
        several if several.iter().any(|it| is_path(it)) => {
            return Err(usage("give either one mount point or a list of clients"));
        }
        sets => PsNodes::Named(connection.hosts(sets)?),
    };
    if !args.dry_run {
        return args
            .common
            .print(&trace::ps(&connection.connector, &nodes, &options)?);
    }
    let named = match &nodes {
        PsNodes::Named(nodes) => &nodes[..],
        PsNodes::ThisMachine(_) => &[],
    };
    trace::dry_run::ps(
        &mut args.common.output.style.stdout(),
        connection.connector.options(),
        named,
    )?;
    Ok(ExitCode::SUCCESS)
}

pub fn run_demo(args: &DemoPsArgs) -> anyhow::Result<ExitCode> {
    let nodes = hosts::expand_all(&args.nodes).map_err(usage)?;
    args.common.print(&trace::demo_ps(
        &args.simulation.start(),
        &nodes,
        &args.common.options()?,
    )?)
}

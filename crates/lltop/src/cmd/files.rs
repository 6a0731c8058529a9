//! `lltop files`: the open files behind the load.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use lltop_analyze::load::Settings;
use lltop_engine::trace::{self, FilesOptions, Limits};
use lltop_engine::warning::warn;
use lltop_engine::why::WhyOptions;
use lltop_engine::{demo, load};
use lltop_model::candidate::{FileGap, FileReport};
use lltop_model::host_role::HostRole;
use lltop_model::query::Filter;
use lltop_output::csv;
use lltop_output::trace::{files, files_table, write_files_json, write_page};

use super::why::{hide_default_interval, parse_length};
use crate::cli::cluster::ClusterArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::reading::ReadingArgs;
use crate::cli::servers::ServerArgs;
use crate::cli::view::parse_filters;
use crate::failure::usage;

#[derive(Debug, Args)]
#[command(mut_arg("interval", hide_default_interval))]
pub struct FilesArgs {
    /// Print the commands and the sudoers rules that allow them, without connecting to any host
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    servers: ServerArgs,
}

#[derive(Debug, Args)]
#[command(mut_arg("interval", hide_default_interval))]
#[command(mut_arg("scenario", |arg| arg.default_value("lock-fight")))]
pub struct DemoFilesArgs {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Debug, Args)]
struct CommonArgs {
    /// Show only the files behind this load, such as job=4242, client=n01 or target=*OST0003; can be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    filter: Vec<String>,

    /// Show at most N rows; 0 shows all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,

    /// How long to measure the load
    #[arg(long, value_name = "TIME", default_value = "6", value_parser = parse_length)]
    duration: Duration,

    /// The longest time for reading files and processes, after the measurement
    #[arg(long, value_name = "TIME", default_value = "30", value_parser = parse_length)]
    deadline: Duration,

    /// Look up the paths and layouts of at most N files
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_files, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_files: usize,

    /// Log in to at most N of the busiest clients, to see which files their processes use; 0 logs in to none
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_clients)]
    max_clients: usize,

    #[command(flatten)]
    output: OutputArgs,
}

impl CommonArgs {
    /// The options of a run, and its interval.
    fn options(
        &self,
        reading: &ReadingArgs,
        settings: Settings,
        timeout: Option<Duration>,
    ) -> anyhow::Result<(FilesOptions, Duration)> {
        if reading.source == HostRole::Clients {
            return Err(usage(
                "only an MDS knows the open files; from clients, use `lltop ps NODES`",
            ));
        }
        if reading.kind().is_some() {
            return Err(usage(
                "files need both kinds of target; use --filter 'target=*OST*' or 'target=*MDT*' in place of --ost and --mdt",
            ));
        }
        let filters = parse_filters::<Filter>(&self.filter)?;
        if filters.iter().any(|it| it.key.is_of_mount()) {
            return Err(usage(
                "servers do not know the mounts of clients; use --filter client=NAME",
            ));
        }
        let load = WhyOptions {
            duration: self.duration.max(reading.interval.unwrap_or_default()),
            settings,
            recording: None,
        };
        let interval = reading.interval.unwrap_or(load.interval());
        let limits = Limits {
            deadline: self.deadline,
            timeout: timeout.unwrap_or(Limits::default().timeout),
            max_files: self.max_files,
            max_clients: self.max_clients,
        };
        Ok((
            FilesOptions {
                load,
                filters,
                limits,
            },
            interval,
        ))
    }

    fn print(&self, report: &FileReport) -> anyhow::Result<ExitCode> {
        let is_fatal = |gap: &FileGap| matches!(gap, FileGap::Server { .. } | FileGap::NoMds);
        if report.open_files == 0 && report.gaps.iter().any(is_fatal) {
            bail!("{}", files::notices(report).join(" "));
        }
        if report.gaps.contains(&FileGap::NoSuchTarget) {
            bail!("{}", files::notices(report).join(" "));
        }
        let (format, with_heading) = (self.output.format, !self.output.style.no_header);
        let mut out = self.output.style.stdout();
        match format {
            Format::Table => write_page(&mut out, &files::page(report, self.limit), with_heading)?,
            Format::Json => write_files_json(&mut out, report, self.limit)?,
            Format::Csv => {
                csv::write_table(&mut out, &files_table(report, self.limit), with_heading)?
            }
        }
        out.flush()?;
        if format != Format::Table || !with_heading {
            files::notices(report).iter().for_each(warn);
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn run(args: &FilesArgs) -> anyhow::Result<ExitCode> {
    let mut hosts = args.servers.options(args.servers.connection.resolve()?)?;
    let (options, interval) =
        args.common
            .options(&args.servers.reading, hosts.findings.clone(), hosts.timeout)?;
    if args.dry_run {
        trace::dry_run::files(
            &mut args.common.output.style.stdout(),
            &hosts,
            args.common.max_clients > 0,
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    hosts.interval = interval;
    args.common.print(&trace::files(options, async |purpose| {
        load::open(hosts, purpose).await
    })?)
}

pub fn run_demo(args: &DemoFilesArgs) -> anyhow::Result<ExitCode> {
    let (options, interval) =
        args.common
            .options(&args.cluster.reading, Settings::default(), None)?;
    let demo = demo::DemoOptions {
        interval: Some(interval),
        ..args.cluster.options()
    };
    args.common.print(&trace::files(options, async |purpose| {
        Ok(demo.open(purpose))
    })?)
}

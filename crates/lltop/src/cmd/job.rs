//! `lltop job`: one job's I/O, and whether the file system slowed it.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;
use lltop_analyze::job::{FoundJob, JobSelector};
use lltop_engine::past::Past;
use lltop_engine::warning::warn;
use lltop_engine::{Error, job, load};
use lltop_model::job::JobRun;
use lltop_model::units::parse_duration;
use lltop_model::when;
use lltop_output::csv;
use lltop_output::job::{data, html, text};

use crate::cli::cluster::ClusterArgs;
use crate::cli::output::StyleArgs;
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::cli::servers::ServerArgs;
use crate::failure::usage;

const DEFAULT_DURATION: Duration = Duration::from_secs(30);
const DEMO_DURATION: Duration = Duration::from_secs(10);

/// Far longer than any id that Lustre stores.
const MAX_ID_BYTES: usize = 1024;

/// Only the latest of the other runs of an id are listed.
const MAX_OTHER_RUNS: usize = 5;

#[derive(Debug, Args)]
#[command(mut_args(adapt), mut_arg("targets", |arg| {
    arg.index(2).value_name("PATH").help("Recordings or saved text, as for `lltop replay`; by default, the configuration's recording. With --live, a mount point or the servers")
}))]
pub struct JobArgs {
    /// The job's number, which includes all tasks of an array; one task, such as 36_1; or a whole job id
    #[arg(value_name = "ID", index = 1, value_parser = parse_id)]
    id: String,

    /// Watch the running job. This is the default without a PATH and a configured recording
    #[arg(long, conflicts_with_all = ["from", "to"])]
    live: bool,

    /// Only the job of this user, where an id has been used by several
    #[arg(long, value_name = "UID")]
    uid: Option<u32>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    servers: ServerArgs,
}

#[derive(Debug, Args)]
#[command(mut_args(adapt))]
pub struct DemoJobArgs {
    /// The job's number [default: the scenario's culprit, or else its first running job]
    #[arg(value_name = "ID", value_parser = parse_id)]
    id: Option<String>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Debug, Args)]
struct CommonArgs {
    /// How long to watch a running job; Ctrl-C or the job's end stops earlier [default: 30, and 10 in the demo]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,

    /// Also name other jobs, users and machines, with next steps for administrators. Do not send this form to the job's owner
    #[arg(long, help_heading = "Output")]
    admin: bool,

    /// The output format; CSV has the timeline, and HTML is one self-contained page
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = "Output")]
    format: Format,

    #[command(flatten, next_help_heading = "Output")]
    style: StyleArgs,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Html,
}

fn adapt(arg: clap::Arg) -> clap::Arg {
    match arg.get_id().as_str() {
        "interval" => {
            arg.help("Time between live readings [default: a fifth of --duration, and at most 10]")
        }
        "ost" | "mdt" => arg.hide(true),
        _ => arg,
    }
}

fn parse_id(text: &str) -> anyhow::Result<String> {
    ensure!(
        (1..=MAX_ID_BYTES).contains(&text.len()),
        "a job id has from 1 to {MAX_ID_BYTES} bytes"
    );
    Ok(text.to_owned())
}

fn refuse_partial_view(reading: &ReadingArgs) -> anyhow::Result<()> {
    match reading.ost || reading.mdt {
        true => Err(usage(
            "a job's verdict needs all of its targets; remove --ost and --mdt",
        )),
        false => Ok(()),
    }
}

impl CommonArgs {
    /// The duration and the interval of a live run.
    fn timing(&self, default: Duration, reading: &ReadingArgs) -> (Duration, Duration) {
        let duration = self.duration.unwrap_or(default);
        let interval = (duration / 5).clamp(Duration::from_millis(200), Duration::from_secs(10));
        (duration, reading.interval.unwrap_or(interval))
    }

    fn print(&self, found: FoundJob) -> anyhow::Result<ExitCode> {
        let zone = TimeZone::system();
        warn_of_other_runs(&found.other_runs, &zone);
        let summary = match self.admin {
            true => found.summary,
            false => found.summary.for_owner(),
        };
        let mut out = self.style.stdout();
        match self.format {
            Format::Table => text::write(&mut out, &summary, &zone)?,
            Format::Json => data::write_json(&mut out, &summary, &zone)?,
            Format::Csv => {
                csv::write_table(&mut out, &data::table(&summary), !self.style.no_header)?
            }
            Format::Html => writeln!(out, "{}", html::render(&summary, &zone)?)?,
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// They may be other users' jobs, so they are no part of the summary, and their owners are not named.
fn warn_of_other_runs(runs: &[JobRun], zone: &TimeZone) {
    if runs.is_empty() {
        return;
    }
    let periods = runs.iter().rev().take(MAX_OTHER_RUNS);
    let periods = periods.filter_map(|it| it.period.from.zip(it.period.to));
    let show = |(from, to)| format!("; {} to {}", when::show(from, zone), when::show(to, zone));
    warn(format_args!(
        "this id was used {} times, and the latest is shown; choose another with --uid, or with --from and --to{}",
        runs.len() + 1,
        String::from_iter(periods.map(show))
    ));
}

pub fn run(args: &JobArgs) -> anyhow::Result<ExitCode> {
    let (reading, site) = (&args.servers.reading, &args.servers.connection.site);
    refuse_partial_view(reading)?;
    let selector = JobSelector {
        id: args.id.as_str().into(),
        uid: args.uid.map(|it| it.to_string().into()),
    };
    let (period, (config, _)) = (args.period.period()?, site.load()?);
    let paths = Vec::from_iter(args.servers.targets.iter().map(PathBuf::from));
    let has_past = !paths.is_empty() || config.own_recording().is_some() || period.is_limited();
    if args.live || !has_past {
        let has_hosts = config.servers.is_some() || config.mount.is_some();
        if paths.is_empty()
            && !has_hosts
            && reading.source == lltop_model::host_role::HostRole::Servers
        {
            return Err(usage(
                "name a recording or saved text, or watch a running job as in `lltop job ID --live /mnt/fs`; try `lltop demo job` without Lustre",
            ));
        }
        let mut hosts = args.servers.options(args.servers.connection.resolve()?)?;
        let (duration, interval) = args.common.timing(DEFAULT_DURATION, reading);
        hosts.interval = interval;
        let open = async |purpose| load::open(hosts, purpose).await;
        return args
            .common
            .print(job::live(selector, duration, interval, open)?);
    }
    if args.common.duration.is_some() || reading.interval.is_some() {
        return Err(usage(
            "--duration and --interval are for a running job; add --live, or remove them",
        ));
    }
    let past = site
        .past(&paths, period)
        .map_err(|error| match error.downcast_ref() {
            Some(Error::NoSuchPath(_)) => anyhow::anyhow!("{error}; to watch servers, add --live"),
            _ => error,
        });
    args.common.print(match past? {
        Past::Text(samples) => job::of_saved_text(selector, samples, reading.saved_text(site)?)?,
        Past::Recordings(paths) => {
            let settings = config.findings.unwrap_or_default();
            job::of_recording(
                selector,
                &paths,
                period,
                &reading.names_from_flags(),
                settings,
            )?
        }
    })
}

pub fn run_demo(args: &DemoJobArgs) -> anyhow::Result<ExitCode> {
    refuse_partial_view(&args.cluster.reading)?;
    let (duration, interval) = args.common.timing(DEMO_DURATION, &args.cluster.reading);
    let mut demo = args.cluster.options();
    demo.interval = Some(interval);
    let id = args.id.clone().or_else(|| demo.main_job());
    let id = id.ok_or_else(|| usage("this scenario has no running job; try another"))?;
    let selector = JobSelector {
        id: id.into(),
        uid: None,
    };
    let open = async |purpose| Ok(demo.open(purpose));
    args.common
        .print(job::live(selector, duration, interval, open)?)
}

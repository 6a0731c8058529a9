//! `lltop why`: why the file system is slow, or that it is not.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_analyze::load::Settings;
use lltop_engine::past::{Past, newest_live_frame};
use lltop_engine::why::{self, WhyOptions};
use lltop_engine::{Error, demo, load};
use lltop_model::explanation::Explanation;
use lltop_model::units::parse_duration;
use lltop_model::when::Period;
use lltop_output::csv;
use lltop_output::why::{data, page};

use crate::cli::cluster::ClusterArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::period::PeriodArgs;
use crate::cli::servers::ServerArgs;
use crate::failure::usage;

#[derive(Debug, Args)]
#[command(mut_arg("interval", hide_default_interval))]
pub struct WhyArgs {
    /// Explain a recording, or saved `lctl get_param` output, in place of live hosts
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "targets")]
    replay: Vec<PathBuf>,

    /// Diagnose every configured file system; without a configuration, every mounted one
    #[arg(long, conflicts_with_all = ["targets", "fs", "replay"])]
    all: bool,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    servers: ServerArgs,
}

#[derive(Debug, Args)]
#[command(mut_arg("interval", hide_default_interval))]
pub struct DemoWhyArgs {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Debug, Args)]
struct CommonArgs {
    /// How long to measure, such as 30 (seconds) or 2m
    #[arg(long, value_name = "TIME", default_value = "12", value_parser = parse_length)]
    duration: Duration,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn hide_default_interval(interval: clap::Arg) -> clap::Arg {
    interval.help("Time between readings [default: a quarter of --duration, and at most 10]")
}

pub(super) fn parse_length(text: &str) -> anyhow::Result<Duration> {
    let duration = parse_duration(text)?;
    ensure!(
        (1..=3600).contains(&duration.as_secs()),
        "it must be from 1 s to 1 h"
    );
    Ok(duration)
}

impl CommonArgs {
    /// The options of a run, and its interval. An explicit interval may lengthen the run.
    fn options(&self, interval: Option<Duration>, settings: Settings) -> (WhyOptions, Duration) {
        let options = WhyOptions {
            duration: self.duration.max(interval.unwrap_or_default()),
            settings,
            recording: None,
        };
        let interval = interval.unwrap_or(options.interval());
        (options, interval)
    }

    fn print(&self, explanation: &Explanation) -> anyhow::Result<ExitCode> {
        let style = &self.output.style;
        let mut out = style.stdout();
        match self.output.format {
            Format::Table => page::write(&mut out, explanation, &TimeZone::system())?,
            Format::Json => data::write_json(&mut out, explanation, None)?,
            Format::Csv => csv::write_table(&mut out, &data::table(explanation), !style.no_header)?,
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    fn print_all(&self, explanations: &[(String, Explanation)]) -> anyhow::Result<ExitCode> {
        let style = &self.output.style;
        let mut out = style.stdout();
        match self.output.format {
            Format::Table => page::write_all(&mut out, explanations, &TimeZone::system())?,
            Format::Json => (explanations.iter())
                .try_for_each(|(name, it)| data::write_json(&mut out, it, Some(name)))?,
            Format::Csv => csv::write_table(
                &mut out,
                &data::table_of_all(explanations),
                !style.no_header,
            )?,
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn run(args: &WhyArgs) -> anyhow::Result<ExitCode> {
    let period = args.period.period()?;
    if period.is_limited() && !args.servers.targets.is_empty() {
        return Err(usage(
            "--from and --to explain a recording; name it with --replay in place of the hosts",
        ));
    }
    if args.all {
        return args.common.print_all(&args.explain_all(period)?);
    }
    args.common.print(&args.explain(&args.servers, period)?)
}

impl WhyArgs {
    /// Diagnoses the file systems at the same time. It fails only if none can be read.
    fn explain_all(&self, period: Period) -> anyhow::Result<Vec<(String, Explanation)>> {
        let file_systems = self.servers.of_every_file_system()?;
        let results = std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for (_, servers) in &file_systems {
                let explain = move || self.explain_one_of_all(servers, period);
                threads.push(std::thread::Builder::new().spawn_scoped(scope, explain)?);
            }
            let results = threads.into_iter().map(|thread| thread.join());
            anyhow::Ok(Vec::from_iter(results.map(|it| {
                it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })))
        })?;
        let (mut explanations, mut failures) = (Vec::new(), Vec::new());
        for ((name, _), result) in file_systems.into_iter().zip(results) {
            let explanation = match result {
                Ok(explanation) => explanation,
                Err(why) if matches!(why.downcast_ref(), Some(Error::Interrupted)) => {
                    return Err(why);
                }
                Err(why) => {
                    failures.push((name.clone(), format!("{why:#}")));
                    why::unreadable(&name, format!("{why:#}"))
                }
            };
            explanations.push((name, explanation));
        }
        if failures.len() == explanations.len() {
            return Err(Error::NoFileSystem(failures).into());
        }
        Ok(explanations)
    }

    /// The top level's recording must not be taken for that of every section.
    fn explain_one_of_all(
        &self,
        servers: &ServerArgs,
        period: Period,
    ) -> anyhow::Result<Explanation> {
        let (config, _) = servers.connection.site.load()?;
        let needs_recording = period.is_limited() || servers.has_only_recording(&config);
        if needs_recording && (!servers.targets.is_empty() || config.own_recording().is_none()) {
            bail!("the configuration has no `recording` of this file system");
        }
        self.explain(servers, period)
    }

    fn explain(&self, servers: &ServerArgs, period: Period) -> anyhow::Result<Explanation> {
        if !self.replay.is_empty() || period.is_limited() {
            return explain_past(servers, &self.replay, period);
        }
        let connection = servers.connection.resolve()?;
        // The configuration's recording is of the configuration's servers.
        let recording = connection
            .config
            .own_recording()
            .filter(|_| servers.targets.is_empty());
        if let Some(directory) = &recording
            && servers.has_only_recording(&connection.config)
        {
            let newest_start = newest_live_frame(directory).with_context(|| format!(
                "the configuration names only the recording {}, which has no current frame that you can read; name the servers, or a past period with --from",
                directory.display()
            ))?;
            return explain_past(servers, &[], self.recent(newest_start));
        }
        let mut hosts = servers.options(connection)?;
        let (options, interval) =
            (self.common).options(servers.reading.interval, hosts.findings.clone());
        hosts.interval = interval;
        let options = WhyOptions {
            recording,
            ..options
        };
        why::live(options, async |purpose| load::open(hosts, purpose).await).or_else(|error| {
            let recording = servers.recording_after(error, servers.reading.kind().is_none())?;
            explain_past(
                servers,
                &[recording.directory],
                self.recent(recording.newest_start),
            )
        })
    }

    /// The recorded period that stands in for a live measurement.
    fn recent(&self, newest_start: Timestamp) -> Period {
        Period {
            from: newest_start.checked_sub(self.common.duration).ok(),
            to: None,
        }
    }
}

fn explain_past(
    servers: &ServerArgs,
    paths: &[PathBuf],
    period: Period,
) -> anyhow::Result<Explanation> {
    let (reading, site) = (&servers.reading, &servers.connection.site);
    let saved_text = reading.saved_text(site)?;
    Ok(match site.past(paths, period)? {
        Past::Text(samples) => why::of_saved_text(samples, saved_text)?,
        Past::Recordings(_) if reading.ost || reading.mdt => {
            return Err(usage(
                "a recording is explained whole; leave out --ost and --mdt",
            ));
        }
        Past::Recordings(paths) => why::of_recording(
            &paths,
            period,
            &reading.names_from_flags(),
            saved_text.findings,
        )?,
    })
}

pub fn run_demo(args: &DemoWhyArgs) -> anyhow::Result<ExitCode> {
    let (options, interval) =
        (args.common).options(args.cluster.reading.interval, Settings::default());
    let demo = demo::DemoOptions {
        interval: Some(interval),
        ..args.cluster.options()
    };
    let open = async |purpose| Ok(demo.open(purpose));
    args.common.print(&why::live(options, open)?)
}

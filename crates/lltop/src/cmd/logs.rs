//! `lltop logs`: Lustre's events in kernel logs, and what they point to.

mod data;
pub mod files;
pub mod hosts;
pub mod intake;
mod page;

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_analyze::logs::{Origin, Tally};
use tokio::task::JoinSet;

use self::intake::{Intake, Shared, Stream};
use crate::cli::connection::ConnectionArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::period::PeriodArgs;
use crate::failure::{usage, warn};
use crate::runtime;

const REDRAW: Duration = Duration::from_secs(1);

#[derive(Debug, Args)]
pub struct LogsArgs {
    /// Saved logs, compressed or not; `-` is standard input [default: a pipe, or this machine's
    /// kernel log]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Read the kernel logs of these nodes, such as c[001-480]
    #[arg(long, value_name = "NODES", num_args = 1..)]
    nodes: Vec<String>,

    /// Keep reading, and print again whenever there is something new
    #[arg(long)]
    follow: bool,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten, next_help_heading = "Connection")]
    connection: ConnectionArgs,
}

#[derive(Debug, Args)]
pub struct ViewArgs {
    /// How many nodes, targets, NIDs, jobs and verdicts the table shows; 0 for all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    limit: usize,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: LogsArgs) -> anyhow::Result<ExitCode> {
    // That device never ends, and has no dates.
    let is_device = |path: &mut PathBuf| path == Path::new("/dev/kmsg");
    let mut this_machine = args.files.extract_if(.., is_device).count() > 0;
    if args.files.is_empty() && args.nodes.is_empty() && !this_machine {
        if stdin_has_data() {
            args.files.push("-".into());
        } else {
            this_machine = true;
        }
    }
    let paths = files::distinct(&args.files)?;
    let mut readers = Vec::new();
    if this_machine || !args.nodes.is_empty() {
        let connection = args.connection.resolve()?;
        if this_machine {
            readers.push(hosts::Readers::local(&connection));
        }
        if !args.nodes.is_empty() {
            readers.push(hosts::Readers::remote(&connection, &args.nodes)?);
        }
    }
    let intake = args.view.intake(paths.len() + readers.len() > 1)?;
    if !args.follow {
        paths
            .iter()
            .try_for_each(|path| files::read(path, &intake))?;
    }
    if args.follow || !readers.is_empty() {
        let followed = if args.follow { &paths[..] } else { &[] };
        let status = runtime::block_on(async {
            let status = watch(&args, followed, &readers, &intake).await;
            for readers in &readers {
                runtime::disconnect(&readers.connector).await;
            }
            status
        })?;
        return Ok(status);
    }
    args.view.show(&mut intake.lock())?;
    Ok(ExitCode::SUCCESS)
}

/// Shows the logs of a simulated cluster with several faults.
pub fn demo(view: &ViewArgs) -> anyhow::Result<ExitCode> {
    let intake = view.intake(false)?;
    let now = Timestamp::now();
    let origin = Origin {
        name: "demo".into(),
        node: None,
        written: now,
        boot_s: None,
    };
    let mut stream = Stream::open(&intake, origin);
    stream.push(lltop_sim::klog::sick_cluster(now.as_second()).as_bytes());
    stream.pause();
    view.show(&mut intake.lock())?;
    Ok(ExitCode::SUCCESS)
}

/// Reads until all inputs end or a signal comes, and prints.
async fn watch(
    args: &LogsArgs,
    followed: &[PathBuf],
    readers: &[hosts::Readers],
    intake: &Shared,
) -> anyhow::Result<ExitCode> {
    let mut stop = std::pin::pin!(runtime::stop_signal()?);
    let mut tasks = JoinSet::new();
    for path in followed {
        let (path, intake) = (path.clone(), intake.clone());
        tasks.spawn_blocking(move || files::follow(&path, &intake));
    }
    readers
        .iter()
        .for_each(|readers| readers.start(args.follow, intake, &mut tasks));
    let mut redraw = tokio::time::interval_at(tokio::time::Instant::now() + REDRAW, REDRAW);
    redraw.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut has_shown = false;
    loop {
        let is_last = tokio::select! {
            () = &mut stop => {
                if !args.follow {
                    bail!("stopped before all nodes had answered");
                }
                true
            }
            ended = tasks.join_next() => if ended.is_none() { true } else { continue },
            _ = redraw.tick(), if args.follow => false,
        };
        let mut intake = intake.lock();
        let is_due = std::mem::take(&mut intake.coverage.has_news) || !has_shown;
        if is_due && (is_last || intake.coverage.has_read) {
            if args.follow && args.view.output.format == Format::Table {
                let start = match (io::stdout().is_terminal(), has_shown) {
                    (true, _) => "\x1b[H\x1b[2J",
                    (false, true) => "\n",
                    (false, false) => "",
                };
                write!(io::stdout(), "{start}")?;
            }
            args.view.show(&mut intake)?;
            has_shown = true;
        }
        intake.coverage.warn_of_new_failures();
        if is_last {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

/// A pipe or a file, and not a terminal or the `/dev/null` of cron.
fn stdin_has_data() -> bool {
    let stdin = io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .map(std::fs::File::from);
    stdin
        .and_then(|stdin| stdin.metadata())
        .is_ok_and(|stdin| !stdin.file_type().is_char_device())
}

impl ViewArgs {
    fn intake(&self, may_overlap: bool) -> anyhow::Result<Shared> {
        let zone = TimeZone::system();
        let period = self.period.period(Timestamp::now(), &zone)?;
        Ok(Shared::new(Tally::new(period, zone, may_overlap)))
    }

    fn show(&self, intake: &mut Intake) -> anyhow::Result<()> {
        if !intake.coverage.has_read {
            let mut causes = intake.coverage.new_failures();
            let last = causes.pop().map(|cause| format!(": {cause}"));
            causes.iter().for_each(warn);
            bail!("no log could be read{}", last.unwrap_or_default());
        }
        intake.coverage.warn_of_new_failures();
        let mut summary = intake.tally.summary(page::CHART_STEPS);
        if summary.undated > 0 && summary.rows.is_empty() && summary.outside_period == 0 {
            return Err(usage(
                "--from and --to need dates, and these lines have none; \
                 save the log with `dmesg -T` or `journalctl -k`, or leave the flags out",
            ));
        }
        if intake.coverage.unread > 0 {
            summary.notes.push(format!(
                "`Lustre:` comes after something that is no kernel log's header in {} of the lines, which are left out.",
                intake.coverage.unread
            ));
        }
        summary.is_complete &= intake.coverage.failures.is_empty();
        let zone = TimeZone::system();
        let with_header = !self.output.style.no_header;
        let mut out = self.output.style.stdout();
        match self.output.format {
            Format::Table => page::write(
                &mut out,
                &intake.coverage,
                &summary,
                &zone,
                self.limit,
                with_header,
            )?,
            Format::Json => data::write_json(&mut out, &intake.coverage, &summary)?,
            Format::Csv => {
                if summary.rows.is_empty() {
                    warn("no message of Lustre or LNet");
                }
                summary.notes.iter().for_each(warn);
                data::write_csv(&mut out, &summary, with_header)?;
            }
        }
        Ok(out.flush()?)
    }
}

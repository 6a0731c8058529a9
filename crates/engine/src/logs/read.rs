//! Reads all logs to their end, or follows them, and hands over each new summary.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_analyze::logs::{LogCounter, LogNote, LogOrigin, Summary};
use lltop_collect::live::LogHosts;
use lltop_model::when::Period;
use lltop_output::logs::{LogsRead, page};
use tokio::task::JoinSet;

use super::counts::{LogCounts, LogStream, SharedCounts};
use super::error::LogsError;
use super::{files, hosts};
use crate::demo::Simulation;
use crate::runtime;
use crate::warning::warn;

const REDRAW: Duration = Duration::from_secs(1);

/// Which logs are read.
pub struct LogInputs {
    /// Saved logs; `-` is standard input.
    pub files: Vec<PathBuf>,
    /// The hosts whose kernel log is read.
    pub readers: Vec<LogHosts>,
    /// Only events within it are counted.
    pub period: Period,
    /// Keep reading until a signal arrives.
    pub follow: bool,
}

/// Calls `print` once at the end or, when following, whenever there is something new.
pub fn read(
    mut inputs: LogInputs,
    mut print: impl FnMut(&LogsRead<'_>, &Summary<'_>) -> io::Result<()>,
) -> Result<(), LogsError> {
    inputs.files = files::distinct(&inputs.files)?;
    let may_overlap = inputs.files.len() + inputs.readers.len() > 1;
    let counts = SharedCounts::new(LogCounter::new(
        inputs.period,
        TimeZone::system(),
        may_overlap,
    ));
    if !inputs.follow {
        for path in inputs.files.drain(..) {
            tracing::info!(path = %path.display(), "reading a log");
            files::read(&path, &counts)?;
        }
        if inputs.readers.is_empty() {
            return show(&mut counts.lock(), &mut print);
        }
    }
    runtime::block_on(async {
        let status = watch(&inputs, &counts, print).await;
        for readers in &inputs.readers {
            runtime::disconnect(&readers.connector).await;
        }
        status
    })
}

/// Like [`read`], on the logs of a simulated cluster.
pub fn demo(
    simulation: &Simulation,
    period: Period,
    mut print: impl FnMut(&LogsRead<'_>, &Summary<'_>) -> io::Result<()>,
) -> Result<(), LogsError> {
    let counts = SharedCounts::new(LogCounter::new(period, TimeZone::system(), false));
    let now = Timestamp::now();
    let origin = LogOrigin {
        name: "demo".into(),
        node: None,
        written: now,
        boot_s: None,
    };
    let mut stream = LogStream::open(&counts, origin);
    stream.push(simulation.journal().as_bytes());
    stream.pause();
    show(&mut counts.lock(), &mut print)
}

/// Reads until all inputs end or a signal comes, and prints.
async fn watch(
    inputs: &LogInputs,
    counts: &SharedCounts,
    mut print: impl FnMut(&LogsRead<'_>, &Summary<'_>) -> io::Result<()>,
) -> Result<(), LogsError> {
    let mut stop = std::pin::pin!(runtime::stop_signal()?);
    let mut tasks = JoinSet::new();
    for path in &inputs.files {
        let (path, counts) = (path.clone(), counts.clone());
        tasks.spawn_blocking(move || files::follow(&path, &counts));
    }
    for readers in &inputs.readers {
        tasks.spawn(hosts::read(readers.clone(), inputs.follow, counts.clone()));
    }
    let mut redraw = tokio::time::interval_at(tokio::time::Instant::now() + REDRAW, REDRAW);
    redraw.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut has_shown = false;
    loop {
        let is_last = tokio::select! {
            () = &mut stop => {
                if !inputs.follow {
                    return Err(LogsError::Interrupted);
                }
                true
            }
            ended = tasks.join_next() => if ended.is_none() { true } else { continue },
            _ = redraw.tick(), if inputs.follow => false,
        };
        let mut counts = counts.lock();
        let is_due = std::mem::take(&mut counts.coverage.has_changed) || !has_shown;
        if is_due && (is_last || counts.coverage.has_read) {
            show(&mut counts, &mut print)?;
            has_shown = true;
        }
        counts.coverage.warn_of_new_failures();
        if is_last {
            return Ok(());
        }
    }
}

fn show(
    counts: &mut LogCounts,
    print: &mut impl FnMut(&LogsRead<'_>, &Summary<'_>) -> io::Result<()>,
) -> Result<(), LogsError> {
    if !counts.coverage.has_read {
        let mut causes = counts.coverage.new_failures();
        let last = causes.pop();
        causes.iter().for_each(warn);
        return Err(LogsError::NothingRead(last));
    }
    let failures = counts.coverage.new_failures();
    let mut summary = counts.counter.summary(page::CHART_STEPS);
    if summary.undated > 0 && summary.rows.is_empty() && summary.outside_period == 0 {
        failures.iter().for_each(warn);
        return Err(LogsError::Undated);
    }
    if counts.coverage.unread > 0 {
        summary
            .notes
            .push(LogNote::UnknownHeader(counts.coverage.unread));
    }
    summary.is_complete &= counts.coverage.failures.is_empty();
    let coverage = LogsRead {
        lines: counts.coverage.lines,
        failures: &counts.coverage.failures,
    };
    let printed = print(&coverage, &summary);
    // Afterwards, because printing may clear the terminal.
    failures.iter().for_each(warn);
    Ok(printed?)
}

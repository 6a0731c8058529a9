//! Runs a read that may be slow or hang, so that it cannot delay a host's counters.
//!
//! The read borrows the counters' shell between two of their reads. If it is still running when
//! they are due, it keeps that shell from then on, and they open another.

use std::time::Duration;

use lltop_model::source_status::SourceCondition;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::info;

use super::hosts::SourceReport;
use super::reader::SourceReader;
use super::shell::HostShell;
use super::source::ReadSource;

/// A source and its shell, which move into a task while the source is read.
struct Worker<S: ?Sized> {
    reader: SourceReader<S>,
    shell: HostShell,
}

/// The result of a read that has ended.
pub(crate) struct FinishedRead<T> {
    pub samples: Vec<T>,
    pub report: SourceReport,
    /// How long the read took.
    pub duration: Duration,
    /// How long ago it started.
    pub age: Duration,
    pub has_timed_out: bool,
}

type Ended<S> = (Box<Worker<S>>, Vec<<S as ReadSource>::Sample>, Duration);

pub(crate) struct BackgroundReader<S: ReadSource + ?Sized> {
    /// `None` while a read runs.
    worker: Option<Box<Worker<S>>>,
    task: JoinSet<Ended<S>>,
    ended: Option<Ended<S>>,
    started: Instant,
    /// The source's own conditions when the read started.
    report: SourceReport,
    is_borrowing: bool,
    has_own_shell: bool,
}

impl<S: ReadSource + ?Sized> BackgroundReader<S> {
    /// `shell` is used only if the counters' shell cannot be borrowed.
    pub fn new(source: Box<S>, shell: HostShell) -> Self {
        let reader = SourceReader::new(source);
        Self {
            report: reader.own_report(),
            worker: Some(Box::new(Worker { reader, shell })),
            task: JoinSet::new(),
            ended: None,
            started: Instant::now(),
            is_borrowing: false,
            has_own_shell: false,
        }
    }

    pub fn name(&self) -> &'static str {
        self.report.name
    }

    /// The reader, unless a read is running.
    pub fn idle(&mut self) -> Option<&mut SourceReader<S>> {
        self.worker.as_mut().map(|worker| &mut worker.reader)
    }

    /// Whether it has the counters' shell now.
    pub fn is_borrowing(&self) -> bool {
        self.is_borrowing && !self.has_own_shell
    }

    pub fn has_own_shell(&self) -> bool {
        self.has_own_shell
    }

    /// The report for a read that has been running for at least `limit`.
    pub fn overdue(&self, limit: Duration) -> Option<SourceReport> {
        let waited = self.started.elapsed();
        (self.worker.is_none() && waited >= limit).then(|| {
            let mut report = self.report.clone();
            let waited_s = waited.as_secs_f64().round() as u64;
            (report.conditions).retain(|it| !matches!(it, SourceCondition::Throttled { .. }));
            report
                .conditions
                .push(SourceCondition::Overdue { waited_s });
            report
        })
    }

    /// Starts a read, unless one is running. `counters` is the counters' shell.
    pub fn start(&mut self, counters: &mut HostShell, may_borrow: bool) {
        let Some(mut worker) = self.worker.take() else {
            return;
        };
        worker.shell.ignores_input = counters.ignores_input;
        worker.shell.may_try_root = counters.may_try_root;
        if self.has_own_shell {
            worker.shell.session.queue_apart();
        } else if may_borrow {
            std::mem::swap(&mut counters.session, &mut worker.shell.session);
            self.is_borrowing = true;
        }
        (self.started, self.report) = (Instant::now(), worker.reader.own_report());
        let started = self.started;
        self.task.spawn(async move {
            let mut samples = Vec::new();
            let Worker { reader, shell } = &mut *worker;
            // The reader keeps the error for its report.
            let _ = reader.read(shell, &mut |it| samples.push(it)).await;
            (worker, samples, started.elapsed())
        });
    }

    /// Waits until there is something to [`collect`](Self::collect). Safe to cancel.
    pub async fn wait(&mut self) {
        if self.ended.is_none() {
            match self.task.join_next().await {
                Some(Ok(ended)) => self.ended = Some(ended),
                _ => std::future::pending().await,
            }
        }
    }

    /// If the read has ended, gives back a borrowed shell and returns the result.
    pub fn collect(&mut self, counters: &mut HostShell) -> Option<FinishedRead<S::Sample>> {
        let ended = self.ended.take();
        let (mut worker, samples, duration) = ended.or_else(|| self.task.try_join_next()?.ok())?;
        let has_timed_out = worker.shell.read.has_timed_out;
        self.has_own_shell |= has_timed_out;
        if std::mem::take(&mut self.is_borrowing) && !self.has_own_shell {
            std::mem::swap(&mut counters.session, &mut worker.shell.session);
        }
        let report = worker.reader.report();
        self.worker = Some(worker);
        Some(FinishedRead {
            samples,
            report,
            duration,
            age: self.started.elapsed(),
            has_timed_out,
        })
    }

    /// The counters are due, so a read that is still running keeps its shell.
    pub fn detach(&mut self, counters: &HostShell) {
        if self.worker.is_none() && !std::mem::replace(&mut self.has_own_shell, true) {
            let (host, source) = (counters.session.host(), self.name());
            info!(host, source, "the read is slow and gets its own shell");
        }
    }
}

//! Reads one server, a round at a time: first its exports, and then in the background its jobs
//! and its optional sources.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::options::{JobUse, LoadOptions};
use crate::driver::background::{BackgroundReader, FinishedRead};
use crate::driver::plan::CommandPlan;
use crate::driver::reader::SourceReader;
use crate::driver::sampler::HostReport;
use crate::driver::scheduler::{FirstFrame, Reporter, RoundOutcome, Sampler};
use crate::driver::shell::HostShell;
use crate::driver::source::{ReadSource, Source};
use crate::sources::exports::ExportSource;
use crate::sources::health;
use crate::sources::jobs::JobSource;
use crate::sources::list::{self, BackgroundSource};
use crate::sources::sample::ServerSample;

/// How long a screen's first rates wait for the jobs.
const SCREEN_WAIT: Duration = Duration::from_secs(1);

type ServerReporter<'a> = Reporter<'a, HostReport<ServerSample>>;

pub(super) struct ServerSampler {
    /// The shell of the exports, which the other sources borrow.
    shell: HostShell,
    exports: SourceReader<ExportSource>,
    jobs: BackgroundReader<JobSource>,
    optional: Vec<BackgroundReader<BackgroundSource>>,
    /// The positions in `optional` of the sources that are due and wait for the shell.
    queue: VecDeque<usize>,
    job_use: JobUse,
    first_frame: FirstFrame,
    interval: Duration,
}

impl ServerSampler {
    pub fn new(host: &Arc<str>, options: &LoadOptions, plan: &Arc<CommandPlan>) -> Self {
        let settings = options.source_settings();
        let shell = || HostShell::new(&options.connector, host, plan.clone());
        let jobs = JobSource::new(host, &settings);
        let exports = ExportSource::new(host, &settings, list::attached(), jobs.counters());
        let optional = list::background(&settings).into_iter();
        Self {
            shell: shell(),
            exports: SourceReader::new(Box::new(exports)),
            jobs: BackgroundReader::new(Box::new(jobs), shell()),
            optional: optional
                .map(|it| BackgroundReader::new(it, shell()))
                .collect(),
            queue: VecDeque::new(),
            job_use: options.jobs,
            first_frame: options.first_frame,
            interval: options.interval,
        }
    }

    /// The filter never gives up its shell.
    fn may_lend_shell(&self) -> bool {
        self.shell.is_persistent() && self.exports.source.state.decoder.is_none()
    }

    /// Reports the background reads that have ended.
    fn collect(&mut self, report: ServerReporter<'_>) {
        if let Some(read) = self.jobs.collect(&mut self.shell) {
            forward(read, report);
        }
        for source in &mut self.optional {
            if let Some(read) = source.collect(&mut self.shell) {
                if source.name() == health::NAME {
                    let is_slow = read.has_timed_out || read.duration > health::SLOW;
                    self.exports.source.is_health_slow = is_slow;
                }
                forward(read, report);
            }
        }
    }

    async fn read_jobs(&mut self, round_began: Instant, report: ServerReporter<'_>) {
        if let Some(overdue) = self.jobs.overdue(Duration::ZERO) {
            return report(HostReport::Source(overdue));
        }
        // The first rates of a slow server must have its jobs too: the cause may be among them.
        let responses = self.exports.source.state.export_responses;
        let is_starting = responses <= 2;
        let idle = self.jobs.idle();
        let Some(jobs) = idle.filter(|it| is_starting || it.is_due(self.interval)) else {
            return;
        };
        let Ok(mut counters) = jobs.source.counters().try_lock_owned() else {
            return;
        };
        counters.follow(&mut self.exports.source.state);
        let may_give_rates = responses == 1 || counters.has_read_jobs;
        let may_borrow = self.may_lend_shell() && !counters.filter.is_wanted();
        drop(counters);
        self.jobs.start(&mut self.shell, may_borrow);
        // A job read that ends before the frame is due belongs in that frame.
        let half = self.interval / 2;
        let deadline = match (is_starting, self.first_frame, self.job_use) {
            (true, FirstFrame::Early, _) => Some(Instant::now() + half.min(SCREEN_WAIT)),
            (true, FirstFrame::Complete, JobUse::Rows) if may_give_rates => None,
            (true, FirstFrame::Complete, _) => Some(Instant::now() + half),
            (false, ..) => Some(round_began + half),
        };
        match deadline {
            Some(deadline) => _ = timeout_at(deadline, self.jobs.wait()).await,
            None => self.jobs.wait().await,
        }
        self.collect(report);
    }

    fn queue_optional(&mut self, report: ServerReporter<'_>) {
        let exports = &mut self.exports.source;
        let exports_have_health = exports.has_old_rules() && !self.shell.is_persistent();
        for (position, source) in self.optional.iter_mut().enumerate() {
            let is_health = source.name() == health::NAME;
            if let Some(overdue) = source.overdue(health::SLOW) {
                exports.is_health_slow |= is_health;
                report(HostReport::Source(overdue));
            } else if source.idle().is_some_and(|it| it.is_due(self.interval))
                && !(is_health && exports_have_health)
            {
                self.queue.push_back(position);
            }
        }
    }

    /// Starts the queued sources. Those that share the shell take turns.
    fn start_queued(&mut self) {
        let may_borrow = self.may_lend_shell();
        let mut is_lent =
            self.jobs.is_borrowing() || self.optional.iter().any(|it| it.is_borrowing());
        self.queue.retain(|&position| {
            let source = &mut self.optional[position];
            let must_wait = may_borrow && is_lent && !source.has_own_shell();
            if !must_wait {
                source.start(&mut self.shell, may_borrow);
                is_lent |= source.is_borrowing();
            }
            must_wait
        });
    }

    /// Waits until a background read has ended. Safe to cancel.
    async fn wait_for_any(&mut self) {
        std::future::poll_fn(|context| {
            let has_ended = pin!(self.jobs.wait()).poll(context).is_ready()
                || (self.optional.iter_mut()).any(|it| pin!(it.wait()).poll(context).is_ready());
            if has_ended {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }
}

fn forward(read: FinishedRead<ServerSample>, report: ServerReporter<'_>) {
    for mut sample in read.samples {
        if let ServerSample::Jobs(jobs) = &mut sample {
            jobs.age_s = read.age.as_secs_f64();
        }
        report(HostReport::Sample(sample));
    }
    report(HostReport::Source(read.report));
}

impl Sampler for ServerSampler {
    type Report = HostReport<ServerSample>;

    async fn sample(&mut self, report: ServerReporter<'_>) -> RoundOutcome {
        let began = Instant::now();
        self.queue.clear();
        self.collect(report);
        self.jobs.detach(&self.shell);
        for source in &mut self.optional {
            source.detach(&self.shell);
        }
        let mut emit = |sample| report(HostReport::Sample(sample));
        let result = self.exports.read(&mut self.shell, &mut emit).await;
        self.collect(report);
        let exports = &self.exports.source;
        let reports = exports
            .attached
            .reports()
            .chain([self.exports.own_report()]);
        reports.for_each(|it| report(HostReport::Source(it)));
        if let Err(error) = result {
            report(HostReport::Failed(error));
            return RoundOutcome::Failed;
        }
        if let Some(jobs) = &exports.combined_jobs {
            report(HostReport::Source(jobs.clone()));
        } else {
            if self.job_use != JobUse::None {
                self.read_jobs(began, report).await;
            }
            self.queue_optional(report);
            self.start_queued();
        }
        match self.exports.source.has_rates() {
            true => RoundOutcome::Rates {
                period: self.exports.source.spec().period,
            },
            false => RoundOutcome::Baseline,
        }
    }

    async fn between_rounds(&mut self, report: ServerReporter<'_>) {
        loop {
            self.wait_for_any().await;
            self.collect(report);
            self.start_queued();
        }
    }
}

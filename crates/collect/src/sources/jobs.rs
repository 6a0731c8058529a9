//! A server's job statistics.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::source_status::SourceCondition;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::sample::ServerSample;
use super::settings::SourceSettings;
use super::stream::intake::JOBS;
use super::stream::reader::{self, CounterRequest};
use super::stream::state::SamplerState;
use crate::counters::Scope;
use crate::driver::command::HostCommand;
use crate::driver::error::HostError;
use crate::driver::remedy::HostKind;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};

pub(crate) const NAME: &str = "job_stats";
pub(super) const SUBJECT: &str = "load by job";
/// The kernel alone takes 12 to 17 s to print 500,000 jobs, and is silent meanwhile.
pub(super) const TIMEOUT: Duration = Duration::from_secs(30);

/// A target's own counters carry the time at which its jobs are read. `version` comes last, so
/// that a response without it is known to be truncated.
const PATTERNS: [&str; 5] = [
    "mdt.*.md_stats",
    "obdfilter.*.stats",
    "mdt.*.job_stats",
    "obdfilter.*.job_stats",
    "version",
];

/// The jobs' baselines. The source of the exports uses them too, where an old forced command
/// returns the jobs with the exports.
pub(crate) type JobCounters = Arc<Mutex<SamplerState>>;

pub(crate) struct JobSource {
    counters: JobCounters,
    timeout: Duration,
    period: Duration,
    conditions: Vec<SourceCondition>,
}

fn command() -> HostCommand {
    HostCommand::get_param(JOBS, &PATTERNS)
}

impl JobSource {
    pub fn new(host: &Arc<str>, settings: &SourceSettings) -> Self {
        Self {
            counters: Arc::new(Mutex::new(SamplerState::new(host, settings))),
            timeout: settings.counter_timeout().max(TIMEOUT),
            period: Duration::ZERO,
            conditions: Vec::new(),
        }
    }

    pub fn counters(&self) -> JobCounters {
        self.counters.clone()
    }
}

impl Source for JobSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            period: self.period,
            ..SourceSpec::required(NAME, SUBJECT, ReadTimeout::Growing(self.timeout))
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        vec![command()]
    }

    fn conditions(&self) -> Vec<SourceCondition> {
        self.conditions.clone()
    }
}

impl ReadSource for JobSource {
    type Sample = ServerSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ServerSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            let start = Instant::now();
            let mut counters = self.counters.lock().await;
            let request = CounterRequest {
                scope: Scope::Jobs,
                commands: vec![command()],
                attached: None,
                job_counters: None,
            };
            let outcome = reader::read(&mut counters, request, shell, emit).await;
            if outcome.fault.is_some() {
                counters.throttle.note_failed_jobs(start.elapsed());
            }
            let result = match (outcome.jobs, outcome.fault) {
                (Some(result), _) => result,
                (None, Some(fault)) => Err(fault.into()),
                (None, None) => Err(HostError::other_command(HostKind::Server)),
            };
            self.period = counters.throttle.period();
            self.conditions = Vec::from_iter(counters.filter.condition());
            if result.is_ok() && !self.period.is_zero() {
                let period_s = self.period.as_secs_f64().round() as u64;
                self.conditions
                    .push(SourceCondition::Throttled { period_s });
            }
            result
        })
    }
}

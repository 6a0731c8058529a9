//! A server's counters for each client, with the status of its targets and request queues.
//!
//! It chooses among its commands by the server's size and version, and by which of them the
//! server's sudoers rules allow.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::source_status::{OldRulesEffect, SourceCondition};
use lltop_model::target::Target;
use lltop_transport::{Fault, Script};
use tokio::time::Instant;

use super::export_commands::{self as commands, with_health};
use super::health;
use super::jobs::{self, JobCounters};
use super::sample::ServerSample;
use super::settings::SourceSettings;
use super::stream::intake::CounterOutcome;
use super::stream::reader::{self, CounterRequest};
use super::stream::state::SamplerState;
use crate::counters::{Contents, Scope};
use crate::driver::attached::{AttachedSources, RequestOutcome};
use crate::driver::command::HostCommand;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::hosts::SourceReport;
use crate::driver::remedy::HostKind;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};

const UUID_PERIOD: Duration = Duration::from_secs(600);
/// From here on, `lctl` of Lustre 2.17 spends more time comparing names than reading.
const MANY_EXPORTS: u64 = 10_000;

pub(crate) struct ExportSource {
    pub state: SamplerState,
    pub attached: AttachedSources,
    /// `health_check` is slow, or hangs.
    pub is_health_slow: bool,
    /// Set if the last response had the jobs too, as an old forced command always does.
    pub combined_jobs: Option<SourceReport>,
    job_counters: JobCounters,
    timeout: Duration,
    /// Set once the server's size is known.
    survey: Option<ServerInventory>,
    uuids_read: Option<Instant>,
    evictions: u64,
    /// Set where sudo allows only the commands of an older lltop, which include `health_check`.
    old_rules: Option<OldRules>,
    /// If sudo refuses the command in progress, another one can be tried at once.
    has_fallback: bool,
    /// In a combined response the jobs timed out, and no exports have come since.
    jobs_hung: bool,
    /// What an outdated setup on the server costs.
    setup: Option<SourceCondition>,
}

#[derive(Default)]
struct OldRules {
    /// `health_check` can be left out: those rules allow a command for each target's exports, and
    /// the status can be read without root, apart from the request queues and, from 2.17, recovery.
    can_avoid_health: bool,
    /// `enable_health_write` is set.
    health_writes: bool,
}

/// What decides the commands for a server.
struct ServerInventory {
    targets: Vec<Target>,
    /// The time that its `lctl` needs is the square of a pattern's matches.
    is_quadratic: bool,
    exports: u64,
}

impl Source for ExportSource {
    fn spec(&self) -> SourceSpec {
        let timeout = ReadTimeout::Growing(self.timeout);
        SourceSpec {
            period: self.state.throttle.period(),
            ..SourceSpec::required("exports", "load by client", timeout)
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        commands::all()
    }

    fn conditions(&self) -> Vec<SourceCondition> {
        let conditions = [self.setup.clone(), self.state.filter.condition()];
        conditions.into_iter().flatten().collect()
    }
}

impl ReadSource for ExportSource {
    type Sample = ServerSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ServerSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            let outcome = loop {
                self.has_fallback = self.old_rules.is_none();
                let outcome = match shell.is_persistent() {
                    true => self.read_persistent(shell, &mut *emit).await,
                    false => self.read_fixed(shell, &mut *emit).await,
                };
                if !(outcome.is_refused() && self.has_fallback) {
                    break outcome;
                }
                if self.old_rules.replace(OldRules::default()).is_none() {
                    self.forget_survey();
                }
            };
            self.finish(outcome, shell)
        })
    }

    fn has_rates(&self) -> bool {
        self.state.export_responses > 1
    }
}

impl ExportSource {
    pub fn new(
        host: &Arc<str>,
        settings: &SourceSettings,
        attached: Vec<Box<dyn Source>>,
        job_counters: JobCounters,
    ) -> Self {
        Self {
            state: SamplerState::new(host, settings),
            attached: AttachedSources::new(attached, settings.interval),
            is_health_slow: false,
            combined_jobs: None,
            job_counters,
            timeout: settings.counter_timeout(),
            survey: None,
            uuids_read: None,
            evictions: 0,
            old_rules: None,
            has_fallback: false,
            jobs_hung: false,
            setup: None,
        }
    }

    pub fn has_old_rules(&self) -> bool {
        self.old_rules.is_some()
    }

    /// The next survey ends the filter, because it runs in the same shell.
    fn forget_survey(&mut self) {
        self.survey = None;
        self.state.lose_filter();
    }

    fn finish(&mut self, outcome: CounterOutcome, shell: &mut HostShell) -> Result<(), HostError> {
        let carrier = match &outcome.exports {
            Some(Ok(_)) if outcome.is_combined => RequestOutcome::IgnoredSelection,
            Some(Ok(_)) => RequestOutcome::Succeeded,
            _ if outcome.has_timed_out() => RequestOutcome::TimedOut,
            _ => RequestOutcome::Failed,
        };
        self.attached.end_request(carrier, shell);
        if outcome.is_refused() {
            // New rules may be installed before the next try.
            self.old_rules = None;
            self.forget_survey();
        }
        // The old rules have no other command, and sudo logs each refusal.
        shell.may_try_root = self.old_rules.is_none();
        let mut error = match (outcome.exports, outcome.fault) {
            (Some(result), _) => return result.map(drop),
            (None, Some(fault)) => HostError::from(fault),
            (None, None) => HostError::other_command(HostKind::Server),
        };
        if let Some(fault) = error.fault().filter(|_| self.jobs_hung) {
            error.cause = ErrorCause::AfterJobsHung(fault.clone());
        }
        Err(error)
    }

    /// Values are given up only where `health_check` would otherwise delay all of them.
    fn avoids_health(&self) -> bool {
        self.is_health_slow && (self.old_rules.as_ref()).is_some_and(|it| it.can_avoid_health)
    }

    /// Whether a read that includes `health_check` waits for the disks, and need not.
    fn may_hang_in_health(&self) -> bool {
        let writes = |rules: &OldRules| rules.health_writes && rules.can_avoid_health;
        !self.is_health_slow && self.old_rules.as_ref().is_some_and(writes)
    }

    fn note_hung_health(&mut self, shell: &mut HostShell) {
        self.is_health_slow = true;
        // The next read leaves `health_check` out, so it does not pile up behind this one.
        shell.forget_hung_reads();
    }

    fn note_rules(&mut self, avoided_health: bool) {
        self.setup = self.old_rules.as_ref().map(|rules| {
            let effect = match (avoided_health, rules.health_writes) {
                (true, _) => OldRulesEffect::QueuesUnknown,
                (false, true) => OldRulesEffect::HealthCheckWrites,
                (false, false) => OldRulesEffect::HealthCheckIncluded,
            };
            SourceCondition::OldSudoersRules { effect }
        });
    }

    async fn take_survey(&mut self, shell: &mut HostShell) -> Result<ServerInventory, HostError> {
        let command = match self.old_rules {
            Some(_) => commands::public_status(),
            None => commands::status(),
        };
        let (counters, mut writes) = (&mut self.state.counters, None);
        let mut sink = |lines: &[u8]| {
            writes = writes.or(health::write_setting(lines));
            counters.feed(lines);
        };
        let result = shell
            .send(&Script::new(command.text(false)), &mut sink)
            .await;
        let contents = counters.contents();
        counters.abandon();
        let reply = result?;
        match &mut self.old_rules {
            Some(rules) => {
                rules.can_avoid_health = contents.version.is_some() && !contents.named.is_empty();
                rules.health_writes = writes == Some(true);
            }
            None => HostError::check_complete(&reply, HostKind::Server)?,
        }
        // Find out before the first read of the counters whether `health_check` would delay it.
        if self.may_hang_in_health() {
            let (script, mut text) = (Script::new(health::command().text(false)), Vec::new());
            let result = shell.send_within(&script, health::SLOW, &mut text).await;
            if result.as_ref().is_err_and(Fault::is_timeout) {
                self.note_hung_health(shell);
            }
        }
        Ok(ServerInventory::of(contents))
    }

    fn choose_commands(
        &self,
        survey: &ServerInventory,
        with_uuids: bool,
        shell: &HostShell,
    ) -> Vec<HostCommand> {
        let is_large = survey.exports > MANY_EXPORTS || shell.has_recent_timeouts();
        let is_split = survey.is_quadratic && is_large && survey.targets.len() > 1;
        let status = match (&self.old_rules, is_split) {
            _ if self.avoids_health() => commands::public_status(),
            (None, true) => commands::status(),
            (Some(_), true) => with_health(commands::status()),
            (None, false) => return vec![commands::exports(with_uuids)],
            (Some(_), false) => return vec![with_health(commands::exports(with_uuids))],
        };
        let mut chosen = commands::target_by_target(&survey.targets, with_uuids);
        chosen.push(status);
        chosen
    }

    async fn read_persistent(
        &mut self,
        shell: &mut HostShell,
        emit: Emit<'_, ServerSample>,
    ) -> CounterOutcome {
        let survey = match self.survey.take() {
            Some(survey) => survey,
            None => match self.take_survey(shell).await {
                Ok(survey) => survey,
                Err(error) => return CounterOutcome::failed(error),
            },
        };
        let with_uuids = (self.uuids_read).is_none_or(|read| read.elapsed() > UUID_PERIOD);
        let avoids_health = self.avoids_health();
        self.has_fallback |= avoids_health;
        if survey.exports > MANY_EXPORTS {
            self.state.filter.note_large_server();
        }
        let request = CounterRequest {
            scope: Scope::Clients,
            commands: self.choose_commands(&survey, with_uuids, shell),
            attached: Some(&mut self.attached),
            job_counters: None,
        };
        let mut outcome = reader::read(&mut self.state, request, shell, emit).await;
        if let Some(Ok(contents)) = &outcome.exports {
            self.survey = Some(ServerInventory::of(contents.clone()));
            self.uuids_read = with_uuids.then(Instant::now).or(self.uuids_read);
            // The UUIDs show whether it was a client or a server that was evicted.
            let evictions_before = std::mem::replace(&mut self.evictions, outcome.evictions);
            if evictions_before != outcome.evictions && !with_uuids {
                self.uuids_read = None;
            }
            self.note_rules(avoids_health);
        } else if outcome.is_refused() {
            self.survey = Some(survey);
        } else if self.state.decoder.is_some() {
            // A new survey would end the filter.
            let targets = std::mem::take(&mut outcome.named);
            self.survey = Some(ServerInventory { targets, ..survey });
        }
        if outcome.has_timed_out() && self.may_hang_in_health() {
            self.note_hung_health(shell);
        }
        outcome
    }

    /// Reads through the fixed command of `--no-persist`.
    async fn read_fixed(
        &mut self,
        shell: &mut HostShell,
        emit: Emit<'_, ServerSample>,
    ) -> CounterOutcome {
        // The jobs are locked while their own read runs.
        let mut job_counters = self.job_counters.clone().try_lock_owned().ok();
        let request = CounterRequest {
            scope: Scope::Clients,
            commands: vec![match self.old_rules {
                Some(_) => with_health(commands::exports(true)),
                None => commands::exports(true),
            }],
            attached: Some(&mut self.attached),
            job_counters: job_counters.as_deref_mut(),
        };
        let outcome = reader::read(&mut self.state, request, shell, emit).await;
        if outcome.exports.is_none() {
            return outcome;
        }
        self.combined_jobs = outcome.is_combined.then(|| job_report(&outcome));
        self.jobs_hung = outcome.is_combined && outcome.has_timed_out();
        if self.jobs_hung {
            // One command reads both, so it needs the timeout of the slower.
            self.timeout = self.timeout.max(jobs::TIMEOUT);
        }
        // If naming the sections in the command does not help either, the command is forced.
        let is_forced = outcome.is_combined && std::mem::replace(&mut shell.ignores_input, true);
        if is_forced && !outcome.is_refused() {
            self.setup = Some(SourceCondition::OldForcedCommand);
        } else if matches!(outcome.exports, Some(Ok(_))) {
            self.note_rules(false);
        }
        outcome
    }
}

/// How the jobs in a combined response ended.
fn job_report(outcome: &CounterOutcome) -> SourceReport {
    let cause = match (&outcome.jobs, &outcome.fault) {
        (Some(Err(error)), _) => Some(error.to_string()),
        (_, fault) => fault.as_ref().map(Fault::to_string),
    };
    SourceReport {
        name: jobs::NAME,
        subject: jobs::SUBJECT,
        conditions: Vec::from_iter(cause.map(|cause| SourceCondition::Failed { cause })),
    }
}

impl ServerInventory {
    fn of(contents: Contents) -> Self {
        let version = contents.version.as_deref().unwrap_or_default();
        let numbers = version.split(|c: char| !c.is_ascii_digit());
        let version: Vec<u32> = numbers.filter_map(|number| number.parse().ok()).collect();
        Self {
            targets: contents.named,
            is_quadratic: version >= vec![2, 16, 50],
            exports: contents.exports,
        }
    }
}

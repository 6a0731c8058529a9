//! Reads one source, and does the work that is the same for all of them: choosing between root
//! and the login user, backing off after a refusal, and naming the sudoers rule that is missing.

use std::time::Duration;

use lltop_model::source_status::SourceCondition;
use tokio::time::Instant;
use tracing::{Instrument, debug, info, info_span};

use super::backoff::RefusalBackoff;
use super::command::{HostCommand, Privilege};
use super::error::{ErrorCause, HostError};
use super::hosts::SourceReport;
use super::remedy::Remedy;
use super::shell::{HostShell, ReadState};
use super::source::{Emit, ReadSource, SourceSpec};

/// A source on one host, with what its earlier reads have shown.
pub struct SourceReader<S: ?Sized> {
    /// The source's own state.
    pub source: Box<S>,
    /// The source's command that runs as root only if it must, or only if it may.
    fallback: Option<(&'static str, Privilege)>,
    /// The source has failed as the login user and succeeded as root.
    needs_root: bool,
    backoff: RefusalBackoff,
    /// Applies only to the try as root. The source is still read as the login user.
    root_backoff: RefusalBackoff,
    timeouts: u32,
    last_start: Option<Instant>,
    last_error: Option<HostError>,
}

impl<S: ReadSource + ?Sized> SourceReader<S> {
    /// A reader that has not read yet.
    pub fn new(source: Box<S>) -> Self {
        let mut commands = source.commands().into_iter();
        let fallback = commands.find(HostCommand::has_fallback);
        Self {
            fallback: fallback.map(|command| (command.program, command.privilege)),
            source,
            needs_root: false,
            backoff: RefusalBackoff::default(),
            root_backoff: RefusalBackoff::default(),
            timeouts: 0,
            last_start: None,
            last_error: None,
        }
    }

    /// Whether the source's period has passed.
    pub(crate) fn is_due(&self, interval: Duration) -> bool {
        let age = self.last_start.map(|start| start.elapsed());
        self.source.spec().is_due(age, interval)
    }

    /// Reads the source once. During a backoff it repeats the last error and sends nothing.
    pub async fn read(
        &mut self,
        shell: &mut HostShell,
        emit: Emit<'_, S::Sample>,
    ) -> Result<(), HostError> {
        let spec = self.source.spec();
        self.last_start = Some(Instant::now());
        shell.session.limit_response(spec.max_bytes);
        shell.read = ReadState {
            timeout: spec.timeout.after(self.timeouts),
            timeouts: self.timeouts,
            ..ReadState::default()
        };
        self.backoff.check()?;
        let span = info_span!("read", host = shell.session.host(), source = spec.name);
        let result = self.read_and_note(spec, shell, emit).instrument(span).await;
        self.last_error = result.clone().err();
        result
    }

    async fn read_and_note(
        &mut self,
        spec: SourceSpec,
        shell: &mut HostShell,
        emit: Emit<'_, S::Sample>,
    ) -> Result<(), HostError> {
        let start = Instant::now();
        let result = match self.fallback {
            Some((_, Privilege::UserThenRoot)) => self.read_as_user_first(shell, emit).await,
            Some((program, _)) => self.read_as_root_first(program, shell, emit).await,
            None => self.read_as(false, shell, emit).await,
        };
        self.timeouts = match shell.read.has_timed_out {
            true => self.timeouts.saturating_add(1),
            false => self.timeouts.saturating_sub(u32::from(result.is_ok())),
        };
        let duration = start.elapsed();
        match &result {
            Ok(()) => debug!(?duration, "read succeeded"),
            Err(error) => info!(?duration, error = ?error.to_string(), "read failed"),
        }
        match &result {
            Err(error) if self.should_back_off(error, spec) => {
                let wait = self.backoff.refuse(error, spec.is_optional);
                info!(?wait, "backing off after a refusal");
            }
            // A lost connection says nothing about the sudoers rules.
            Err(error) if !error.is_from_command() => {}
            _ => self.backoff.clear(),
        }
        result
    }

    fn should_back_off(&self, error: &HostError, spec: SourceSpec) -> bool {
        (error.is_refusal() && self.fallback.is_none())
            || (spec.is_optional && error.cause == ErrorCause::OtherCommand)
    }

    async fn read_as_user_first(
        &mut self,
        shell: &mut HostShell,
        emit: Emit<'_, S::Sample>,
    ) -> Result<(), HostError> {
        if !self.needs_root {
            let result = self.read_as(false, shell, &mut *emit).await;
            let may_lack_root = result.as_ref().is_err_and(|error| {
                error.is_from_command() && error.cause != ErrorCause::OtherCommand
            });
            if !may_lack_root {
                return result;
            }
            if !shell.may_try_root {
                // sudo is known to refuse it, so the rule is named without a try.
                let command = self
                    .source
                    .commands()
                    .into_iter()
                    .find(HostCommand::has_fallback);
                return result.map_err(|error| match command {
                    Some(command) => {
                        HostError::new(error.cause, Remedy::AddRule(command.rule_after(None)))
                    }
                    None => error,
                });
            }
            self.root_backoff.check()?;
        }
        let result = self.read_as(true, shell, emit).await;
        match &result {
            Ok(()) => self.needs_root = true,
            Err(error) if error.is_from_sudo() || (!self.needs_root && error.is_from_command()) => {
                self.needs_root = false;
                let wait = self.root_backoff.refuse(error, true);
                info!(?wait, "backing off from reading as root");
            }
            Err(_) => {}
        }
        result
    }

    async fn read_as_root_first(
        &mut self,
        program: &'static str,
        shell: &mut HostShell,
        emit: Emit<'_, S::Sample>,
    ) -> Result<(), HostError> {
        if shell.may_try_root && shell.refusal(program).is_none() {
            match self.read_as(true, shell, &mut *emit).await {
                Err(error) if error.is_from_sudo() => _ = shell.refusals.insert(program, error),
                result => return result,
            }
        }
        self.read_as(false, shell, emit).await
    }

    async fn read_as(
        &mut self,
        as_root: bool,
        shell: &mut HostShell,
        emit: Emit<'_, S::Sample>,
    ) -> Result<(), HostError> {
        shell.read.as_root = as_root;
        let result = self.source.read(shell, emit).await;
        result.map_err(|error| self.with_rules(error, shell))
    }

    /// After a refusal, the remedy is the source's own rule. If the source is required, nothing
    /// works yet on that host, so the remedy lists the rules of all its sources.
    fn with_rules(&self, mut error: HostError, shell: &HostShell) -> HostError {
        let ErrorCause::SudoRefused { attempt, .. } = &error.cause else {
            return error;
        };
        let attempt = attempt.as_deref();
        if matches!(error.remedy, Remedy::SudoSetup(_)) {
            return error;
        }
        let mut commands = self.source.commands().into_iter();
        error.remedy = match commands.find(HostCommand::may_use_root) {
            Some(command) if self.source.spec().is_optional => {
                Remedy::AddRule(command.rule_after(attempt))
            }
            _ => Remedy::InstallRules(
                shell.plan.kind,
                shell.plan.sudoers_after(attempt, shell.is_persistent()),
            ),
        };
        error
    }

    /// The source's own conditions, without the result of its last read.
    pub(crate) fn own_report(&self) -> SourceReport {
        SourceReport::new(self.source.spec(), self.source.conditions())
    }

    /// The source's conditions, and why its last read failed if it did.
    pub(crate) fn report(&self) -> SourceReport {
        let is_optional = self.source.spec().is_optional;
        let failure = self.last_error.as_ref().map(|error| {
            let cause = error.to_string();
            match (&error.cause, &error.remedy) {
                _ if !is_optional || !error.is_from_command() => SourceCondition::Failed { cause },
                (ErrorCause::NoData, _) => SourceCondition::NoData,
                (ErrorCause::OtherCommand, _) => SourceCondition::NotInForcedCommand,
                (_, Remedy::AddRule(rule)) => SourceCondition::Refused { rule: rule.clone() },
                _ => SourceCondition::Unavailable { cause },
            }
        });
        let mut report = self.own_report();
        report.conditions.extend(failure);
        report
    }
}

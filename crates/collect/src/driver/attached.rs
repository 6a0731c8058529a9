//! Optional sources whose commands go into the same request as a server's counters.
//!
//! They cost no request or login of their own, and their values cover the same time as the
//! counters. Each has its own section and sudoers rule, and can fail or be refused alone. One that
//! hangs delays the counters until the request times out, and is then left out for a while.

use std::time::Duration;

use lltop_model::source_status::SourceCondition;
use lltop_transport::Reply;
use tokio::time::Instant;
use tracing::info;

use super::backoff::OPTIONAL_BACKOFF;
use super::command::HostCommand;
use super::error::HostError;
use super::hosts::SourceReport;
use super::remedy::HostKind;
use super::shell::HostShell;
use super::source::Source;

const BACKOFF_AFTER_TIMEOUT: Duration = Duration::from_secs(600);

/// How the request that carried the attached commands ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestOutcome {
    Succeeded,
    /// The counters came, from a command that ignores what the request selects.
    IgnoredSelection,
    TimedOut,
    Failed,
}

pub(crate) struct AttachedSources {
    sources: Vec<Attached>,
    interval: Duration,
}

struct Attached {
    source: Box<dyn Source>,
    /// Its part of the request in progress.
    sections: Vec<Section>,
    last_start: Option<Instant>,
    retry_at: Option<Instant>,
    hang: Hang,
    condition: Option<SourceCondition>,
}

/// What is known after a request timed out inside an attached command.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hang {
    None,
    /// The next request leaves the command out, to show whether the whole host hangs.
    Suspected,
    /// That request failed too, so the command is not to blame.
    WholeHost,
}

struct Section {
    command: HostCommand,
    /// `None` once it is over the source's size limit.
    text: Option<Vec<u8>>,
    is_open: bool,
    reply: Option<Reply>,
}

impl AttachedSources {
    pub fn new(sources: Vec<Box<dyn Source>>, interval: Duration) -> Self {
        let attach = |source| Attached {
            source,
            sections: Vec::new(),
            last_start: None,
            retry_at: None,
            hang: Hang::None,
            condition: None,
        };
        Self {
            sources: sources.into_iter().map(attach).collect(),
            interval,
        }
    }

    /// Prepares for a request, and returns the commands to put before the counters.
    pub fn begin_request(&mut self) -> Vec<HostCommand> {
        for attached in &mut self.sources {
            let age = attached.last_start.map(|start| start.elapsed());
            let is_due = attached.source.spec().is_due(age, self.interval)
                && attached.hang == Hang::None
                && attached.retry_at.is_none_or(|at| Instant::now() >= at);
            let commands = is_due.then(|| attached.source.commands());
            let sections = commands.into_iter().flatten().map(|command| Section {
                command,
                text: Some(Vec::new()),
                is_open: false,
                reply: None,
            });
            attached.sections = sections.collect();
        }
        self.sections().map(|it| it.command.clone()).collect()
    }

    fn sections(&mut self) -> impl Iterator<Item = &mut Section> {
        self.sources.iter_mut().flat_map(|it| &mut it.sections)
    }

    pub fn section_began(&mut self, name: &str) {
        for section in self.sections() {
            section.is_open = section.command.section == name;
            if section.is_open {
                (section.text, section.reply) = (Some(Vec::new()), None);
            }
        }
    }

    /// Returns whether the lines belong to an attached source.
    pub fn take_lines(&mut self, lines: &[u8]) -> bool {
        for attached in &mut self.sources {
            if let Some(section) = attached.sections.iter_mut().find(|it| it.is_open) {
                let max_bytes = attached.source.spec().max_bytes;
                (section.text).take_if(|text| (text.len() + lines.len()) as u64 > max_bytes);
                if let Some(text) = &mut section.text {
                    text.extend_from_slice(lines);
                }
                return true;
            }
        }
        false
    }

    /// Returns whether the section belongs to an attached source.
    pub fn section_ended(&mut self, name: &str, reply: &Reply) -> bool {
        let section = self.sections().find(|it| it.command.section == name);
        section.is_some_and(|section| {
            (section.is_open, section.reply) = (false, Some(reply.clone()));
            true
        })
    }

    /// The output of the commands that ran to their end.
    pub fn complete_outputs(&self) -> impl Iterator<Item = &[u8]> {
        let sections = self.sources.iter().flat_map(|it| &it.sections);
        let complete = sections.filter(|it| it.reply.as_ref().is_some_and(|it| !it.was_cut()));
        complete.filter_map(|section| section.text.as_deref())
    }

    /// Decides from the request's result when each source is tried again.
    pub fn end_request(&mut self, result: RequestOutcome, shell: &mut HostShell) {
        for attached in &mut self.sources {
            let sections = std::mem::take(&mut attached.sections);
            match result {
                RequestOutcome::TimedOut if sections.iter().any(|it| it.is_open) => {
                    attached.hang = Hang::Suspected;
                    shell.forget_hung_reads();
                }
                RequestOutcome::TimedOut | RequestOutcome::Failed => {
                    if attached.hang == Hang::Suspected {
                        attached.hang = Hang::WholeHost;
                    }
                }
                RequestOutcome::IgnoredSelection => attached.hang = Hang::None,
                RequestOutcome::Succeeded => attached.note_response(&sections),
            }
        }
    }

    pub fn reports(&self) -> impl Iterator<Item = SourceReport> {
        self.sources.iter().map(|attached| {
            let mut conditions = attached.source.conditions();
            conditions.extend(attached.condition.clone());
            SourceReport::new(attached.source.spec(), conditions)
        })
    }
}

impl Attached {
    /// Takes the sections that came with good counters.
    fn note_response(&mut self, sections: &[Section]) {
        if std::mem::replace(&mut self.hang, Hang::None) == Hang::Suspected {
            let retry_s = BACKOFF_AFTER_TIMEOUT.as_secs();
            return self.back_off(SourceCondition::TimedOut { retry_s }, BACKOFF_AFTER_TIMEOUT);
        }
        if sections.is_empty() {
            return;
        }
        (self.last_start, self.condition) = (Some(Instant::now()), None);
        for section in sections {
            let Some(reply) = &section.reply else {
                return self.back_off(SourceCondition::NotInForcedCommand, OPTIONAL_BACKOFF);
            };
            if HostError::not_started(reply, HostKind::Server).is_some_and(|it| it.is_refusal()) {
                let rule = section.command.rule_after(reply.sudo_attempt.as_ref());
                return self.back_off(SourceCondition::Refused { rule }, OPTIONAL_BACKOFF);
            }
        }
    }

    fn back_off(&mut self, condition: SourceCondition, wait: Duration) {
        let attached = self.source.spec().name;
        info!(attached, ?condition, ?wait, "backing off");
        (self.condition, self.retry_at) = (Some(condition), Some(Instant::now() + wait));
    }
}

//! Takes a server's response as it arrives, plain or reduced, and commits each complete section.

use lltop_model::series::Series;
use lltop_model::target::Target;
use lltop_transport::{Fault, Reply, Sink};

use super::state::SamplerState;
use crate::counters::{Contents, Scope, Unusable};
use crate::driver::attached::AttachedSources;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::{HostKind, Remedy};
use crate::driver::source::Emit;
use crate::reduce::{self, Decoder};
use crate::sources::sample::ServerSample;
use crate::stopwatch::{self, Stopwatch};

/// The name of the exports' section, which installed forced commands print.
pub(crate) const EXPORTS: &str = "clients";
/// The name of the jobs' section.
pub(crate) const JOBS: &str = "jobs";

pub(super) struct CounterIntake<'a> {
    state: &'a mut SamplerState,
    /// The jobs' state. If jobs follow the exports in one response, it is swapped with `state`.
    other_state: Option<&'a mut SamplerState>,
    attached: Option<&'a mut AttachedSources>,
    emit: Emit<'a, ServerSample>,
    stopwatch: Stopwatch,
    outcome: CounterOutcome,
}

/// What one request for counters gave.
#[derive(Default)]
pub(crate) struct CounterOutcome {
    /// The result of the exports' section, if it ended.
    pub exports: Option<Result<Contents, HostError>>,
    /// The result of the jobs' section, if it ended.
    pub jobs: Option<Result<(), HostError>>,
    /// Why the response did not reach its end.
    pub fault: Option<Fault>,
    /// The targets that it names, even if it could not be used.
    pub named: Vec<Target>,
    pub plain_bytes: usize,
    /// Set once the filter has ended.
    pub awk_status: Option<i32>,
    /// Job statistics followed the exports.
    pub is_combined: bool,
    /// The sum of the targets' `eviction_count`.
    pub evictions: u64,
}

impl CounterOutcome {
    pub fn failed(error: HostError) -> Self {
        Self {
            exports: Some(Err(error)),
            ..Self::default()
        }
    }

    pub fn lost(fault: Fault) -> Self {
        Self {
            fault: Some(fault),
            ..Self::default()
        }
    }

    /// Whether sudo refused to read the exports.
    pub fn is_refused(&self) -> bool {
        matches!(&self.exports, Some(Err(error)) if error.is_refusal())
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.fault, Some(Fault::Timeout(_)))
    }
}

impl<'a> CounterIntake<'a> {
    pub fn new(
        state: &'a mut SamplerState,
        other_state: Option<&'a mut SamplerState>,
        attached: Option<&'a mut AttachedSources>,
        emit: Emit<'a, ServerSample>,
    ) -> Self {
        Self {
            state,
            other_state,
            attached,
            emit,
            stopwatch: Stopwatch::start(),
            outcome: CounterOutcome::default(),
        }
    }

    /// Drops whatever was not committed.
    pub fn finish(self) -> CounterOutcome {
        self.state.counters.abandon();
        if let Some(exports) = self.other_state.filter(|_| self.outcome.is_combined) {
            exports.throttle.jobs = self.state.throttle.jobs;
        }
        self.outcome
    }

    /// Rejects a section that is not complete.
    fn check(&mut self, reply: &Reply) -> Result<Contents, HostError> {
        let contents = self.state.counters.contents();
        self.outcome.named.clone_from(&contents.named);
        if let Some(why) = self.state.counters.unusable() {
            return Err(unusable(why.clone(), reply));
        }
        HostError::check_complete(reply, HostKind::Server)?;
        if self.state.has_sentinel && contents.has_params && contents.version.is_none() {
            return Err(HostError::truncated(reply));
        }
        Ok(contents)
    }

    fn take_exports(&mut self, reply: &Reply) -> Result<Contents, HostError> {
        let mut contents = self.check(reply)?;
        let state = &mut *self.state;
        check_has_counters(&contents, reply, state.export_responses > 0)?;
        let window = self.stopwatch.window();
        // They are parsed only now, so that they cannot make a bad response look good.
        for text in self.attached.iter().flat_map(|it| it.complete_outputs()) {
            state.counters.feed(text);
        }
        let entry = state.counters.commit(Scope::Clients, Some(window));
        let mut sample = entry.map_err(|why| unusable(why, reply))?.clients;
        state.throttle.exports.note(window.fetch());
        state.export_responses = state.export_responses.saturating_add(1);
        state.has_sentinel = contents.version.is_some();
        let evictions = sample
            .targets
            .iter()
            .filter_map(|status| status.series.gauge(Series::Evictions));
        self.outcome.evictions = evictions.fold(0, u64::saturating_add);
        sample.fetch_s = Some(window.fetch().as_secs_f64());
        sample.period_s = state.throttle.period().as_secs_f64();
        let mut new_nids = state.counters.take_new_nids();
        if let Some(decoder) = &mut state.decoder {
            decoder.accept();
            new_nids = decoder.take_nids();
            // An export is two records.
            contents.exports = decoder.total().unwrap_or(0) / 2;
        }
        (self.emit)(ServerSample::Exports(Box::new(sample), new_nids));
        Ok(contents)
    }

    fn take_jobs(&mut self, reply: &Reply) -> Result<(), HostError> {
        self.check(reply)?;
        let (state, window) = (&mut *self.state, self.stopwatch.window());
        let entry = state.counters.commit(Scope::Jobs, Some(window));
        let mut sample = entry.map_err(|why| unusable(why, reply))?.jobs;
        state.throttle.jobs.note(window.fetch());
        state.has_read_jobs = true;
        state.decoder.iter_mut().for_each(Decoder::accept);
        sample.period_s = state.throttle.period().as_secs_f64();
        sample.age_s = window.fetch().as_secs_f64();
        (self.emit)(ServerSample::Jobs(sample));
        Ok(())
    }
}

impl Sink for CounterIntake<'_> {
    fn lines(&mut self, lines: &[u8]) {
        self.state.counters.note_arrival(stopwatch::now_s());
        if self
            .attached
            .as_mut()
            .is_some_and(|it| it.take_lines(lines))
        {
            return;
        }
        match &mut self.state.decoder {
            Some(decoder) => decoder.feed(lines, &mut self.state.counters),
            None => {
                self.outcome.plain_bytes += lines.len();
                self.state.counters.feed(lines);
            }
        }
    }

    fn section_began(&mut self, name: &str) {
        self.stopwatch.note_beginning();
        if let Some(attached) = &mut self.attached {
            attached.section_began(name);
        }
        let follows_exports = name == JOBS && self.outcome.exports.is_some();
        if follows_exports && !std::mem::replace(&mut self.outcome.is_combined, true) {
            (self.emit)(ServerSample::JobsStarted);
            if let Some(jobs) = &mut self.other_state {
                jobs.follow(self.state);
                std::mem::swap(&mut self.state, jobs);
            }
        }
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        if self
            .attached
            .as_mut()
            .is_some_and(|it| it.section_ended(name, &reply))
        {
            return;
        }
        if name == reduce::ENDED {
            self.outcome.awk_status = Some(reply.status);
            return;
        }
        let decoder = self.state.decoder.as_ref();
        if decoder.is_some_and(|decoder| decoder.total().is_none()) {
            return;
        }
        let has_job_state = !self.outcome.is_combined
            || (self.other_state.is_some() && matches!(self.outcome.exports, Some(Ok(_))));
        if name == EXPORTS {
            self.outcome.exports = Some(self.take_exports(&reply));
        } else if name == JOBS && has_job_state {
            self.outcome.jobs = Some(self.take_jobs(&reply));
        }
        self.state.counters.abandon();
    }
}

fn unusable(why: Unusable, reply: &Reply) -> HostError {
    match why {
        Unusable::Garbled if reply.shows_lockdown() => HostError::lockdown(),
        why => HostError::unusable(why, HostKind::Server, reply.ran_as_root()),
    }
}

/// Rejects a complete response that has no counters. `was_server`: an earlier one had some.
fn check_has_counters(
    contents: &Contents,
    reply: &Reply,
    was_server: bool,
) -> Result<(), HostError> {
    if !contents.with_exports.is_empty() || contents.has_other_targets {
        return Ok(());
    }
    if reply.shows_lockdown() {
        return Err(HostError::lockdown());
    }
    let ran_as_root = reply.ran_as_root();
    let remedy = Remedy::for_hidden_counters(HostKind::Server, ran_as_root);
    let mut denials = ["Permission denied", "Operation not permitted"].into_iter();
    if let Some(denial) = denials.find(|denial| reply.stderr.contains(denial)) {
        return Err(HostError::new(ErrorCause::Lctl(denial.to_owned()), remedy));
    }
    if contents.lacks_exports {
        return Err(HostError::new(
            ErrorCause::ExportsHidden { ran_as_root },
            remedy,
        ));
    }
    if contents.is_server || (was_server && contents.has_params) {
        return Ok(());
    }
    let cause = match reply.stderr.trim().is_empty() || reply.stderr.contains("No such file") {
        true => ErrorCause::NotAServer,
        false => ErrorCause::Lctl(reply.complaint()),
    };
    Err(HostError::new(
        cause,
        Remedy::CheckMounted(HostKind::Server, Box::new(remedy)),
    ))
}

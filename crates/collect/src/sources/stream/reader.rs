//! Sends one request for counters: through the filter if that is wanted and works, and otherwise
//! as plain text.

use lltop_transport::{Fault, Reply, Script};

use super::intake::{CounterIntake, CounterOutcome, EXPORTS, JOBS};
use super::state::SamplerState;
use crate::counters::Scope;
use crate::driver::attached::AttachedSources;
use crate::driver::command::HostCommand;
use crate::driver::plan;
use crate::driver::shell::HostShell;
use crate::driver::source::Emit;
use crate::reduce;
use crate::sources::sample::ServerSample;

pub(crate) struct CounterRequest<'a> {
    pub scope: Scope,
    /// Their output forms one section. Without a persistent shell there is only one.
    pub commands: Vec<HostCommand>,
    /// The sources whose commands go first.
    pub attached: Option<&'a mut AttachedSources>,
    /// Takes job statistics that follow the exports although they were not requested.
    pub job_counters: Option<&'a mut SamplerState>,
}

enum Message<'a> {
    Script(&'a Script),
    /// A line for the filter, which is running.
    Filter(&'a str),
}

pub(crate) async fn read(
    state: &mut SamplerState,
    mut request: CounterRequest<'_>,
    shell: &mut HostShell,
    emit: Emit<'_, ServerSample>,
) -> CounterOutcome {
    let attached = request.attached.as_mut().map(|it| it.begin_request());
    let attached = attached.unwrap_or_default();
    let (section, has_baseline) = match request.scope {
        Scope::Jobs => (JOBS, state.has_read_jobs),
        _ => (EXPORTS, state.export_responses > 0),
    };
    let text = in_sequence(&request.commands);
    if state.filter.is_wanted() && state.decoder.is_none() {
        match state.filter.start(shell).await {
            Ok(decoder) => state.decoder = decoder,
            Err(fault) => return CounterOutcome::lost(fault),
        }
    }
    if let Some(decoder) = &mut state.decoder {
        let verb = decoder.begin(request.scope, has_baseline, &mut state.counters);
        let unfiltered = |it: &HostCommand| reduce::unfiltered(it.section, &it.text(false));
        let line = String::from_iter(attached.iter().map(unfiltered))
            + &reduce::request(verb, section, &text);
        let message = Message::Filter(&line);
        let (outcome, reply) = exchange(state, &mut request, message, shell, &mut *emit).await;
        let has_result = outcome.exports.is_some() || outcome.jobs.is_some();
        if has_result && reply.as_ref().is_some_and(|reply| reply.paused) {
            return outcome;
        }
        state.lose_filter();
        let Some(reply) = reply else {
            return outcome;
        };
        state.filter.note_exit(reply, outcome.awk_status);
        if has_result {
            return outcome;
        }
    }
    let script = match shell.is_persistent() {
        true => plan::sections(&attached, false).section(section, text),
        false => shell.script(&[attached, request.commands.clone()].concat()),
    };
    let message = Message::Script(&script);
    exchange(state, &mut request, message, shell, emit).await.0
}

/// Each section is committed as it ends, whatever becomes of the rest.
async fn exchange(
    state: &mut SamplerState,
    request: &mut CounterRequest<'_>,
    message: Message<'_>,
    shell: &mut HostShell,
    emit: Emit<'_, ServerSample>,
) -> (CounterOutcome, Option<Reply>) {
    let (jobs, attached) = (
        request.job_counters.as_deref_mut(),
        request.attached.as_deref_mut(),
    );
    let mut intake = CounterIntake::new(state, jobs, attached, emit);
    let result: Result<Reply, Fault> = match message {
        Message::Script(script) => shell.send(script, &mut intake).await,
        Message::Filter(line) => shell.send_line(line, &mut intake).await,
    };
    let mut outcome = intake.finish();
    state.filter.note_plain_response(outcome.plain_bytes);
    outcome.fault = result.clone().err();
    (outcome, result.ok())
}

/// One script that fails if any command does. `lctl` exits with an errno after a good read too.
fn in_sequence(commands: &[HostCommand]) -> String {
    let fatal = Reply::FIRST_FATAL_STATUS;
    let check = format!("; s=$?; [ $s = 1 ] || [ $s -ge {fatal} ] && exit $s\n");
    Vec::from_iter(commands.iter().map(|command| command.text(false))).join(&check)
}

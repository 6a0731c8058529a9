//! The connection through which a source runs its commands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lltop_transport::{Connector, Fault, Reply, Script, Session, Sink};
use tokio::time::{Instant, timeout_at};
use tracing::{debug, trace};

use super::command::HostCommand;
use super::error::{ErrorCause, HostError};
use super::plan::{self, CommandPlan};
use super::remedy::{HostKind, Remedy};

/// The time that a host gets to report that it killed a command at its time limit.
const KILL_GRACE: Duration = Duration::from_secs(3);

/// One connection to a host. It applies the timeout, size limit and privilege of the read in
/// progress, and hides whether the shell is persistent.
pub struct HostShell {
    pub(super) session: Session,
    pub(super) plan: Arc<CommandPlan>,
    pub(super) read: ReadState,
    /// The refusals by program, for commands that fall back to the login user.
    pub(super) refusals: BTreeMap<&'static str, HostError>,
    /// Without a persistent shell: the host has run a section that its input did not select.
    pub(crate) ignores_input: bool,
    /// Whether a command with a fallback may be tried as root.
    pub(crate) may_try_root: bool,
    is_persistent: bool,
    has_sudo: bool,
    deadline: Option<Instant>,
    is_root_login: bool,
}

/// What applies to the read in progress.
#[derive(Default)]
pub(super) struct ReadState {
    pub timeout: Duration,
    /// How many reads timed out recently.
    pub timeouts: u32,
    pub as_root: bool,
    pub has_timed_out: bool,
}

impl HostShell {
    /// It connects at the first read.
    pub fn new(connector: &Connector, host: &str, plan: Arc<CommandPlan>) -> Self {
        Self {
            session: connector.session(host),
            plan,
            read: ReadState::default(),
            refusals: BTreeMap::new(),
            ignores_input: false,
            may_try_root: true,
            is_persistent: connector.options().persist,
            has_sudo: connector.options().sudo,
            deadline: None,
            is_root_login: false,
        }
    }

    /// A shell for a one-shot run, whose commands may hang. The host kills each command at the
    /// source's timeout, and no read lasts past `deadline`.
    pub fn with_deadline(connector: &Connector, host: &str, deadline: Instant) -> Self {
        let plan = CommandPlan::new(HostKind::Node, Vec::new());
        let shell = Self::new(connector, host, Arc::new(plan));
        Self {
            deadline: Some(deadline),
            may_try_root: shell.has_sudo,
            ..shell
        }
    }

    /// Tells a shell with a deadline that the login is root, so that it never calls sudo.
    pub fn note_root_login(&mut self) {
        (self.is_root_login, self.may_try_root) = (true, false);
    }

    /// Why sudo did not run `program`, if a read has fallen back to the login user.
    pub fn refusal(&self, program: &str) -> Option<&HostError> {
        self.refusals.get(program)
    }

    /// Whether the last read of a command with a fallback had root.
    pub fn had_root(&self) -> bool {
        self.is_root_login || self.read.as_root
    }

    /// Lets the next request start although an earlier one still hangs. Use it only if the next
    /// request leaves out the command that hung.
    pub fn forget_hung_reads(&mut self) {
        self.session.forget_hung_reads();
    }

    pub(crate) fn host(&self) -> &str {
        self.session.host()
    }

    pub(crate) fn is_persistent(&self) -> bool {
        self.is_persistent
    }

    pub(crate) fn has_sudo(&self) -> bool {
        self.has_sudo
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.read.timeout
    }

    pub(crate) fn has_recent_timeouts(&self) -> bool {
        self.read.timeouts > 0
    }

    /// Runs `commands` in one request, and streams their lines to `take` with the section's name.
    /// Returns how the last command ended. It fails if sudo did not run that command.
    pub async fn run(
        &mut self,
        commands: &[HostCommand],
        take: impl FnMut(&str, &[u8]) + Send,
    ) -> Result<Reply, HostError> {
        let mut output = CommandOutput {
            commands,
            take,
            open: None,
            last_reply: None,
        };
        let script = self.script(commands);
        match self.deadline {
            None => _ = self.send(&script, &mut output).await?,
            Some(deadline) => {
                let expired = HostError::new(ErrorCause::Deadline, Remedy::RaiseDeadline);
                if Instant::now() >= deadline {
                    return Err(expired);
                }
                let silence = self.read.timeout.saturating_add(KILL_GRACE);
                let request = self.send_within(&script, silence, &mut output);
                let result = timeout_at(deadline, request).await.map_err(|_| expired)?;
                self.note(result)?;
            }
        }
        let kind = self.plan.kind;
        let mut reply = (output.last_reply).ok_or_else(|| HostError::other_command(kind))?;
        let used_sudo = commands.last().is_some_and(|it| self.uses_sudo(it));
        reply.tried_root |= self.deadline.is_some() && (used_sudo || self.is_root_login);
        // `timeout` reports a missing sudo in its own words.
        if used_sudo && reply.status == 127 && reply.stderr.contains("'sudo'") {
            return Err(HostError::new(ErrorCause::NoSudo, Remedy::LogInAsRoot));
        }
        let error = HostError::not_started(&reply, kind);
        (error.filter(|it| used_sudo && it.is_from_sudo())).map_or(Ok(reply), Err)
    }

    /// Runs one command, and returns all that it printed.
    pub async fn output(&mut self, command: HostCommand) -> Result<Vec<u8>, HostError> {
        let mut text = Vec::new();
        self.run(&[command], |_, lines| text.extend_from_slice(lines))
            .await?;
        Ok(text)
    }

    fn uses_sudo(&self, command: &HostCommand) -> bool {
        command.uses_root(self.read.as_root) && self.has_sudo && !self.is_root_login
    }

    /// The request that runs `commands`, each as a section.
    pub(crate) fn script(&self, commands: &[HostCommand]) -> Script {
        if self.deadline.is_some() {
            return commands.iter().fold(Script::default(), |script, command| {
                let text = command.text_with_time_limit(self.read.timeout, self.uses_sudo(command));
                script.section(command.section, text)
            });
        }
        match !self.is_persistent && self.plan.is_selectable() {
            true => (self.plan).select(commands, self.read.as_root, self.ignores_input),
            false => plan::sections(commands, self.read.as_root),
        }
    }

    /// Sends a script, for a source that follows the sections of the response itself.
    pub(crate) async fn send(
        &mut self,
        script: &Script,
        sink: &mut (impl Sink + Send),
    ) -> Result<Reply, Fault> {
        let result = self.send_within(script, self.read.timeout, sink).await;
        self.note(result)
    }

    /// Sends a script with a timeout of its own, which does not count against the source.
    pub(crate) async fn send_within(
        &mut self,
        script: &Script,
        timeout: Duration,
        sink: &mut (impl Sink + Send),
    ) -> Result<Reply, Fault> {
        debug!(?timeout, "sending a request");
        trace!(script = ?script.text());
        self.session.ask(script, timeout, sink).await
    }

    /// Sends a line to a script that has paused.
    pub(crate) async fn send_line(
        &mut self,
        line: &str,
        sink: &mut (impl Sink + Send),
    ) -> Result<Reply, Fault> {
        let result = self.session.send_line(line, self.read.timeout, sink).await;
        self.note(result)
    }

    fn note(&mut self, result: Result<Reply, Fault>) -> Result<Reply, Fault> {
        self.read.has_timed_out |= result.as_ref().is_err_and(Fault::is_timeout);
        result
    }
}

/// Passes on the sections that were requested, and drops those that a forced command adds.
struct CommandOutput<'a, F> {
    commands: &'a [HostCommand],
    take: F,
    open: Option<&'static str>,
    last_reply: Option<Reply>,
}

impl<F: FnMut(&str, &[u8])> Sink for CommandOutput<'_, F> {
    fn lines(&mut self, lines: &[u8]) {
        if let Some(section) = self.open {
            (self.take)(section, lines);
        }
    }

    fn section_began(&mut self, name: &str) {
        let mut sections = self.commands.iter().map(|command| command.section);
        self.open = sections.find(|&section| section == name);
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        self.open = None;
        if self.commands.last().is_some_and(|it| it.section == name) {
            self.last_reply = Some(reply);
        }
    }
}

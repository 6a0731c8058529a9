//! How hosts are reached, and what all sessions share.

use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::child::{Child, Registry};
use crate::ssh::HostKeys;
use crate::{
    Fault, Responder, Script, Session, Survivor, TooManyHosts, hosts, limits, overdue, script, ssh,
};

/// The remote command of a lasting session. Every login shell can run it.
pub(crate) const LASTING_SHELL: &str = "sh";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The words of `CMD` in `CMD HOST REMOTE-COMMAND`; `None` for the system's ssh.
    pub remote_shell: Option<Vec<String>>,
    /// The login, for hosts not written as `user@host`.
    pub user: Option<String>,
    /// Whether [`script::as_root`] may use sudo.
    pub sudo: bool,
    /// One lasting shell a host, rather than a connection for each script.
    pub persist: bool,
    /// How many connections are set up at once or, without `persist`, run at once.
    pub fanout: usize,
    pub max_answer_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            remote_shell: None,
            user: None,
            sudo: true,
            persist: true,
            fanout: 32,
            max_answer_bytes: limits::MAX_ANSWER_BYTES,
        }
    }
}

/// Cheap to clone. Clones share the connection slots and the children.
#[derive(Clone)]
pub struct Connector {
    options: Arc<Options>,
    pub(crate) responder: Option<Arc<dyn Responder>>,
    pub(crate) registry: Arc<Registry>,
    slots: Arc<Semaphore>,
    /// Hosts that failed queue apart, so that they never keep the others waiting.
    retry_slots: Arc<Semaphore>,
    overdue_places: Arc<Semaphore>,
}

impl Connector {
    pub fn new(options: Options) -> Self {
        let slots = || Arc::new(Semaphore::new(options.fanout.clamp(1, hosts::MAX_HOSTS)));
        Self {
            slots: slots(),
            retry_slots: slots(),
            overdue_places: Arc::new(Semaphore::new(overdue::MAX_KEPT)),
            responder: None,
            registry: Arc::default(),
            options: Arc::new(options),
        }
    }

    /// A connector that starts no process: `responder` plays every host.
    pub fn in_process(responder: Arc<dyn Responder>) -> Self {
        Self {
            responder: Some(responder),
            ..Self::new(Options::default())
        }
    }

    /// The same connector with another limit on one answer, for callers that keep it in memory.
    #[must_use]
    pub fn with_answer_limit(&self, max_answer_bytes: u64) -> Self {
        let options = Options {
            max_answer_bytes,
            ..self.options().clone()
        };
        Self {
            options: Arc::new(options),
            ..self.clone()
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Connects at the first [`Session::ask`].
    pub fn session(&self, host: &str) -> Session {
        Session::new(self.clone(), host)
    }

    /// Raises this process's limits to carry so many hosts, or says by how much they fall short.
    pub fn make_room_for(&self, hosts: usize) -> Result<(), TooManyHosts> {
        match (&self.responder, self.options.persist) {
            (Some(_), _) => Ok(()),
            // A server may need three more shells, for its jobs, its health and its kernel log.
            (None, true) => limits::make_room(hosts.saturating_mul(4))
                .or_else(|_| limits::make_room(hosts.saturating_mul(3)))
                .or_else(|_| limits::make_room(hosts)),
            (None, false) => {
                let at_once = hosts.min(self.options.fanout.saturating_mul(2));
                // Room for reads that hang is taken if it can be had.
                limits::make_room(at_once + overdue::MAX_KEPT)
                    .or_else(|_| limits::make_room(at_once))
            }
        }
    }

    /// What [`Session::ask`] would run, as text for sh.
    pub fn describe(&self, host: &str, script: &Script) -> String {
        let line = self.command_line(host, script);
        if self.options.persist {
            format!("{line} <<'END'\n{}\nEND", self.shell_input(script))
        } else {
            line
        }
    }

    /// The command that reaches `host`. Only without `persist` is `script` part of it.
    pub fn command_line(&self, host: &str, script: &Script) -> String {
        let remote = if self.options.persist {
            LASTING_SHELL.to_owned()
        } else {
            self.fixed_command(script)
        };
        let (program, args) = self.words(host, &remote, &HostKeys::default(), &[]);
        script::command(&program, &args)
    }

    /// What a lasting shell is sent: a line of functions, then `script`.
    pub fn shell_input(&self, script: &Script) -> String {
        let preamble = script::preamble("RANDOM", self.options.sudo);
        format!("{preamble}\n{}", script.text())
    }

    /// The remote command without `persist`, which a forced-command key must run.
    pub fn fixed_command(&self, script: &Script) -> String {
        script::fixed_command(script, self.options.sudo)
    }

    /// Kills every child's process group, waits a second at most, and gives those still there.
    pub async fn shutdown(&self) -> Vec<Survivor> {
        self.registry.shutdown().await
    }

    /// Kills without waiting, for a panic hook.
    pub fn kill_children(&self) {
        self.registry.close();
    }

    pub(crate) async fn slot(&self, is_retry: bool) -> Option<OwnedSemaphorePermit> {
        let slots = if is_retry {
            &self.retry_slots
        } else {
            &self.slots
        };
        slots.clone().acquire_owned().await.ok()
    }

    pub(crate) fn place_for_overdue(&self) -> Option<OwnedSemaphorePermit> {
        self.overdue_places.clone().try_acquire_owned().ok()
    }

    pub(crate) fn is_local(&self, host: &str) -> bool {
        host == "localhost" && self.options.remote_shell.is_none()
    }

    pub(crate) fn login(&self, host: &str) -> Option<&str> {
        self.options.user.as_deref().filter(|_| !host.contains('@'))
    }

    fn check(&self, host: &str) -> Result<(), Fault> {
        hosts::check(host)
            .and_then(|()| self.login(host).map_or(Ok(()), hosts::check_user))
            .map_err(|error| Fault::BadHost(error.to_string()))
    }

    pub(crate) async fn host_keys(
        &self,
        host: &str,
        patience: Duration,
    ) -> Result<HostKeys, Fault> {
        if self.options.remote_shell.is_some() || self.is_local(host) {
            return Ok(HostKeys::default());
        }
        self.check(host)?;
        match self.login(host) {
            Some(user) => HostKeys::find(&["-l", user, host], patience).await,
            None => HostKeys::find(&[host], patience).await,
        }
    }

    pub(crate) fn spawn(
        &self,
        host: &str,
        remote: &str,
        keys: &HostKeys,
        cures: &[&str],
    ) -> Result<Child, Fault> {
        self.check(host)?;
        let (program, args) = self.words(host, remote, keys, cures);
        let mut command = Command::new(program);
        // BatchMode does not reach an ssh in the site's ProxyCommand; from OpenSSH 8.4 this keeps
        // that one from prompting too.
        command
            .args(args)
            .env("SSH_ASKPASS", "false")
            .env("SSH_ASKPASS_REQUIRE", "force");
        Child::spawn(command, host, &self.registry)
    }

    fn words(
        &self,
        host: &str,
        remote: &str,
        keys: &HostKeys,
        cures: &[&str],
    ) -> (String, Vec<String>) {
        let (mut words, destination) = match (&self.options.remote_shell, self.login(host)) {
            _ if self.is_local(host) => (vec!["sh".to_owned()], "-c".to_owned()),
            (Some(shell), Some(user)) => (shell.clone(), format!("{user}@{host}")),
            (Some(shell), None) => (shell.clone(), host.to_owned()),
            (None, user) => (
                ssh::command(user, self.options.persist, keys, cures),
                host.to_owned(),
            ),
        };
        let program = if words.is_empty() {
            String::new()
        } else {
            words.remove(0)
        };
        words.extend([destination, remote.to_owned()]);
        (program, words)
    }
}

//! How to reach hosts, and the state that all sessions share.

use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::child::UnkillableProcess;
use super::fault::Fault;
use super::limits::TooManyHosts;
use super::responder::Responder;
use super::script::Script;
use crate::child::{Child, Registry};
use crate::ssh::HostKeys;
use crate::{hosts, limits, overdue, script, ssh};

/// The remote command of a persistent session. Every login shell can run it.
pub(crate) const PERSISTENT_SHELL: &str = "sh";

/// How to connect to hosts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The words of `CMD` in `CMD HOST REMOTE-COMMAND`, or `None` for the system's ssh.
    pub remote_shell: Option<Vec<String>>,
    /// The login name for hosts that are not written as `user@host`.
    pub user: Option<String>,
    /// Whether [`script::as_root`] may use sudo.
    pub sudo: bool,
    /// Whether to keep one shell open on each host, instead of connecting for each script.
    pub persist: bool,
    /// How many connections may be starting at once. Without `persist`, how many may be running at
    /// once.
    pub fanout: usize,
    /// The limit on the size of one response.
    pub max_response_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            remote_shell: None,
            user: None,
            sudo: true,
            persist: true,
            fanout: 32,
            max_response_bytes: limits::MAX_RESPONSE_BYTES,
        }
    }
}

/// Creates sessions, and limits how many connect at once. Clones share those limits and the list of
/// child processes.
#[derive(Clone)]
pub struct Connector {
    options: Arc<Options>,
    pub(crate) responder: Option<Arc<dyn Responder>>,
    pub(crate) registry: Arc<Registry>,
    slots: Arc<Semaphore>,
    /// Hosts that have failed use a separate queue, so that they never delay healthy hosts.
    retry_slots: Arc<Semaphore>,
    overdue_permits: Arc<Semaphore>,
}

impl Connector {
    /// Creates a connector. Nothing is started until a session runs a script.
    pub fn new(options: Options) -> Self {
        let slots = || Arc::new(Semaphore::new(options.fanout.clamp(1, hosts::MAX_HOSTS)));
        Self {
            slots: slots(),
            retry_slots: slots(),
            overdue_permits: Arc::new(Semaphore::new(overdue::MAX_KEPT)),
            responder: None,
            registry: Arc::default(),
            options: Arc::new(options),
        }
    }

    /// Creates a connector that starts no processes. `responder` simulates every host.
    pub fn in_process(responder: Arc<dyn Responder>) -> Self {
        Self {
            responder: Some(responder),
            ..Self::new(Options::default())
        }
    }

    /// The options that the connector was created with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Raises this process's resource limits for the given number of hosts, or reports which limit
    /// is too low.
    pub fn make_room_for(&self, hosts: usize) -> Result<(), TooManyHosts> {
        match (&self.responder, self.options.persist) {
            (Some(_), _) => Ok(()),
            // A server may need three more shells, for its jobs, its health and its kernel log.
            (None, true) => limits::raise_limits(hosts.saturating_mul(4))
                .or_else(|_| limits::raise_limits(hosts.saturating_mul(3)))
                .or_else(|_| limits::raise_limits(hosts)),
            (None, false) => {
                let at_once = hosts.min(self.options.fanout.saturating_mul(2));
                // Also allow for hung scripts, if the hard limits permit it.
                limits::raise_limits(at_once + overdue::MAX_KEPT)
                    .or_else(|_| limits::raise_limits(at_once))
            }
        }
    }

    /// The shell command that a session would run for `script`, for `--dry-run`.
    pub fn describe(&self, host: &str, script: &Script) -> String {
        let line = self.command_line(host, script);
        if self.options.persist {
            format!("{line} <<'END'\n{}\nEND", self.shell_input(script))
        } else {
            line
        }
    }

    /// The command that connects to `host`. It includes `script` only without `persist`.
    pub fn command_line(&self, host: &str, script: &Script) -> String {
        let remote = if self.options.persist {
            PERSISTENT_SHELL.to_owned()
        } else {
            self.fixed_command(script)
        };
        let (program, args) = self.words(host, &remote, &HostKeys::default(), &[]);
        script::command(&program, &args)
    }

    /// The input for a persistent shell: one line of function definitions, then `script`.
    pub fn shell_input(&self, script: &Script) -> String {
        let preamble = script::preamble("RANDOM", self.options.sudo);
        format!("{preamble}\n{}", script.text())
    }

    /// The remote command without `persist`, which a forced-command key must run.
    pub fn fixed_command(&self, script: &Script) -> String {
        script::fixed_command(script, self.options.sudo)
    }

    /// Kills every child's process group, waits for up to one second, and returns the processes
    /// that are still running.
    pub async fn shutdown(&self) -> Vec<UnkillableProcess> {
        self.registry.shutdown().await
    }

    pub(crate) async fn slot(&self, is_retry: bool) -> Option<OwnedSemaphorePermit> {
        let slots = if is_retry {
            &self.retry_slots
        } else {
            &self.slots
        };
        slots.clone().acquire_owned().await.ok()
    }

    pub(crate) fn overdue_permit(&self) -> Option<OwnedSemaphorePermit> {
        self.overdue_permits.clone().try_acquire_owned().ok()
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

    pub(crate) async fn host_keys(&self, host: &str, timeout: Duration) -> Result<HostKeys, Fault> {
        if self.options.remote_shell.is_some() || self.is_local(host) {
            return Ok(HostKeys::default());
        }
        self.check(host)?;
        match self.login(host) {
            Some(user) => HostKeys::find(&["-l", user, host], timeout).await,
            None => HostKeys::find(&[host], timeout).await,
        }
    }

    pub(crate) fn spawn(
        &self,
        host: &str,
        remote: &str,
        keys: &HostKeys,
        workarounds: &[&str],
    ) -> Result<Child, Fault> {
        self.check(host)?;
        let (program, args) = self.words(host, remote, keys, workarounds);
        let mut command = Command::new(program);
        // BatchMode does not apply to an ssh in the site's ProxyCommand. From OpenSSH 8.4 on, these
        // variables stop that one from prompting too.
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
        workarounds: &[&str],
    ) -> (String, Vec<String>) {
        let (mut words, destination) = match (&self.options.remote_shell, self.login(host)) {
            _ if self.is_local(host) => (vec!["sh".to_owned()], "-c".to_owned()),
            (Some(shell), Some(user)) => (shell.clone(), format!("{user}@{host}")),
            (Some(shell), None) => (shell.clone(), host.to_owned()),
            (None, user) => (
                ssh::command(user, self.options.persist, keys, workarounds),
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

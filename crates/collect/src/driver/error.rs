//! Why a source could not be read from a host.

use lltop_transport::sudo::{self, Attempt, SudoFailure};
use lltop_transport::{Fault, Reply, denial};

use super::remedy::{HostKind, Remedy};
use crate::counters::Unusable;

/// A failed read. It displays as its cause: one short line, which may quote the host.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct HostError {
    /// What went wrong.
    pub cause: ErrorCause,
    /// What to do about it.
    pub remedy: Remedy,
}

/// What went wrong in a read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ErrorCause {
    /// No complete response arrived.
    #[error("{0}")]
    Transport(Fault),
    /// The same, where one forced command reads counters and jobs, and the jobs hung last time.
    #[error("{0}, since a read of job_stats hung")]
    AfterJobsHung(Fault),
    /// The deadline of a one-shot run passed.
    #[error("the run's deadline passed first")]
    Deadline,
    /// sudo did not run the command.
    #[error("{message}")]
    SudoRefused {
        /// What sudo printed.
        message: String,
        /// The login and the program's path, if the host reported them.
        attempt: Option<Box<Attempt>>,
    },
    /// The host has no sudo.
    #[error("sudo: not found")]
    NoSudo,
    /// The host lacks this program.
    #[error("{0}: not found")]
    NotInstalled(String),
    /// The command ended with an error.
    #[error("{}", .0.complaint())]
    CommandFailed(Box<Reply>),
    /// The command ended with this status before its output was complete.
    #[error("its response was truncated (status {0})")]
    Truncated(i32),
    /// A forced command ran in place of ours.
    #[error("it ran another command")]
    OtherCommand,
    /// The command ran, and printed nothing of what the source reads.
    #[error("the command printed no data")]
    NoData,
    /// Kernel lockdown hides the counters.
    #[error("{}", denial::LOCKDOWN)]
    Lockdown,
    /// `lctl` printed this error and no counters.
    #[error("lctl: {0}")]
    Lctl(String),
    /// The counters are garbled or over a limit.
    #[error("{0}")]
    Unusable(Unusable),
    /// The host has no MDT or OST.
    #[error("not a Lustre server: lctl finds no MDT or OST")]
    NotAServer,
    /// The server has targets with clients, and shows no counters for them.
    #[error("its export counters cannot be read{}", if *.ran_as_root { "" } else { "; from Lustre 2.17 they need root" })]
    ExportsHidden {
        /// Whether `lctl` had root.
        ran_as_root: bool,
    },
    /// The host shows no Lustre mount.
    #[error("lctl finds no client counters: Lustre is not mounted, or {}", if *.ran_as_root { "debugfs is missing" } else { "they need root" })]
    NotAClient {
        /// Whether `lctl` had root.
        ran_as_root: bool,
    },
    /// The client has mounts, and shows no RPC counters for them.
    #[error("it shows no osc or mdc stats{}", if *.ran_as_root { "" } else { ", which need root" })]
    RpcCountersHidden {
        /// Whether `lctl` had root.
        ran_as_root: bool,
    },
    /// A node printed this error in place of its uptime.
    #[error("cannot read /proc/uptime: {0}")]
    NoUptime(String),
    /// Saved text lacks a host that an earlier reading had.
    #[error("not in this reading")]
    NotInReading,
}

impl HostError {
    /// Joins a cause and its remedy.
    pub fn new(cause: ErrorCause, remedy: Remedy) -> Self {
        Self { cause, remedy }
    }

    /// The transport's error, if no complete response arrived.
    pub fn fault(&self) -> Option<&Fault> {
        match &self.cause {
            ErrorCause::Transport(fault) | ErrorCause::AfterJobsHung(fault) => Some(fault),
            _ => None,
        }
    }

    /// Whether the host gave no sign of life.
    pub(crate) fn is_outage(&self) -> bool {
        self.cause == ErrorCause::NotInReading || self.fault().is_some_and(Fault::is_outage)
    }

    /// Whether no shell could be started on the host.
    pub fn is_unreachable(&self) -> bool {
        matches!(
            self.fault(),
            Some(Fault::Unreachable(_) | Fault::ConnectTimeout(_))
        )
    }

    /// Whether the host completed its response, so that the error says something about the command.
    pub(crate) fn is_from_command(&self) -> bool {
        self.fault().is_none() && self.cause != ErrorCause::Deadline
    }

    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.cause, ErrorCause::SudoRefused { .. })
    }

    /// Whether sudo refused the command or is not installed.
    pub fn is_from_sudo(&self) -> bool {
        self.is_refusal() || self.cause == ErrorCause::NoSudo
    }

    pub(crate) fn lockdown() -> Self {
        Self::new(ErrorCause::Lockdown, Remedy::LiftLockdown)
    }

    pub(crate) fn truncated(reply: &Reply) -> Self {
        Self::new(ErrorCause::Truncated(reply.status), Remedy::FindKiller)
    }

    pub(crate) fn other_command(kind: HostKind) -> Self {
        Self::new(ErrorCause::OtherCommand, Remedy::UpdateForcedCommand(kind))
    }

    pub(crate) fn unusable(why: Unusable, kind: HostKind, ran_as_root: bool) -> Self {
        let remedy = match why {
            Unusable::Garbled => Remedy::for_hidden_counters(kind, ran_as_root),
            Unusable::TooMany { .. } => Remedy::RunByHand(kind),
        };
        Self::new(ErrorCause::Unusable(why), remedy)
    }

    /// Why a command did not start. After a refusal, the source's reader adds the sudoers rules.
    pub(crate) fn not_started(reply: &Reply, kind: HostKind) -> Option<Self> {
        Some(match SudoFailure::of(reply)? {
            SudoFailure::SudoRefused(message) => {
                let attempt = reply.sudo_attempt.clone().map(Box::new);
                let setup = sudo::remedy_beyond_rules(reply).map(Remedy::SudoSetup);
                Self::new(
                    ErrorCause::SudoRefused { message, attempt },
                    setup.unwrap_or(Remedy::BecomeRoot(kind)),
                )
            }
            SudoFailure::NoSudo if kind == HostKind::Client => {
                Self::new(ErrorCause::NoSudo, Remedy::BecomeRoot(kind))
            }
            SudoFailure::NoSudo => Self::new(ErrorCause::NoSudo, Remedy::LogInAsRoot),
            SudoFailure::NotFound(program) => Self::new(
                ErrorCause::NotInstalled(program),
                Remedy::NameLustreHosts(kind),
            ),
        })
    }

    /// Fails unless the command started and ran to its end.
    pub(crate) fn check_complete(reply: &Reply, kind: HostKind) -> Result<(), Self> {
        let truncated = || reply.was_cut().then(|| Self::truncated(reply));
        let error = Self::not_started(reply, kind).or_else(truncated);
        error.map_or(Ok(()), Err)
    }
}

impl From<Fault> for HostError {
    fn from(fault: Fault) -> Self {
        let remedy = Remedy::Connection(fault.remedy());
        Self::new(ErrorCause::Transport(fault), remedy)
    }
}

//! The reasons why a command gave no complete response, and what to do about each.

use std::time::Duration;

use crate::limits::MAX_LINE_BYTES;

/// Why a command gave no complete response. It displays as one short line, which may contain
/// untrusted text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The host or user name is not safe to pass to ssh.
    #[error("{0}")]
    BadHost(String),
    /// A local program is not installed.
    #[error("{program}: not found")]
    NotFound {
        /// The program's name.
        program: String,
    },
    /// A local program could not be started.
    #[error("cannot run {program}: {cause}")]
    Spawn {
        /// The program's name.
        program: String,
        /// The operating system's error message.
        cause: String,
    },
    /// No shell started on the host. The text is the remote shell's error message.
    #[error("{0}")]
    Unreachable(String),
    /// The login succeeded, but the script was not run.
    #[error("the remote shell ended without running the command")]
    Ignored,
    /// The connection ended before the response was complete.
    #[error("connection lost: {0}")]
    Lost(String),
    /// No shell started on the host within this time.
    #[error("timed out connecting after {}s", .0.as_secs_f32())]
    ConnectTimeout(Duration),
    /// The script printed nothing for this long.
    #[error("timed out: no response for {}s", .0.as_secs_f32())]
    Timeout(Duration),
    /// An earlier script timed out and is still running, so no new one was started.
    #[error("timed out: an earlier read still hangs (pid {pid})")]
    Stuck {
        /// The process ID of the shell that runs the earlier script.
        pid: u32,
    },
    /// Like [`Fault::Stuck`], but without a persistent shell, so the process ID is unknown.
    #[error("timed out: earlier reads still hang")]
    Overdue,
    /// The response is larger than this number of bytes.
    #[error("the response is over the limit of {} MiB", .0 >> 20)]
    ResponseTooLong(u64),
    /// A line is longer than [`MAX_LINE_BYTES`].
    #[error("a line is over the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LineTooLong,
    /// [`Session::send_line`](crate::Session::send_line) was called while no script was paused.
    #[error("the script is not waiting for input")]
    NotPaused,
    /// The connector has been shut down.
    #[error("shutting down")]
    ShutDown,
}

impl Fault {
    /// What the user should do next, as a sentence without a full stop.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::BadHost(_) => "correct the host name",
            Self::NotFound { .. } => "install it, or add its directory to PATH",
            Self::Spawn { .. } => {
                "check that program, and the limits of `ulimit -n` and `ulimit -u`"
            }
            Self::Unreachable(message) => crate::ssh::messages::remedy(message),
            Self::Ignored => {
                "a forced-command key, or a remote shell that does not pass on its input, \
                 needs --no-persist; the key must run the command that --dry-run prints"
            }
            Self::Lost(_) => "check whether the host restarted or the network failed",
            Self::ConnectTimeout(_) => {
                "check that `ssh HOST true` returns at once, or raise --timeout; \
                 a remote shell that does not pass on its input needs --no-persist"
            }
            Self::Timeout(_) => "the host is overloaded or hung; raise --timeout to wait longer",
            Self::Stuck { .. } => "look at that process's children on the host with `ps`",
            Self::Overdue => "look at this login's processes on the host with `ps`",
            Self::ResponseTooLong(_) | Self::LineTooLong => {
                "run the command that --dry-run shows on the host, and look at what it prints"
            }
            Self::NotPaused | Self::ShutDown => "try again",
        }
    }

    /// Whether the host is down, hung or cut off, as opposed to refusing the login.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable(message) => !crate::ssh::messages::is_about_setup(message),
            Self::Lost(_) => true,
            _ => self.is_timeout(),
        }
    }

    /// Whether the host is slow or hung, as opposed to refusing or failing.
    pub fn is_timeout(&self) -> bool {
        matches!(
            self,
            Self::ConnectTimeout(_) | Self::Timeout(_) | Self::Stuck { .. } | Self::Overdue
        )
    }
}

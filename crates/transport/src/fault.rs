//! Why no whole answer came, and what to do about it.

use std::time::Duration;

/// Displays as one short line, which may hold other people's text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    BadHost(String),
    #[error("{program}: not found")]
    NotFound { program: String },
    #[error("cannot run {program}: {cause}")]
    Spawn { program: String, cause: String },
    /// No shell came up on the host; in the remote shell's own words.
    #[error("{0}")]
    Unreachable(String),
    #[error("the remote shell ended without running the command")]
    Ignored,
    /// The connection ended before the answer did.
    #[error("connection lost: {0}")]
    Lost(String),
    #[error("timed out connecting after {}s", .0.as_secs_f32())]
    ConnectTimeout(Duration),
    #[error("timed out: no answer for {}s", .0.as_secs_f32())]
    Timeout(Duration),
    /// A read that timed out has not ended, so no other was started.
    #[error("timed out: an earlier read still hangs (pid {pid})")]
    Stuck { pid: u32 },
    /// The same without a lasting shell, where no pid is known.
    #[error("timed out: earlier reads still hang")]
    Overdue,
    #[error("the answer is over the limit of {} MiB", .0 >> 20)]
    AnswerTooLong(u64),
    #[error("a line is over the limit of {} MiB", crate::MAX_LINE_BYTES >> 20)]
    LineTooLong,
    #[error("the script is not waiting for input")]
    NotPaused,
    #[error("shutting down")]
    ShutDown,
}

impl Fault {
    /// The next step, as a sentence without its full stop.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::BadHost(_) => "correct the host name",
            Self::NotFound { .. } => "install it, or put its folder on PATH",
            Self::Spawn { .. } => {
                "check that program, and the limits of `ulimit -n` and `ulimit -u`"
            }
            Self::Unreachable(words) => crate::ssh::remedy(words),
            Self::Ignored => {
                "a forced-command key, or a remote shell that does not pass on its input, \
                 needs --no-persist; the key must run the command that --dry-run prints"
            }
            Self::Lost(_) => "check whether the host restarted or the network failed",
            Self::ConnectTimeout(_) => {
                "check that `ssh HOST true` returns at once, or raise --timeout; \
                 a remote shell that does not pass on its input needs --no-persist"
            }
            Self::Timeout(_) => "the host is overloaded or hung; --timeout waits longer",
            Self::Stuck { .. } => "look at that process's children on the host with `ps`",
            Self::Overdue => "look at this login's processes on the host with `ps`",
            Self::AnswerTooLong(_) | Self::LineTooLong => {
                "run the command that --dry-run shows on the host, and look at what it prints"
            }
            Self::NotPaused | Self::ShutDown => "try again",
        }
    }

    pub fn is_timeout(&self) -> bool {
        matches!(
            self,
            Self::ConnectTimeout(_) | Self::Timeout(_) | Self::Stuck { .. } | Self::Overdue
        )
    }
}

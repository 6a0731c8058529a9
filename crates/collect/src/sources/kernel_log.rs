//! A host's kernel ring buffer. `lltop logs`, `lltop doctor` and the live views all read it here.

use std::time::Duration;

use lltop_lustre::klog;

use crate::driver::command::{HostCommand, Privilege};
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::Remedy;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};
use lltop_model::log_event::LogEvents;

const UPTIME: &str = "uptime";

/// A part of one read of the log.
#[derive(Debug, Clone, PartialEq)]
pub enum LogSample {
    /// The host's uptime in seconds, which dates the lines that follow.
    Uptime(f64),
    /// Whole lines that no earlier read returned.
    Lines(Vec<u8>),
}

/// Reads the ring buffer. From the second read on, it returns only the lines that are new.
pub struct KernelLogSource {
    timeout: Duration,
    max_bytes: u64,
    last_lines: Option<usize>,
    privilege: Privilege,
    position: LogPosition,
}

impl KernelLogSource {
    /// Reads all of the buffer, if it has at most `max_bytes`.
    pub fn whole(timeout: Duration, max_bytes: u64) -> Self {
        Self {
            timeout,
            max_bytes,
            last_lines: None,
            privilege: Privilege::UserThenRoot,
            position: LogPosition::default(),
        }
    }

    /// Tries sudo first, for a one-shot run that has no time for a second try after a hang.
    #[must_use]
    pub fn root_first(self) -> Self {
        Self {
            privilege: Privilege::RootThenUser,
            ..self
        }
    }

    /// Has the host send only the last `lines` lines.
    pub(super) fn tail(timeout: Duration, lines: usize) -> Self {
        Self {
            last_lines: Some(lines),
            // The kernel prints at most 1 KiB in a line, and `dmesg` may escape it.
            ..Self::whole(timeout, lines as u64 * (2 << 10))
        }
    }

    /// Whether the last read began after the end of the one before, so that lines may be lost.
    pub(super) fn has_gap(&self) -> bool {
        self.position.has_gap
    }
}

impl Source for KernelLogSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            timeout: ReadTimeout::Fixed(self.timeout),
            max_bytes: self.max_bytes,
            ..SourceSpec::optional(LogEvents::SOURCE, "kernel log")
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        let log = HostCommand {
            last_lines: self.last_lines,
            ..HostCommand::new("kernel-log", "dmesg", &[])
        };
        vec![
            HostCommand::new(UPTIME, "cat", &["/proc/uptime"])
                .purpose("optional: the uptime, which dates the kernel log"),
            log.privilege(self.privilege)
                .purpose("optional: the kernel log, with sudo only if it cannot be read without"),
        ]
    }
}

impl ReadSource for KernelLogSource {
    type Sample = LogSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, LogSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            let commands = self.commands();
            let position = &mut self.position;
            position.begin_read();
            let take = |section: &str, lines: &[u8]| {
                let sample = match section {
                    UPTIME => position.take_uptime(lines).map(LogSample::Uptime),
                    _ => Some(position.take_lines(lines))
                        .filter(|new| !new.is_empty())
                        .map(LogSample::Lines),
                };
                sample.into_iter().for_each(&mut *emit);
            };
            let reply = shell.run(&commands, take).await?;
            if reply.status != 0 {
                // Lockdown leaves the log alone, so it is never the cause here.
                let remedy = match reply.ran_as_root() {
                    true => Remedy::ReadLogOnHost,
                    false => Remedy::ReadLogAsRoot,
                };
                return Err(HostError::new(
                    ErrorCause::CommandFailed(reply.into()),
                    remedy,
                ));
            }
            self.position.has_read = true;
            Ok(())
        })
    }
}

/// How far a host's ring buffer has been read. It goes by the lines' time stamps.
#[derive(Debug, Default)]
pub struct LogPosition {
    uptime_s: f64,
    /// The stamp of the last line that was returned.
    newest_us: Option<u64>,
    /// An earlier read succeeded, although it may have had no line with a stamp.
    has_read: bool,
    /// The read in progress has reached the new lines.
    is_at_new_lines: bool,
    /// The read in progress has had a line of an earlier one.
    has_overlap: bool,
    has_gap: bool,
}

impl LogPosition {
    /// Call it before each read.
    pub fn begin_read(&mut self) {
        self.is_at_new_lines = !self.has_read && self.newest_us.is_none();
        (self.has_overlap, self.has_gap) = (false, false);
    }

    /// Takes the text of `/proc/uptime`. After a restart of the host, every line is new.
    pub fn take_uptime(&mut self, text: &[u8]) -> Option<f64> {
        let word = str::from_utf8(text).ok()?.split_whitespace().next()?;
        let uptime_s = word.parse().ok().filter(|it: &f64| it.is_finite())?;
        if uptime_s < std::mem::replace(&mut self.uptime_s, uptime_s) {
            (self.newest_us, self.is_at_new_lines) = (None, true);
        }
        Some(uptime_s)
    }

    /// Takes whole lines, and returns those that are new.
    pub fn take_lines(&mut self, lines: &[u8]) -> Vec<u8> {
        let mut new = Vec::new();
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            let stamp = klog::stamp(line).uptime_us;
            if !self.is_at_new_lines && stamp > self.newest_us {
                self.is_at_new_lines = true;
                self.has_gap = self.newest_us.is_some() && !self.has_overlap;
            }
            if self.is_at_new_lines {
                self.newest_us = self.newest_us.max(stamp);
                new.extend_from_slice(line);
            } else {
                self.has_overlap |= stamp.is_some();
            }
        }
        new
    }
}

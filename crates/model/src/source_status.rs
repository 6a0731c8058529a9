//! Why one kind of data is missing or limited on a host that otherwise responds.
//!
//! Recordings store these types with the names that serde derives here, so add variants freely,
//! but never rename or remove one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// One condition of one source on one host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceStatus {
    /// The host as it was named.
    pub host: Arc<str>,
    /// The source's name, such as `job_stats`.
    pub source: Arc<str>,
    /// What is unknown without the source, such as "disk latency".
    pub subject: Arc<str>,
    /// What is wrong.
    pub condition: SourceCondition,
    /// The condition began in this frame or, on a screen, within the last minute.
    pub is_new: bool,
}

impl SourceStatus {
    /// Whether the frame's notices should mention it. A configuration problem is mentioned only
    /// once.
    pub fn needs_notice(&self) -> bool {
        use SourceCondition::*;
        match self.condition {
            NoData => false,
            Failed { .. } | Overdue { .. } | Throttled { .. } | NotReduced { .. } | LinesMissed => {
                true
            }
            Refused { .. }
            | Unavailable { .. }
            | NotInForcedCommand
            | TimedOut { .. }
            | OldSudoersRules { .. }
            | OldForcedCommand => self.is_new,
        }
    }
}

/// What keeps a source from giving all of its data at every interval.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SourceCondition {
    /// Its last read failed.
    Failed {
        /// The error, which may quote ssh or the host.
        cause: String,
    },
    /// A read is still running.
    Overdue {
        /// For how long.
        waited_s: u64,
    },
    /// Its reads are slow, so it is read less often.
    Throttled {
        /// The time between reads.
        period_s: u64,
    },
    /// A read timed out, so the source is left out for a while.
    TimedOut {
        /// For how long.
        retry_s: u64,
    },
    /// sudo refused its command.
    Refused {
        /// The sudoers rule that allows the command.
        rule: String,
    },
    /// Its command fails on this host, and no sudoers rule is known to help.
    Unavailable {
        /// The error, which may quote the host.
        cause: String,
    },
    /// Its command ran and printed nothing of use.
    NoData,
    /// The forced command of the host's key does not include it.
    NotInForcedCommand,
    /// The host has the sudoers rules of an older lltop, which tie the counters to `health_check`.
    OldSudoersRules {
        /// What that costs.
        effect: OldRulesEffect,
    },
    /// The host has a forced command that runs all of its reads in turn, whatever is requested.
    OldForcedCommand,
    /// Responses come as plain text, because the awk filter does not work.
    NotReduced {
        /// How the filter failed.
        failure: FilterFailure,
    },
    /// The kernel log grew by more than one read takes, so some events may be lost.
    LinesMissed,
}

impl SourceCondition {
    /// Whether it describes only the latest read, and not the host's setup.
    pub fn is_about_last_read(&self) -> bool {
        matches!(
            self,
            Self::Failed { .. } | Self::Overdue { .. } | Self::Throttled { .. } | Self::LinesMissed
        )
    }
}

/// The cost of sudoers rules that allow the counters only together with `health_check`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OldRulesEffect {
    /// Each read of the counters includes `health_check`.
    HealthCheckIncluded,
    /// Each read of the counters also writes to every OST.
    HealthCheckWrites,
    /// `health_check` is slow and left out, and with it the request queues.
    QueuesUnknown,
}

/// Why the awk filter is not used.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FilterFailure {
    /// The host has no awk.
    NotInstalled,
    /// awk did not start within the timeout.
    NotStarted,
    /// awk ended with an error.
    Exited {
        /// What it printed, or its status.
        message: String,
    },
    /// awk's output could not be decoded.
    BadOutput,
}

//! Why a check could not be made.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

/// Why a probe returned nothing that its check can use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProbeFailure {
    /// No shell started on the host, or the connection ended.
    NoResponse,
    /// The deadline of the whole run passed first.
    DeadlinePassed,
    /// Kernel lockdown hides debugfs.
    Lockdown,
    /// sudo refused a program.
    RootRefused {
        /// The program.
        program: String,
    },
    /// A program is missing.
    NotInstalled {
        /// The program.
        program: String,
    },
    /// The probe was skipped.
    ProbeNotRun {
        /// The probe's name.
        probe: String,
    },
    /// The probe exited with an error.
    ProbeFailed {
        /// The probe's name.
        probe: String,
    },
    /// A signal ended the probe.
    ProbeKilled {
        /// The probe's name.
        probe: String,
    },
    /// The probe did not end in time.
    ProbeHung {
        /// The probe's name.
        probe: String,
        /// How long it was given.
        timeout_s: f64,
    },
    /// The same probe of an earlier run has not ended.
    ProbeStillStuck {
        /// The probe's name.
        probe: String,
    },
    /// The probe's output is over the limit.
    OutputTooLong {
        /// The probe's name.
        probe: String,
    },
    /// The probe's output could not be parsed.
    OutputUnreadable {
        /// The probe's name.
        probe: String,
    },
    /// None of the probe's parameters exists.
    NoParameters {
        /// The probe's name.
        probe: String,
    },
    /// `lctl` shows no version.
    NoVersion,
    /// No interface is an ENA.
    NoEnaInterface,
    /// An ENA interface has no allowance counters.
    NoAllowanceCounters,
    /// The host neither mounts Lustre nor is configured to.
    NothingMounted,
    /// `lfs df` lists nothing.
    NoFileSystem,
    /// `lfs df` has no row for a target.
    LeftOutOfDf,
    /// `lfs df` has an error for a target.
    DfError {
        /// The error as `lfs df` printed it.
        error: String,
    },
    /// There are not two OSTs to compare.
    TooFewOsts,
    /// A target did not report its part of a quota.
    QuotaIncomplete,
    /// A target has a recovery status that lltop does not know.
    UnknownRecoveryStatus {
        /// Lustre's word.
        status: String,
    },
}

//! Evidence of what a frame or a view lacks, and advice on how to see more.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::source_status::SourceCondition;

/// Why a table may not show all load, or not show it in full.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CoverageEvidence {
    /// Hosts do not respond, and their load is unknown.
    HostsMissing {
        /// Each host, with the cause.
        hosts: Vec<UnresponsiveHost>,
    },
    /// Hosts are late, and their last rates are shown.
    HostsLate {
        /// Each host, with the cause.
        hosts: Vec<UnresponsiveHost>,
    },
    /// Hosts were late in some of the frames that are summed up.
    HostsWereLate {
        /// Each host, with the cause.
        hosts: Vec<UnresponsiveHost>,
    },
    /// One kind of data is missing or limited on the places, which otherwise respond.
    SourceLimited {
        /// The source's name.
        source: Arc<str>,
        /// What is unknown without it.
        subject: Arc<str>,
        /// What is wrong.
        condition: SourceCondition,
    },
    /// No server reports the places.
    TargetsMissing,
    /// The counters of the places were reset or are new, so their deltas may be too low.
    CountersReset,
    /// The view needs counters that were not kept, or not read yet.
    PartialView,
    /// Lines from the places could not be parsed.
    DamagedLines {
        /// How many were skipped.
        lines: u64,
        /// They come from files, which mail or a terminal may have altered.
        is_saved_text: bool,
    },
    /// Reading a host took longer than the interval.
    SlowFetch,
    /// The counters have no measured time, so there are no rates.
    TotalsOnly,
    /// The view is by mount, which servers do not know.
    MountsUnknown,
    /// Clients are read, so only the load of the places is seen.
    MonitoredClients,
    /// No target has job statistics or, if there are places, no target of those file systems.
    JobStatsOff {
        /// Jobs are inferred from the scheduler instead.
        uses_scheduler: bool,
    },
    /// Jobs are inferred from the nodes that the scheduler gave them.
    JobsFromScheduler,
    /// Clients are read, and they do not count by job id.
    JobsNeedScheduler,
    /// Job statistics were not read.
    JobStatsUnread,
    /// The view needs a part that the job ids do not show.
    JobIdLacksPart {
        /// One of the job ids.
        example: String,
        /// The part that is needed.
        part: JobIdPart,
    },
    /// No target, server or file system in the frame passes this filter.
    FilterMatchesNoPlace {
        /// The filter, as it was written.
        filter: String,
        /// The name of its key.
        key: String,
        /// A value that the key has.
        example: String,
    },
    /// The filters leave no row.
    FiltersMatchNothing {
        /// The filters, as they were written.
        filters: Vec<String>,
        /// A filter is on clients or users, and no name of theirs is known.
        lacks_names: bool,
    },
    /// The filters leave only rows that the threshold hides.
    MatchesAreQuiet {
        /// How many rows are hidden.
        rows: u64,
    },
    /// No job id names the selected clients, so their own counters are shown.
    ClientsLackJobIds,
    /// A filter selects clients, and so leaves out the job ids that name none.
    JobIdsLackClient {
        /// One of those ids.
        example: String,
    },
    /// A filter excludes clients, and cannot exclude the job ids that name none.
    JobIdsEscapeFilter {
        /// One of those ids.
        example: String,
    },
    /// The filters leave no row, but job ids that name no client pass all the others.
    MatchesUnknown {
        /// One of those ids.
        example: String,
    },
    /// The view needs accounts, and no scheduler has reported one.
    AccountsUnknown,
    /// The places are file systems that are left out, because another has targets of the same names.
    TargetNamesakes,
    /// Reads are counted but not timed.
    ReadLatencyUnknown,
    /// Writes have no time that includes the disk.
    WriteLatencyUnknown {
        /// What is missing.
        cause: LatencyGap,
    },
    /// The lock column is unknown.
    LocksUnknown {
        /// What is missing.
        cause: LockGap,
    },
    /// Only jobs that share no node have lock counts.
    LocksOfExclusiveJobs,
}

/// A host that gave no new response.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnresponsiveHost {
    /// The host as it was named.
    pub host: Arc<str>,
    /// The error, which may quote ssh or the host.
    pub error: Option<String>,
}

/// A part of a job id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobIdPart {
    /// The uid.
    User,
    /// The executable's name.
    Program,
    /// The host name.
    Client,
}

/// Why write latency is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LatencyGap {
    /// `ost_io.stats` was not read, or was reset.
    ServiceStats,
    /// `brw_stats` was not read, or was reset.
    DiskStats,
    /// The server's time also covers writes that are not in view.
    SharedServer,
    /// `brw_stats` has no times for writes, as on ZFS.
    UntimedWrites,
}

/// Why lock counts are unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LockGap {
    /// Job statistics have none.
    JobStats,
    /// A server gave no usable `ldlm_stats`.
    LdlmStats,
}

/// How to see more.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CoverageAdvice {
    /// Read the clients instead of the servers.
    ReadClients,
    /// Turn job statistics on.
    EnableJobStats,
    /// Give `--jobid-format`.
    SetJobidFormat,
}

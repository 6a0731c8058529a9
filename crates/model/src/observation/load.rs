//! Evidence and advice of the findings about load. A share is in the observation's culprit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::target::Target;

/// What a rule on load measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LoadEvidence {
    /// The culprit makes most of the requests to an MDT.
    MetadataRequests {
        /// The MDT that was measured.
        target: Target,
        /// The culprit's requests.
        requests_per_s: f64,
        /// What most of them are.
        mostly: RequestMix,
    },
    /// Most requests to an MDT are lookups, from the clients that are the witnesses.
    SpreadLookups {
        /// The MDT that was measured.
        target: Target,
        /// The lock requests that no other request explains.
        requests_per_s: f64,
        /// What they are known to be.
        mostly: RequestMix,
    },
    /// Most requests to an MDS are failed lookups, and it does not count them by client.
    ServerLookups {
        /// The MDS.
        server: Arc<str>,
        /// The lock requests that no other request explains.
        requests_per_s: f64,
    },
    /// The culprit moves most of a file system's bytes.
    Bandwidth {
        /// The file system's name.
        fs: Arc<str>,
        /// Whether it reads, writes or does both.
        direction: IoDirection,
        /// The culprit's bandwidth.
        bytes_per_s: f64,
    },
    /// The culprit makes many small reads or writes.
    SmallRequests {
        /// The file system's name.
        fs: Arc<str>,
        /// Which of its requests are small.
        direction: IoDirection,
        /// The culprit's small requests.
        requests_per_s: f64,
        /// Their mean size.
        mean_bytes: f64,
    },
    /// The affected clients wait for locks that others hold.
    LockWaits {
        /// The target that grants the locks.
        target: Target,
        /// Lock requests that had to wait.
        waits_per_s: f64,
        /// Their part of these clients' lock requests, from 0 to 1.
        waiting_share: f64,
        /// What the culprit's share is a share of. `None` without a culprit.
        share_of: Option<LockShare>,
    },
    /// An OSS grants about one lock for each write, and does not count them by client.
    ExtentLocks {
        /// The OSS.
        server: Arc<str>,
        /// Extent locks that it grants.
        locks_per_s: f64,
        /// Writes that it serves.
        writes_per_s: f64,
        /// No MDT was in view, so opens of many small files could not be ruled out.
        may_be_small_files: bool,
    },
    /// An OST has far more load than most others.
    UnevenLoad {
        /// The busy OST.
        target: Target,
        /// What the two rates count.
        unit: LoadUnit,
        /// Its load.
        per_s: f64,
        /// The load that three quarters of the OSTs stay within.
        usual_per_s: f64,
    },
    /// Requests wait for a thread. Other places of the observation have shorter queues.
    ThreadWait {
        /// The server with the longest wait.
        server: Arc<str>,
        /// Its service, such as `ost_io`.
        service: Arc<str>,
        /// The mean wait.
        wait_us: f64,
        /// That service's requests.
        requests_per_s: f64,
    },
}

/// What most of some metadata requests are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestMix {
    /// The names of the most frequent operations, most frequent first.
    Operations(Vec<String>),
    /// Lookups of names that do not exist, which a server counts only as lock requests.
    FailedLookups,
    /// Lock requests, which is all that a client counts of opens, stats and lookups.
    LockRequests,
}

/// Reads, writes or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IoDirection {
    /// From the OSTs.
    Read,
    /// To the OSTs.
    Write,
    /// Neither one is negligible.
    Both,
}

/// What ties a culprit to lock contention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LockShare {
    /// Its reads and writes on the target, by job statistics.
    Io,
    /// The waits of its nodes, by the scheduler.
    Waits,
}

/// What a load is counted in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadUnit {
    /// Bytes read and written.
    Bytes,
    /// Read and write requests.
    Requests,
}

/// A next step for a finding about load.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LoadAdvice {
    /// Find and contact the culprit's owner.
    ContactOwner,
    /// Find out what runs on the affected clients.
    FindUsers,
    /// Suspend the culprit's job. It is shown only while Slurm reports that job as running.
    SuspendJob,
    /// Have the owner make fewer metadata requests.
    ReduceMetadataLoad,
    /// Have the owner reduce or postpone the I/O.
    ReduceBandwidth,
    /// Have the owner use larger requests.
    UseLargerRequests,
    /// List the files on an OST.
    ListFiles {
        /// The OST.
        target: Target,
        /// The uid whose files to list, or `None` for all.
        user: Option<Arc<str>>,
    },
    /// Have the owner stripe new files over more OSTs.
    StripeWider,
    /// Give each node its own directory.
    SplitDirectory,
    /// Give each node its own file or stripes.
    SplitFile,
    /// Read the clients' own counts of lock waits.
    CountWaitsOnClients,
    /// Rank the clients by their lock requests to MDTs.
    ShowLockingClients,
    /// Read one client's own count of lock requests.
    CountLookupsOnClient,
    /// Look for a job with long search paths.
    CheckSearchPaths,
    /// Show who uses the places.
    ShowUsersOfPlaces,
    /// Show who uses a server.
    ShowServerUsers {
        /// The busy server.
        server: Arc<str>,
    },
    /// See whether a service has started all of its threads.
    CheckThreads {
        /// The busy server.
        server: Arc<str>,
        /// The service, such as `ost_io`.
        service: Arc<str>,
        /// The service is one of the MDS, and not of the OSS.
        is_metadata: bool,
    },
    /// Look at the disks behind an OST.
    CheckDisks {
        /// The slow OST.
        target: Target,
        /// Its server, if that is known.
        server: Option<Arc<str>>,
    },
    /// Tell the servers' administrators, for a user who cannot log in to them.
    ReportSlowTarget,
    /// Read the server's logs of that time.
    ReviewServerLogs,
    /// See who used the server at that time.
    ReviewServerUsers,
}

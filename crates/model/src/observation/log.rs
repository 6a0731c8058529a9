//! Evidence and advice from kernel logs. The witnesses are the nodes that logged the lines.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::entity::Entity;

/// A pattern in the kernel logs. `length_s` is known even where the lines have no dates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LogEvidence {
    /// The witness logged far more errors than any other node.
    ClientErrors {
        /// Its timeouts, failed requests and lost connections.
        errors: u64,
        /// The targets that its lines name.
        targets: Vec<Entity>,
        /// How many nodes it was compared with.
        other_nodes: usize,
        /// The highest count among those.
        next_errors: u64,
    },
    /// Servers evicted the place for keeping a lock, or nearly all of their evictions name it.
    RepeatedEvictions {
        /// The messages that name it.
        lines: u64,
        /// All eviction messages.
        all_lines: u64,
        /// It was evicted because it did not give up a lock.
        held_lock: bool,
    },
    /// Several nodes could not send requests to several servers.
    ServersUnreachable {
        /// Their NIDs.
        servers: Vec<Entity>,
        /// The network errors and sent delays.
        errors: u64,
        /// How long it lasted.
        length_s: u64,
    },
    /// Several servers were lost within minutes of each other.
    ServersLost {
        /// Their NIDs.
        servers: Vec<Entity>,
        /// The lines that show it.
        lines: u64,
        /// How long it lasted.
        length_s: u64,
    },
    /// Several nodes lost the targets of one server.
    TargetsLost {
        /// The targets, or the server's NID where the lines name none.
        targets: Vec<Entity>,
        /// The server's NID.
        server: Option<Entity>,
        /// The lines that show it.
        lines: u64,
        /// How long it lasted.
        length_s: u64,
        /// The logs show a restored connection.
        is_restored: bool,
        /// They do not show when it was restored, so the length is only that of their lines.
        is_end_unknown: bool,
        /// The targets were unmounted, and their server still responded.
        is_orderly: bool,
    },
    /// Targets went away without making requests time out, and soon came back.
    Restart {
        /// The targets that nodes lost.
        targets: Vec<Entity>,
        /// The NIDs that they had.
        servers: Vec<Entity>,
        /// How long they were away, if the logs show when they came back.
        length_s: Option<u64>,
        /// The logs show that they were unmounted.
        is_orderly: bool,
    },
    /// The witnesses kept refusing clients that asked for the place, and no log shows it mounted.
    TargetAbsent {
        /// The refusals.
        lines: u64,
        /// The similar messages that the kernel left out.
        skipped: u64,
    },
    /// LNet kept failing to reach peers.
    PeersUnreachable {
        /// Their NIDs.
        peers: Vec<Entity>,
        /// The lines that show it.
        lines: u64,
        /// The similar messages that the kernel left out.
        skipped: u64,
    },
    /// The witnesses logged an LBUG or a failed assertion.
    LoggedLbug {
        /// The function that failed.
        function: Option<Arc<str>>,
        /// A kernel panic followed.
        has_crashed: bool,
    },
    /// The witness's backing file system or pool has failed.
    StorageFailed {
        /// The id of the message in the catalogue that says how.
        message: Arc<str>,
        /// The block device or pool.
        device: Option<Arc<str>>,
        /// The target on it.
        target: Option<Entity>,
        /// The witness's lines about errors of any of its disks.
        disk_errors: u64,
        /// A later line shows that the device was mounted again.
        is_mounted_again: bool,
    },
    /// The witnesses could not mount something.
    MountFailed {
        /// The id of the message in the catalogue that gives the cause.
        message: Arc<str>,
        /// The file system, target or device.
        name: Option<Arc<str>>,
        /// The MGS's NID.
        mgs: Option<Entity>,
        /// The error number.
        error: Option<u16>,
        /// A later line shows a mount that worked.
        is_mounted_later: bool,
    },
    /// The witness's server threads stalled.
    StalledThreads {
        /// The lines that show it.
        lines: u64,
        /// The similar messages that the kernel left out.
        skipped: u64,
        /// The witness's lines about errors of its storage.
        disk_errors: u64,
    },
    /// The witnesses saw data with a wrong checksum.
    ChecksumErrors {
        /// The lines that show it.
        lines: u64,
        /// The NIDs at the other end.
        peers: Vec<Entity>,
        /// The place is the only end that nearly all lines share.
        has_common_end: bool,
    },
    /// The witnesses sent the same requests again and again.
    ResendLoop {
        /// Where the requests went. `None` if the logs have only LNet's refusals of their data.
        target: Option<Entity>,
        /// How many different requests there were.
        requests: u64,
        /// How often they timed out, or were refused.
        lines: u64,
        /// An error that the witnesses also logged repeatedly. It may hold any text.
        cause: Option<Arc<str>>,
    },
    /// The place replied slowly for a long time.
    SlowReplies {
        /// Its slow replies.
        lines: u64,
        /// Those of all targets.
        all_lines: u64,
        /// How long it lasted.
        length_s: u64,
    },
    /// Errors came for some minutes.
    ErrorSpike {
        /// The targets that they name.
        targets: Vec<Entity>,
        /// The lines that show it.
        lines: u64,
        /// How long it lasted.
        length_s: u64,
        /// What came after it.
        end: SpikeEnd,
    },
}

/// How a spike of errors ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpikeEnd {
    /// The errors stopped.
    Stopped,
    /// The logs end too soon to show how it ended.
    Unknown,
}

/// The next step after a verdict on logs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LogAdvice {
    /// Check the client's link, memory and load.
    CheckClient,
    /// Read the evicted client's own log.
    ReadClientLog,
    /// Check the switches and routers on the paths.
    CheckSharedPaths,
    /// Check the network and power that the servers share.
    CheckSharedEquipment,
    /// Read the log of the server that came back.
    ReadServerLog,
    /// Check that the server is up.
    CheckServerIsUp,
    /// Find the jobs that load the target.
    FindTargetLoad,
    /// Do nothing if it was planned.
    IgnoreIfPlanned,
    /// Read the logs again later.
    CheckAgainLater,
    /// Find out where the target is mounted.
    FindAbsentTarget,
    /// Test whether LNet reaches the peers.
    PingPeer,
    /// Keep the evidence of an LBUG, and reboot.
    SaveLogAndReboot,
    /// Find what a server's threads wait for.
    ReadThreadStacks,
    /// Find out why a request never ends.
    FindLoopCause,
    /// Take the next step that the catalogue of log messages gives.
    MessageStep {
        /// The message's id in the catalogue.
        message: Arc<str>,
    },
}

impl LogAdvice {
    /// The next step for the message with this id in the catalogue.
    pub fn of_message(id: &str) -> Self {
        Self::MessageStep { message: id.into() }
    }
}

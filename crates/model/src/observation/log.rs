//! Evidence and advice from kernel logs. The witnesses are the nodes that logged the lines.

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
    /// Nearly all of the servers' eviction messages name the place.
    RepeatedEvictions {
        /// The messages that name it.
        lines: u64,
        /// All eviction messages.
        all_lines: u64,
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
    /// The server logged a restart or failover, and the target is back.
    Restarted,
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
}

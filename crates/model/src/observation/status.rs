//! Evidence about the state of servers and targets, and about what happened to them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::kind::ObservationKind;
use crate::target::Target;

/// Something that happened to a target. Frames repeat it for some minutes, so that it is seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    /// It moved to another server.
    Failover {
        /// Its server before.
        from: Arc<str>,
        /// Its server now.
        to: Arc<str>,
    },
    /// It finished its recovery.
    Recovered,
    /// It evicted clients.
    Evicted {
        /// How many.
        clients: u64,
    },
    /// It dropped connections by force, which may have been other servers'.
    Dropped {
        /// How many.
        connections: u64,
    },
}

impl Change {
    /// The kind of the observation that reports it.
    pub fn kind(&self) -> ObservationKind {
        match self {
            Self::Failover { .. } => ObservationKind::Failover,
            Self::Recovered => ObservationKind::Recovered,
            Self::Evicted { .. } => ObservationKind::Eviction,
            Self::Dropped { .. } => ObservationKind::ConnectionsDropped,
        }
    }
}

/// The state of the servers and targets in one frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StatusEvidence {
    /// `health_check` fails on the places.
    ServersUnhealthy,
    /// Targets are in recovery.
    TargetsRecovering {
        /// The progress of each.
        targets: Vec<RecoveryProgress>,
    },
    /// The frame's events.
    RecentChanges {
        /// Newest first.
        changes: Vec<RecentChange>,
    },
}

/// How far one target's recovery is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecoveryProgress {
    /// The target in recovery.
    pub target: Target,
    /// Lustre's word, such as `RECOVERING` or `WAITING_FOR_CLIENTS`.
    pub status: String,
    /// The clients that have reconnected.
    pub connected_clients: Option<u64>,
    /// The clients that it waits for.
    pub expected_clients: Option<u64>,
    /// The time until it stops waiting.
    pub remaining_s: Option<u64>,
}

/// An event, as seen from a later frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecentChange {
    /// Where it happened.
    pub target: Target,
    /// What happened.
    pub change: Change,
    /// How long ago. `None` if it is new in this frame, or has no date.
    pub age_s: Option<u64>,
}

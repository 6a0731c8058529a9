//! Evidence and advice of the findings that something is down, full or cut off.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::culprit::Culprit;
use crate::entity::Entity;
use crate::target::Target;

/// What has failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FailureEvidence {
    /// The servers that are the places do not respond.
    HostDown {
        /// The first server's error.
        error: Option<String>,
        /// The targets that no server reports since then.
        missing_targets: Vec<Target>,
    },
    /// No server has the targets that are the places.
    NotServed {
        /// The servers that last had them, and that still respond.
        last_servers: Vec<Arc<str>>,
    },
    /// The witnesses, which are clients or an MDS, have lost their connections to the places.
    ConnectionsDown,
    /// The kernel of the places has logged an internal error of Lustre (LBUG).
    InternalError,
    /// The kernel of the place has logged a message that is enough to show a fault.
    LoggedFault {
        /// Its id in the catalogue of log messages.
        message: Arc<str>,
        /// The target, peer and device that it names.
        entities: Vec<Entity>,
    },
    /// The kernel of the places has logged that a service thread is stuck.
    StuckThreads {
        /// How many such messages there were.
        messages: u64,
    },
    /// The places have little or no free space.
    LowSpace {
        /// The fullest one.
        target: Target,
        /// Its used space, from 0 to 1.
        used_share: f64,
        /// The space that users can still write to.
        available_bytes: u64,
    },
    /// The places have few or no free inodes.
    LowInodes {
        /// The fullest one.
        target: Target,
        /// Its used inodes, from 0 to 1.
        used_share: f64,
        /// The files or objects that it can still create.
        free_inodes: u64,
    },
    /// The places will be full within a day.
    SpaceFalling {
        /// The one that will be full first.
        target: Target,
        /// The space that users can still write to.
        available_bytes: u64,
        /// How fast that falls.
        bytes_per_s: f64,
        /// The time over which that was measured.
        span_s: f64,
        /// The user who owns most of its growth, by the quota accounting.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        owner: Option<Arc<str>>,
        /// That user's part of the growth between two samples, from 0 to 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        owner_share: Option<f64>,
        /// How old those samples are, the earlier one first.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sample_ages_s: Option<[f64; 2]>,
        /// Who writes as much as is being lost now, if that is not known to be the owner.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        other_writers: Vec<Culprit>,
    },
    /// The places have evicted clients. The culprits are those that a kernel log names.
    ClientsEvicted {
        /// How many clients, at least.
        clients: u64,
        /// An administrator asked for it.
        by_administrator: bool,
        /// The client held a lock that another client was waiting for.
        held_lock: bool,
    },
    /// The culprit does not reply when the places ask it to give up a lock.
    CallbacksTimeOut {
        /// How many such messages were logged.
        messages: u64,
    },
}

/// A next step after a failure, or for slow hardware.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FailureAdvice {
    /// Find out whether the servers are down.
    InspectServer,
    /// Find out why the targets are not mounted.
    InspectFailover,
    /// Let the recovery finish.
    LetRecoveryFinish,
    /// Read the kernel log of the servers.
    InspectServerLog,
    /// Find the large files on a target.
    FindLargeFiles {
        /// The fullest target.
        target: Target,
    },
    /// Remove files that are not needed.
    RemoveFiles,
    /// Look at the client that is the culprit.
    InspectClient,
    /// Look at the network link of the client that is the culprit.
    InspectClientLink,
    /// Look at the network link of a server.
    InspectServerLink {
        /// The slow server.
        server: Arc<str>,
    },
    /// Look at the disks, CPUs and log of a server.
    InspectSlowServer {
        /// The slow server.
        server: Arc<str>,
    },
    /// Tell the servers' administrators, for a user who cannot log in to them.
    TellAdministrators,
}

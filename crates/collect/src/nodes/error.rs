//! Why a group of a node's values could not be read.

use lltop_transport::denial::{LOCKDOWN, LOCKDOWN_REMEDY};

/// The response lacks a whole group of values. The other groups are still given.
#[derive(Debug, thiserror::Error)]
pub(super) enum GroupError {
    #[error("{0} is absent or unreadable")]
    Unreadable(String),
    #[error("/proc/slabinfo is absent")]
    SlabAbsent,
    #[error("/proc/slabinfo is refused even to root, as in a container")]
    SlabDeniedToRoot,
    #[error("/proc/slabinfo is for root only")]
    SlabNeedsRoot,
    #[error("/proc/net/snmp has no TCP counters")]
    NoTcpCounters,
    #[error("NFS is not loaded")]
    NoNfs,
    #[error("lctl printed counters that cannot be trusted, as 2.17.0 does without root")]
    Garbled,
    #[error("{LOCKDOWN}; {LOCKDOWN_REMEDY}")]
    Lockdown,
    /// `lctl` printed none of these counters, and no error.
    #[error("no {0} counters")]
    NoCounters(&'static str),
    /// The same, with its error.
    #[error("no {0} counters: {1:.200}")]
    LctlFailed(&'static str, String),
}

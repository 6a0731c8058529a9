//! Evidence about space, inodes and quotas.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::target::Target;

/// What `ost-fill`, `ost-imbalance`, `inodes` and `quota` found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SpaceEvidence {
    /// A target is nearly full.
    SpaceUsed {
        /// Its use, from 0 to 1.
        used_ratio: f64,
        /// What users can still write.
        available_bytes: u64,
    },
    /// A target has few inodes left.
    InodesUsed {
        /// Its use, from 0 to 1.
        used_ratio: f64,
        /// The inodes that are left.
        free_inodes: u64,
    },
    /// A target is read-only.
    ReadOnly,
    /// A target is marked as degraded.
    Degraded,
    /// A target is marked to take no new objects.
    NoNewObjects,
    /// A target is deactivated, so its space is unknown.
    NotMeasured,
    /// No client was checked, so there may be more OSTs than were compared.
    OstsOfServersOnly {
        /// How many were compared.
        osts: usize,
    },
    /// OSTs fill unevenly, by one rule or both.
    Imbalance {
        /// By the allocator's rule.
        available: Option<AvailableGap>,
        /// By use%.
        spread: Option<UseSpread>,
    },
    /// A quota is near or over a limit.
    QuotaUsed {
        /// Which limit, and how near.
        state: QuotaState,
        /// What `limit` and `used` count.
        unit: QuotaUnit,
        /// That limit.
        limit: u64,
        /// The owner's use.
        used: u64,
        /// `used` is what the quota master has granted, which is somewhat more than is in use.
        is_granted: bool,
    },
}

/// The OSTs with the least and the most available space.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AvailableGap {
    /// The OST with the least.
    pub least: Target,
    /// What it has available.
    pub least_bytes: u64,
    /// The OST with the most.
    pub most: Target,
    /// What it has available.
    pub most_bytes: u64,
    /// The relative difference at which the allocator leaves round-robin, from 0 to 1.
    pub threshold_ratio: f64,
}

/// The OSTs with the highest and the lowest use%.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UseSpread {
    /// The OST with the highest.
    pub fullest: Target,
    /// Its use, from 0 to 1.
    pub fullest_ratio: f64,
    /// The OST with the lowest.
    pub emptiest: Target,
    /// Its use, from 0 to 1.
    pub emptiest_ratio: f64,
    /// The largest acceptable difference, in percentage points.
    pub threshold_points: f64,
}

/// How an owner's use compares with its limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuotaState {
    /// Writes fail.
    AtHardLimit,
    /// Over the soft limit for too long, so writes fail.
    GraceExpired,
    /// Writes go on until the grace time ends.
    OverSoftLimit,
    /// Within the warning threshold of the soft limit.
    NearSoftLimit,
    /// Within the warning threshold of the hard limit.
    NearHardLimit,
}

/// What a quota limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuotaUnit {
    /// Space.
    Kibibytes,
    /// Inodes.
    Files,
}

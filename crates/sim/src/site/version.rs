//! The Lustre releases whose output can be printed.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// A Lustre release. It decides the formats, and what the latency counters include.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
pub enum Version {
    /// Exports and jobs count requests, but not their times.
    #[strum(to_string = "2.12.9", serialize = "2.12")]
    V2_12,
    /// Exports and jobs have times, which leave out the network transfer.
    #[strum(to_string = "2.14.0", serialize = "2.14")]
    V2_14,
    /// The times of reads and writes include the network transfer.
    #[default]
    #[strum(to_string = "2.15.8", serialize = "2.15")]
    V2_15,
    /// Targets count evictions, and `brw_stats` is printed twice.
    #[strum(to_string = "2.16.1", serialize = "2.16")]
    V2_16,
    /// An export's `ldlm_stats` is a copy of its `stats`, because of a bug in 2.17.0.
    #[strum(to_string = "2.17.0", serialize = "2.17")]
    V2_17,
}

impl Version {
    /// Every release, oldest first.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The text of the `version` parameter, such as `2.15.8`.
    pub fn release(self) -> &'static str {
        self.into()
    }
}

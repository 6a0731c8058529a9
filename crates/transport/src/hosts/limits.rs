//! Limits that keep the expansion of a node set small.

/// The limit on hosts in a node set.
pub const MAX_HOSTS: usize = 100_000;
/// The limit on the length of a host or user name.
pub(crate) const MAX_NAME_BYTES: usize = 255;
/// The limit on names generated while expanding a set, including intermediate results.
pub(super) const MAX_GENERATED_NAMES: usize = 2_000_000;
/// The limit on how deeply groups may be nested.
pub(super) const MAX_DEPTH: usize = 16;

//! The limits on saved text.

/// The hosts that one file may name.
pub(super) const MAX_HOSTS: usize = 4096;
/// Consecutive text without a parameter, such as the banners and prompts in a terminal's log.
pub(super) const MAX_NOISE_BYTES: u64 = 16 << 20;
/// The entries of one directory.
pub(super) const MAX_ENTRIES: usize = 100_000;

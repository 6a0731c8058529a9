//! Explains why a read failed even as root, when the advice to use sudo would not help.

use crate::Reply;
use crate::sudo::SudoFailure;

/// The error message for a host whose kernel is in lockdown mode.
pub const LOCKDOWN: &str = "kernel lockdown (Secure Boot) blocks debugfs, even for root";

/// What to do about [`LOCKDOWN`].
pub const LOCKDOWN_REMEDY: &str = "confirm it with `cat /sys/kernel/security/lockdown`; lockdown \
    cannot be lifted while the host runs, so reboot it with Secure Boot turned off and without \
    the `lockdown=` kernel parameter";

/// What to do if counters are missing although `lctl` ran as root.
pub const ROOT_REMEDY: &str = "lctl already ran as root, so check that debugfs is mounted on \
    /sys/kernel/debug, and that no container or security module hides it";

impl Reply {
    /// Whether a command from [`crate::script::as_root`] ran as root, directly or through sudo.
    pub fn ran_as_root(&self) -> bool {
        self.tried_root && SudoFailure::of(self).is_none()
    }

    /// Whether the script's standard error shows that kernel lockdown blocked it.
    pub fn shows_lockdown(&self) -> bool {
        shows_lockdown(self.stderr.lines(), self.ran_as_root())
    }
}

/// Whether the error lines of `lctl` show kernel lockdown. Lockdown fails with EPERM, while missing
/// privileges fail with EACCES or ENOENT.
pub fn shows_lockdown<'a>(lines: impl IntoIterator<Item = &'a str>, is_root: bool) -> bool {
    lines.into_iter().any(|line| {
        line.contains("Operation not permitted")
            && !line.starts_with("sudo")
            && (is_root || line.contains("/kernel/debug"))
    })
}

//! Why the kernel refuses root, for whom "become root" is no advice.

use crate::Reply;
use crate::sudo::Obstacle;

pub const LOCKDOWN: &str = "kernel lockdown (Secure Boot) blocks debugfs, even for root";

pub const LOCKDOWN_REMEDY: &str = "confirm it with `cat /sys/kernel/security/lockdown`; lockdown \
    cannot be lifted while the host runs, so reboot it with Secure Boot turned off and without \
    the `lockdown=` kernel parameter";

/// For counters that are missing although `lctl` had every privilege.
pub const ROOT_REMEDY: &str = "lctl already ran as root, so check that debugfs is mounted on \
    /sys/kernel/debug, and that no container or security module hides it";

impl Reply {
    /// Whether a command of [`crate::script::as_root`] had root, directly or through sudo.
    pub fn ran_as_root(&self) -> bool {
        self.tried_root && Obstacle::of(self).is_none()
    }

    pub fn shows_lockdown(&self) -> bool {
        shows_lockdown(self.stderr.lines(), self.ran_as_root())
    }
}

/// Whether `lctl` met lockdown, which fails with EPERM. A lack of root fails with EACCES or ENOENT.
pub fn shows_lockdown<'a>(lines: impl IntoIterator<Item = &'a str>, is_root: bool) -> bool {
    lines.into_iter().any(|line| {
        line.contains("Operation not permitted")
            && !line.starts_with("sudo")
            && (is_root || line.contains("/kernel/debug"))
    })
}

//! The private directory in which lltop keeps files between runs.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::unistd::{User, geteuid};

/// Returns `$XDG_STATE_HOME/lltop`, and creates it if needed. Returns `None` if that fails, or if
/// the directory belongs to another user.
pub fn directory() -> Option<PathBuf> {
    let folder = state_home()?.join("lltop");
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700).create(&folder).ok()?;
    is_ours(&folder).then_some(folder)
}

/// The home directory in the password database, which is what `~` means to ssh.
pub(crate) fn account_home() -> Option<PathBuf> {
    Some(User::from_uid(geteuid()).ok()??.dir)
}

fn state_home() -> Option<PathBuf> {
    // Under `sudo` or `su`, these variables may still name the original user's directories.
    let variable = |name| {
        let path = PathBuf::from(std::env::var_os(name)?);
        let is_another_users = path.exists() && !is_ours(&path);
        (path.is_absolute() && !is_another_users).then_some(path)
    };
    let home = || variable("HOME").or_else(account_home);
    variable("XDG_STATE_HOME").or_else(|| Some(home()?.join(".local/state")))
}

pub(crate) fn is_ours(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|metadata| metadata.uid() == geteuid().as_raw())
}

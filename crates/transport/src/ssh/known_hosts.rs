//! lltop's own `known_hosts` file. Unverified keys are stored here, so that the user's other logins
//! do not trust them.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::state::{self, is_ours};

/// The file, and its size when this process first needed it.
static FILE: OnceLock<Option<(PathBuf, u64)>> = OnceLock::new();
static LISTENER: Mutex<Option<fn(&Path)>> = Mutex::new(None);

/// Registers `listener` to be called once, with the file's path, if this process adds a key to it.
pub fn on_first_new_key(listener: fn(&Path)) {
    if let Ok(mut slot) = LISTENER.lock() {
        *slot = Some(listener);
    }
}

/// Calls the listener if a key was added. Call this after each login.
pub(crate) fn report_new_key() {
    if let Some(Some((path, first_size))) = FILE.get()
        && let Ok(mut slot) = LISTENER.lock()
        && let Some(listener) = slot.take_if(|_| size(path) > *first_size)
    {
        listener(path);
    }
}

/// Creates the file if needed. Returns `None` if it cannot be written or belongs to another user.
pub(super) fn prepare() -> Option<&'static Path> {
    let create = || {
        let path = state::directory()?.join("known_hosts");
        let mut options = File::options();
        options.append(true).create(true).mode(0o600);
        options.open(&path).ok()?;
        is_ours(&path).then(|| (path.clone(), size(&path)))
    };
    FILE.get_or_init(create).as_ref().map(|(path, _)| &**path)
}

pub(super) fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

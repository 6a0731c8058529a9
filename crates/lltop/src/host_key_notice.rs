//! Tells the user once where new ssh host keys were saved.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lltop_engine::warning::warn;
use lltop_transport::ssh::known_hosts;

static POSTPONED: OnceLock<PathBuf> = OnceLock::new();

/// On a terminal the notice waits until `run` has ended, because `logs --follow` would erase it.
pub fn during<T>(run: impl FnOnce() -> T) -> T {
    known_hosts::on_first_new_key(|path| {
        if std::io::stderr().is_terminal() {
            POSTPONED.get_or_init(|| path.to_owned());
        } else {
            say(path);
        }
    });
    let result = run();
    POSTPONED.get().inspect(|path| say(path));
    result
}

fn say(path: &Path) {
    warn(format_args!(
        "new ssh host keys were accepted and saved in {}; only lltop trusts them",
        path.display()
    ));
}

//! A remote shell, `lctl` and `sudo` that lead to the simulated cluster.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Runs the command with the stand-ins first on `PATH`, unless the host is down.
const REMOTE_SHELL: &str = r#"#!/bin/sh
PATH=$(dirname "$0"):$PATH
STAND_IN_HOST=$1 STAND_IN_SHELL=$$
export PATH STAND_IN_HOST STAND_IN_SHELL
shift
STAND_IN_SHELL='' lctl get_param version >/dev/null </dev/null || exit 255
exec sh -c "$*"
"#;

/// A host that goes down drops its connection too.
const LCTL: &str = r#"#!/bin/sh
@COMMAND@ --host "$STAND_IN_HOST" "$@"
status=$?
if [ "$status" = 255 ] && [ -n "$STAND_IN_SHELL" ]; then kill "$STAND_IN_SHELL"; fi
exit "$status"
"#;

const SUDO: &str = r#"#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
exec "$@"
"#;

/// The scripts, which last as long as this value.
pub struct StandIn {
    folder: tempfile::TempDir,
    /// When the story began, in seconds since 1970: the `epoch` of an equal `Spec`.
    pub epoch: f64,
}

impl StandIn {
    /// Starts a story now. `lltop` is the binary, and `flags` go to its `stand-in` command, as in
    /// `["--scenario", "steady", "--lustre", "2.17"]`.
    pub fn new(lltop: impl AsRef<Path>, flags: &[&str]) -> Self {
        Self::already_at(0.0, lltop, flags)
    }

    /// The same, `second` seconds into the story.
    pub fn already_at(second: f64, lltop: impl AsRef<Path>, flags: &[&str]) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().expect("a clock past 1970");
        let epoch = now.as_secs_f64() - second;
        let (program, epoch_text) = (lltop.as_ref().to_string_lossy(), epoch.to_string());
        let words = [&*program, "stand-in", "--epoch", &epoch_text]
            .into_iter()
            .chain(flags.iter().copied());
        let command = shlex::try_join(words).expect("flags without NUL");
        let folder = tempfile::tempdir().expect("a temporary folder");
        let lctl = LCTL.replace("@COMMAND@", &command);
        for (name, script) in [
            ("remote-shell", REMOTE_SHELL),
            ("lctl", &lctl),
            ("sudo", SUDO),
        ] {
            let path = folder.path().join(name);
            std::fs::write(&path, script).expect("a writable temporary folder");
            std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))
                .expect("our own file");
        }
        Self { folder, epoch }
    }

    /// The value for `--remote-shell`.
    pub fn remote_shell(&self) -> PathBuf {
        self.folder().join("remote-shell")
    }

    /// The folder that comes first on the far side's `PATH`; a test may add programs to it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

//! A stand-in remote shell, `lctl` and `sudo` that connect to the simulated cluster.

use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use crate::Programs;

/// Runs the command with the stand-ins first on `PATH`, unless the host is down.
const REMOTE_SHELL: &str = r#"PATH=$(dirname "$0"):$PATH
STAND_IN_HOST=$1 STAND_IN_SHELL=$$
export PATH STAND_IN_HOST STAND_IN_SHELL
shift
STAND_IN_SHELL='' lctl get_param version >/dev/null </dev/null || exit 255
exec sh -c "$*""#;

/// A host that goes down drops its connection too.
const LCTL: &str = r#"@COMMAND@ --host "$STAND_IN_HOST" "$@"
status=$?
if [ "$status" = 255 ] && [ -n "$STAND_IN_SHELL" ]; then kill "$STAND_IN_SHELL"; fi
exit "$status""#;

const SUDO: &str = r#"while [ "${1#-}" != "$1" ]; do shift; done
exec "$@""#;

fn program() -> PathBuf {
    assert_cmd::cargo::cargo_bin("lltop-stand-in")
}

/// A command for one call of a simulated server's `lctl`. `words` is split at spaces into
/// arguments.
pub fn lctl(words: &str) -> Command {
    let mut command = Command::new(program());
    command.args(words.split_whitespace());
    command
}

/// The stand-in scripts, which are deleted when this is dropped.
pub struct StandIn {
    /// The scripts' directory, which is first on the simulated host's `PATH`.
    pub programs: Programs,
}

impl StandIn {
    /// Starts a story now. `flags` go to `lltop-stand-in`, as in
    /// `["--scenario", "steady", "--lustre", "2.17"]`.
    pub fn new(flags: &[&str]) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().expect("a clock past 1970");
        let (program, epoch) = (program(), now.as_secs_f64().to_string());
        let program = program.to_string_lossy();
        let words = [&*program, "--epoch", &epoch]
            .into_iter()
            .chain(flags.iter().copied());
        let command = shlex::try_join(words).expect("flags without NUL");
        let programs = Programs::default();
        programs.add("remote-shell", REMOTE_SHELL);
        programs.add("lctl", &LCTL.replace("@COMMAND@", &command));
        programs.add("sudo", SUDO);
        Self { programs }
    }

    /// The value for `--remote-shell`.
    pub fn remote_shell(&self) -> PathBuf {
        self.programs.file("remote-shell")
    }
}

//! Restores the terminal if the process dies without running any more code: on an abort after a
//! failed allocation, or when the kernel kills it. Only another process can do that.

use std::fs::File;
use std::process::{Child, Command, Stdio};

/// `read` returns when the pipe from lltop closes. The modes are set only if they are still
/// lltop's, since some shells have restored them and set their own by then.
const SCRIPT: &str = r#"trap '' INT QUIT TERM TSTP TTIN TTOU
read -r line
printf '\033[0m\033[?1049l\033[?25h\r\n%s\r\n' "$3"
[ "$(stty -g </dev/tty)" = "$2" ] && stty "$1" </dev/tty"#;
const MESSAGE: &str = "lltop: aborted or killed, possibly because it ran out of memory";
const PATH: &str = "/usr/bin:/bin";

/// Dropping it ends the other process, which then does nothing.
pub(super) struct Guard(Child);

/// The terminal's modes, as `stty` takes them.
pub(super) fn modes() -> Option<String> {
    let mut stty = Command::new("stty");
    stty.arg("-g").env("PATH", PATH);
    let output = stty.stdin(File::open("/dev/tty").ok()?).output().ok()?;
    let modes = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| modes.trim().to_owned())
}

impl Guard {
    /// Call it in raw mode, with the modes from before that.
    pub fn start(before: &str) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "sh", before, &modes()?, MESSAGE]);
        shell.env_clear().env("PATH", PATH).stdin(Stdio::piped());
        shell.stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

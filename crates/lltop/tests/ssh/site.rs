//! Servers that answer from captures, each behind its own sshd, and lltop running against them.

use std::process::{Command, Output};

use lltop_testkit::sshd::{Sshd, TEST_USER};
use lltop_testkit::{Programs, Watch, run};
use serde_json::Value;

/// `lctl get_param` on the text in `now`. Like Lustre 2.17, it has nothing for anyone but root.
const LCTL: &str = r#"cd "$(dirname "$0")" && [ "$(id -u)" = 0 ] || exit 2
echo "$*" >>calls
shift
wanted=$(printf '%s\n' "$@" | sed 's/\./[.]/g; s/\*/.*/g; s/?/./g; s/{/(/g; s/}/)/g; s/,/|/g' | paste -sd '|' -)
awk -F= -v wanted="^($wanted)\$" '/^[a-z][^ ]*=/ { shown = $1 ~ wanted } shown' now
exit 2"#;

pub const MIB: u64 = 1 << 20;

/// An sshd whose `lctl` prints `parameters`.
pub fn server(parameters: impl AsRef<[u8]>) -> Option<Sshd> {
    let sshd = Sshd::start()?;
    sshd.remote.add("lctl", LCTL);
    set(&sshd, parameters);
    Some(sshd)
}

pub fn set(sshd: &Sshd, parameters: impl AsRef<[u8]>) {
    sshd.remote.put("now", parameters);
}

/// One OST to which one client has written so many MiB.
pub fn written(ost: u16, mib: u64) -> String {
    format!(
        "obdfilter.labfs-OST{ost:04x}.exports.192.0.2.101@tcp.stats=\n\
         snapshot_time             1800000000.000000000 secs.nsecs\n\
         write_bytes               {mib} samples [bytes] {MIB} {MIB} {}\n\
         version=2.15.8\n",
        mib * MIB
    )
}

/// lltop as the ordinary user, with `programs` first on `PATH` and as its state directory.
pub fn lltop(programs: &Programs) -> Command {
    let mut command = run::lltop("--numeric -i 0.5 --timeout 60 -n 0 -t 0");
    command.args(["--user", TEST_USER]);
    command.env("PATH", programs.path());
    command.env("XDG_STATE_HOME", programs.folder());
    command
}

pub fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

pub fn watch(command: &mut Command, hosts: &str) -> Watch {
    Watch::start(command.args(["--format", "json", hosts]))
}

/// Waits for so many bytes, and checks that no more follow.
#[track_caller]
pub fn expect_bytes(watch: &mut Watch, client: &str, figure: &str, bytes: u64) {
    let sum = |frames: &[Value]| run::summed(frames, "client", client, figure);
    watch.until_all(|frames| sum(frames) >= bytes);
    watch.until_complete();
    assert_eq!(sum(&watch.frames), bytes, "{client} {figure}");
}

//! Servers that answer from captures, each behind its own sshd, and lltop running against them.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use lltop_testkit::Programs;
pub use lltop_testkit::sshd::route;
use lltop_testkit::sshd::{Sshd, TEST_USER};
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
    let [next, now] = ["next", "now"].map(|name| sshd.remote.folder().join(name));
    std::fs::write(&next, parameters)
        .and_then(|()| std::fs::rename(next, now))
        .expect("a writable folder");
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

/// lltop as the ordinary user, with `programs` first on `PATH`.
pub fn lltop(programs: &Programs) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command
        .env("PATH", programs.path())
        .env("LLTOP_CONFIG", Path::new("/dev/null"));
    command.args([
        "--numeric",
        "--user",
        TEST_USER,
        "-i",
        "0.5",
        "--timeout",
        "60",
        "-n",
        "0",
        "-t",
        "0",
    ]);
    command
}

pub fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// A run whose frames are read as they come.
pub struct Watch {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    pub frames: Vec<Value>,
}

impl Watch {
    pub fn start(command: &mut Command, hosts: &str) -> Self {
        // The count ends a run whose condition never comes.
        command
            .args(["--format", "json", "--count", "200", hosts])
            .stdout(Stdio::piped());
        let mut child = command.spawn().expect("lltop");
        let lines = BufReader::new(child.stdout.take().expect("a pipe")).lines();
        Self {
            child,
            lines,
            frames: Vec::new(),
        }
    }

    pub fn until(&mut self, what: &str, holds: impl Fn(&Self, &Value) -> bool) {
        while let Some(Ok(line)) = self.lines.next() {
            let frame: Value = serde_json::from_str(&line).expect("JSON");
            self.frames.push(frame.clone());
            if holds(self, &frame) {
                return;
            }
        }
        panic!(
            "lltop ended before {what}; its last frame: {:#?}",
            self.frames.last()
        );
    }

    pub fn until_complete(&mut self) {
        self.until("every server answered", |_, frame| {
            frame["complete"] == true
        });
    }

    /// A client's `delta`, summed over the frames so far.
    pub fn sum(&self, client: &str, figure: &str) -> u64 {
        let rows = self
            .frames
            .iter()
            .flat_map(|frame| frame["rows"].as_array().expect("rows"));
        rows.filter(|row| row["key"]["client"] == client)
            .filter_map(|row| row["delta"][figure].as_u64())
            .sum()
    }

    /// Waits for so many bytes, and checks that no more follow.
    pub fn expect_bytes(&mut self, client: &str, figure: &str, bytes: u64) {
        self.until("the bytes came", |watch, _| {
            watch.sum(client, figure) >= bytes
        });
        self.until_complete();
        assert_eq!(self.sum(client, figure), bytes, "{client} {figure}");
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! Inputs at and past the figures of `docs/reference/limits.md`, and inputs saved in odd ways. Every run has
//! 512 MiB of address space.

#![allow(clippy::unwrap_used)]

mod formulas;
mod live;
mod no_data;
mod saved;
mod site;
mod variants;

use std::fs;
use std::process::{Command, Output, Stdio};

use lltop_testkit::{Programs, project_root};
use serde_json::Value;

/// The figure that the docs give for `what`.
fn limit(what: &str) -> usize {
    let page = fs::read_to_string(project_root().join("docs/reference/limits.md")).unwrap();
    let (_, row) = page.split_once(&format!("\n| {what} | ")).expect(what);
    let mut words = row.split(' ');
    let number: usize = words.next().unwrap().replace(',', "").parse().unwrap();
    match words.next() {
        Some("MiB") => number << 20,
        _ => number,
    }
}

/// A user's working folder, which is also first on `PATH` and holds ClusterShell's groups.
#[derive(Default)]
struct Desk(Programs);

impl Desk {
    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.0.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// `script` is shell text, in which `lltop` is the binary.
    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!(
                "ulimit -v 524288; lltop() {{ exec \"$0\" \"$@\"; }}; {script}"
            ))
            .arg(env!("CARGO_BIN_EXE_lltop"))
            .current_dir(self.0.folder())
            .env("PATH", self.0.path())
            .env("LLTOP_CONFIG", "/dev/null")
            .env("CLUSTERSHELL_CFGDIR", self.0.folder())
            .env("TZ", "UTC")
            .stdin(Stdio::null());
        command
    }

    fn run(&self, script: &str, status: i32) -> Output {
        let output = self.command(script).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{script}: {message}");
        output
    }

    fn text(&self, script: &str) -> String {
        String::from_utf8(self.run(script, 0).stdout).unwrap()
    }

    fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{script} --format json"))).unwrap()
    }

    /// One short message that holds `cause`, and no output.
    fn refuses(&self, script: &str, status: i32, cause: &str) {
        let output = self.run(script, status);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            message.contains(cause) && message.lines().count() == 1 && message.len() < 600,
            "{script}: {message}"
        );
        assert_eq!(output.stdout, b"", "{script}");
    }
}

/// A client that has written 4,096 bytes to an OST.
fn export(ost: usize) -> String {
    format!(
        "obdfilter.fs-OST{ost:04x}.exports.192.0.2.1@tcp.stats=\n\
         snapshot_time 1798174409.5 secs.nsecs\n\
         write_bytes 1 samples [bytes] 4096 4096 4096\n"
    )
}

/// A job that has truncated a file, as it stands below [`JOB_STATS`].
fn job(id: &str) -> String {
    format!("- job_id: {id}\n  snapshot_time: 1798174409\n  punch: {{ samples: 1, unit: reqs }}\n")
}

const JOB_STATS: &str = "obdfilter.fs-OST0000.job_stats=\njob_stats:\n";

const LOST: &str = "Lustre: fs-OST0001-osc-ffff: Connection to fs-OST0001 (at 192.0.2.21@tcp) was lost; in progress\n";

fn written(frame: &Value) -> usize {
    frame["total"]["delta"]["write_bytes"].as_u64().unwrap() as usize
}

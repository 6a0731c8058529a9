//! Reducing on the server: what the filter saves and costs, and the largest site through it.

pub mod filter;
pub mod site;
mod take;

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use lltop_testkit::Programs;

/// A live lltop whose remote shell is the program `remote` of `programs`.
struct Watch {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// Bytes written and requests, over all frames so far.
    sums: [u64; 2],
}

impl Watch {
    fn start(lltop: &Path, programs: &Programs, flags: &str) -> Result<Self> {
        let mut child = Command::new(lltop)
            .args("--numeric --no-sudo --format json --reduce always --timeout 120".split(' '))
            .args(["--remote-shell", "remote"])
            .args(flags.split(' '))
            .env("PATH", programs.path())
            .env("FOLDER", programs.folder())
            .env("LLTOP_CONFIG", "/dev/null")
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self {
            child,
            lines,
            sums: [0; 2],
        })
    }

    fn frame(&mut self) -> Result<serde_json::Value> {
        let frame: serde_json::Value =
            serde_json::from_str(&self.lines.next().context("lltop ended")??)?;
        for (sum, figure) in self.sums.iter_mut().zip(["write_bytes", "req"]) {
            *sum += frame["total"]["delta"][figure].as_u64().unwrap_or(0);
        }
        Ok(frame)
    }
}

/// The shells end with their input.
impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! Programs that run while they are measured.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use lltop_testkit::process;
use nix::sys::signal::Signal;
use serde_json::Value;

/// A child that is asked to end, and waited for, when this is dropped.
pub struct Running(Child);

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.spawn();
        Ok(Self(child.with_context(|| {
            format!("cannot run {:?}", command.get_program())
        })?))
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    pub fn output(&mut self) -> Result<BufReader<ChildStdout>> {
        Ok(BufReader::new(self.0.stdout.take().context("no pipe")?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        process::signal(self.pid(), Signal::SIGTERM);
        let _ = self.0.wait();
    }
}

/// A running lltop, and its JSON.
pub struct Frames {
    pub lltop: Running,
    lines: BufReader<ChildStdout>,
}

impl Frames {
    pub fn start(command: &mut Command) -> Result<Self> {
        command
            .args(["--format", "json"])
            .env("LLTOP_CONFIG", "/dev/null");
        let mut lltop = Running::start(command.stdout(Stdio::piped()))?;
        let lines = lltop.output()?;
        Ok(Self { lltop, lines })
    }

    pub fn next(&mut self) -> Result<Value> {
        let mut line = String::new();
        ensure!(self.lines.read_line(&mut line)? > 0, "lltop ended early");
        Ok(serde_json::from_str(&line)?)
    }
}

//! Benchmarks of `lltop nodes`. Each runs the real binary and reads its JSON.

pub mod agree;
pub mod sample;
pub mod scale;
pub mod ssh;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

/// A child that is asked to end, and waited for, when this is dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        let child = command.spawn();
        Ok(Self(child.with_context(|| {
            format!("cannot run {:?}", command.get_program())
        })?))
    }

    fn pid(&self) -> u32 {
        self.0.id()
    }

    fn output(&mut self) -> Result<BufReader<ChildStdout>> {
        Ok(BufReader::new(self.0.stdout.take().context("no pipe")?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill(Pid::from_raw(self.pid().cast_signed()), Signal::SIGTERM);
        let _ = self.0.wait();
    }
}

struct Frames {
    lltop: Running,
    lines: BufReader<ChildStdout>,
}

impl Frames {
    fn start(lltop: &Path, args: &[&str]) -> Result<Self> {
        let mut command = Command::new(lltop);
        command
            .args(["nodes", "--format", "json"])
            .args(args)
            .stdout(Stdio::piped());
        let mut lltop = Running::start(&mut command)?;
        let lines = lltop.output()?;
        Ok(Self { lltop, lines })
    }

    fn next(&mut self) -> Result<Value> {
        let mut line = String::new();
        ensure!(self.lines.read_line(&mut line)? > 0, "lltop ended early");
        Ok(serde_json::from_str(&line)?)
    }
}

fn rows(frame: &Value) -> impl Iterator<Item = &Value> {
    frame["rows"].as_array().into_iter().flatten()
}

/// The nodes that gave a new answer.
fn answering(frame: &Value) -> usize {
    let fresh = rows(frame).filter(|row| row["state"] == "ok");
    std::collections::HashSet::<&Value>::from_iter(fresh.map(|row| &row["node"])).len()
}

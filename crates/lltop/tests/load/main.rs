//! The load view of the real binary: on output of real Lustre, and on servers that misbehave.

#![allow(clippy::unwrap_used)]

mod cases;
mod faults;
mod field;
mod formats;
mod lab;
mod names;
mod saved;
mod servers;

use std::ffi::OsStr;
use std::process::{Command, Output};

use serde_json::Value;

const MIB: u64 = 1 << 20;

fn lltop() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command.env("LLTOP_CONFIG", "/dev/null");
    command
}

fn stdout(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn frames(output: Output) -> Vec<Value> {
    stdout(output)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn replay_command(readings: &[impl AsRef<OsStr>], flags: &str) -> Command {
    let mut command = lltop();
    command
        .args(["replay", "--numeric"])
        .args(flags.split_whitespace())
        .args(readings);
    command
}

/// Every row of every frame.
fn replay(readings: &[impl AsRef<OsStr>], flags: &str) -> Vec<Value> {
    frames(
        replay_command(readings, &format!("--format json -n 0 -t 0 {flags}"))
            .output()
            .unwrap(),
    )
}

fn rows(frame: &Value) -> &[Value] {
    frame["rows"].as_array().unwrap()
}

/// The row whose first key has this value; `Null` if there is none.
fn row(frame: &Value, key: impl Into<Value>) -> &Value {
    let (name, key) = (frame["by"][0].as_str().unwrap(), key.into());
    rows(frame)
        .iter()
        .find(|row| row["key"][name] == key)
        .unwrap_or(&Value::Null)
}

/// A whole number of a row's `delta`, such as `write_bytes` or `ops/open`; 0 if it has none.
fn delta(row: &Value, figure: &str) -> u64 {
    row.pointer(&format!("/delta/{figure}"))
        .and_then(Value::as_u64)
        .unwrap_or(0)
}

/// The message of a run that must end with `status`.
fn refusal(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{message}");
    message
}

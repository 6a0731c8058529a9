//! The load view of the real binary: on output of real Lustre, and on servers that misbehave.

#![allow(clippy::unwrap_used)]

mod cases;
mod evictions;
mod faults;
mod field;
mod formats;
mod lab;
mod latency;
mod names;
mod saved;
mod series;
mod servers;

use std::ffi::OsStr;
use std::process::Command;

use lltop_testkit::run::{frames, list, lltop};
use serde_json::Value;

const MIB: u64 = 1 << 20;

fn replay_command(readings: &[impl AsRef<OsStr>], flags: &str) -> Command {
    let mut command = lltop(&format!("replay --numeric {flags}"));
    command.args(readings);
    command
}

/// Every row of every frame.
fn replay(readings: &[impl AsRef<OsStr>], flags: &str) -> Vec<Value> {
    frames(replay_command(readings, flags).args(["-n0", "-t0"]))
}

fn rows(frame: &Value) -> &[Value] {
    list(frame, "rows")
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

//! `--source clients`, through the real binary.

mod demo;
mod lab;
mod live;
mod lockdown;
mod ssh;

use std::process::Command;

use lltop_testkit::run::{self, list};
use serde_json::Value;

const MIB: u64 = 1 << 20;

fn frames(command: &mut Command) -> Vec<Value> {
    run::frames(command.args(["-t0", "-n0"]))
}

fn row<'a>(frame: &'a Value, key: &str, value: &str) -> &'a Value {
    let mut rows = list(frame, "rows").iter();
    let found = rows.find(|row| row["key"][key] == value);
    found.unwrap_or_else(|| panic!("no {key} {value} in {frame}"))
}

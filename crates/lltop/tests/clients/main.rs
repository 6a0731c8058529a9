//! `--source clients`, through the real binary.

mod demo;
mod lab;
mod live;
mod ssh;

use std::process::{Command, Output};

use serde_json::Value;

const MIB: u64 = 1 << 20;

/// `lltop`, with no configuration and no look-ups.
fn lltop(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command.env("LLTOP_CONFIG", "/dev/null");
    command.args(words.split_whitespace());
    command
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().expect("lltop");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).expect("UTF-8")
}

fn frames(command: &mut Command) -> Vec<Value> {
    let text = stdout(command.args(["--format", "json", "-t0", "-n0"]));
    let parse = |line| serde_json::from_str(line).expect("JSON");
    text.lines().map(parse).collect()
}

/// What it says on failing at run time, having shown nothing.
fn failure(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().expect("lltop");
    assert_eq!((status.code(), stdout.as_slice()), (Some(1), &b""[..]));
    String::from_utf8_lossy(&stderr).into_owned()
}

fn row<'a>(frame: &'a Value, key: &str, value: &str) -> &'a Value {
    let mut rows = frame["rows"].as_array().into_iter().flatten();
    let found = rows.find(|row| row["key"][key] == value);
    found.unwrap_or_else(|| panic!("no {key} {value} in {frame}"))
}

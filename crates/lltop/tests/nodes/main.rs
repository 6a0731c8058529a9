//! `lltop nodes`, run as a user runs it.

#![allow(clippy::unwrap_used)]

mod demo;
mod history;
mod machine;
mod remote;
mod screen;
mod usage;

use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;

/// `words` is split at spaces.
fn lltop(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command
        .args(words.split(' '))
        .env("LLTOP_CONFIG", "/dev/null")
        .env("TZ", "UTC");
    command.timeout(Duration::from_secs(120));
    command
}

fn stdout(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

fn frames(command: &mut Command) -> Vec<Value> {
    let text = stdout(command.args(["--format", "json"]));
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn frame(command: &mut Command) -> Value {
    frames(command.args(["-c", "1", "-i", "0.5"])).remove(0)
}

fn list<'a>(frame: &'a Value, key: &str) -> &'a [Value] {
    frame[key].as_array().unwrap()
}

/// Each entry's `keys`, joined by spaces.
fn labels(entries: &[Value], keys: &[&str]) -> Vec<String> {
    let label = |entry: &Value| {
        Vec::from_iter(keys.iter().map(|key| entry[key].as_str().unwrap_or("-"))).join(" ")
    };
    entries.iter().map(label).collect()
}

//! A run of the real binary to its end, and what it printed.

use std::io::{PipeReader, Write};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

/// With no configuration, and in UTC. `words` is split at blanks.
pub fn lltop(words: &str) -> Command {
    let mut command = Command::new(assert_cmd::cargo::cargo_bin("lltop"));
    command.env("LLTOP_CONFIG", "/dev/null").env("TZ", "UTC");
    command.args(words.split_whitespace());
    command
}

/// A pipe for one run's standard input.
pub fn pipe_of(bytes: impl Into<Vec<u8>>) -> PipeReader {
    let (reader, mut writer) = std::io::pipe().expect("a pipe");
    let bytes = bytes.into();
    std::thread::spawn(move || writer.write_all(&bytes));
    reader
}

/// Of a run that must succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let run = command.assert().success();
    String::from_utf8(run.get_output().stdout.clone()).expect("UTF-8")
}

/// The message of a run that must end with `status`, having shown nothing.
#[track_caller]
pub fn refusal(command: &mut Command, status: i32) -> String {
    let run = command.assert().code(status).stdout("");
    String::from_utf8_lossy(&run.get_output().stderr).into_owned()
}

/// Each document of `--format json`.
#[track_caller]
pub fn frames(command: &mut Command) -> Vec<Value> {
    json_lines(&stdout(command.args(["--format", "json"])))
}

/// The only document of `--format json`.
#[track_caller]
pub fn json(command: &mut Command) -> Value {
    let [only] = frames(command).try_into().expect("one document");
    only
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().expect(line)).collect()
}

#[track_caller]
pub fn list<'a>(document: &'a Value, name: &str) -> &'a [Value] {
    document[name].as_array().expect(name)
}

/// Each entry's `keys`, joined by spaces; `-` for one that has no text.
pub fn labels(entries: &[Value], keys: &[&str]) -> Vec<String> {
    let label = |entry: &Value| {
        Vec::from_iter(keys.iter().map(|key| entry[key].as_str().unwrap_or("-"))).join(" ")
    };
    entries.iter().map(label).collect()
}

/// A `figure` of `delta`, summed over the rows of `frames` whose `key` is `value`.
pub fn summed(frames: &[Value], key: &str, value: &str, figure: &str) -> u64 {
    let rows = frames.iter().flat_map(|frame| list(frame, "rows"));
    rows.filter(|row| row["key"][key] == value)
        .filter_map(|row| row["delta"][figure].as_u64())
        .sum()
}

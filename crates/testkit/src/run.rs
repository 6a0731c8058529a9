//! Runs the real `lltop` binary to completion, and parses its output.

use std::io::{PipeReader, Write};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

/// A command for `lltop` with no configuration file and the UTC time zone. `words` is split at
/// spaces into arguments.
pub fn lltop(words: &str) -> Command {
    let mut command = Command::new(assert_cmd::cargo::cargo_bin("lltop"));
    command.env("LLTOP_CONFIG", "/dev/null").env("TZ", "UTC");
    command.args(words.split_whitespace());
    command
}

/// A pipe that delivers `bytes`, for use as a command's standard input.
pub fn pipe_of(bytes: impl Into<Vec<u8>>) -> PipeReader {
    let (reader, mut writer) = std::io::pipe().expect("a pipe");
    let bytes = bytes.into();
    std::thread::spawn(move || writer.write_all(&bytes));
    reader
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let run = command.assert().success();
    String::from_utf8(run.get_output().stdout.clone()).expect("UTF-8")
}

/// Runs a command that must exit with `status` and print nothing on standard output. Returns its
/// standard error.
#[track_caller]
pub fn refusal(command: &mut Command, status: i32) -> String {
    let run = command.assert().code(status).stdout("");
    String::from_utf8_lossy(&run.get_output().stderr).into_owned()
}

/// Runs a command with `--format json`, and returns every document that it prints.
#[track_caller]
pub fn frames(command: &mut Command) -> Vec<Value> {
    json_lines(&stdout(command.args(["--format", "json"])))
}

/// Runs a command with `--format json`, and returns the one document that it must print.
#[track_caller]
pub fn json(command: &mut Command) -> Value {
    let [only] = frames(command).try_into().expect("one document");
    only
}

/// Parses each line as a JSON document.
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().expect(line)).collect()
}

/// The array in the field `name` of `document`. Panics if there is none.
#[track_caller]
pub fn list<'a>(document: &'a Value, name: &str) -> &'a [Value] {
    document[name].as_array().expect(name)
}

/// For each entry, the values of `keys` joined by spaces, with `-` for a value that is not text.
pub fn labels(entries: &[Value], keys: &[&str]) -> Vec<String> {
    let label = |entry: &Value| {
        Vec::from_iter(keys.iter().map(|key| entry[key].as_str().unwrap_or("-"))).join(" ")
    };
    entries.iter().map(label).collect()
}

/// Sums `delta.METRIC` over all rows of `frames` whose `key` is `value`.
pub fn summed(frames: &[Value], key: &str, value: &str, metric: &str) -> u64 {
    let rows = frames.iter().flat_map(|frame| list(frame, "rows"));
    rows.filter(|row| row["key"][key] == value)
        .filter_map(|row| row["delta"][metric].as_u64())
        .sum()
}

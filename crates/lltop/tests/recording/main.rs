//! `record`, `replay` on recordings, and `report`.

mod faults;
mod format;
mod replay;
mod report;
mod unreadable;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const LLTOP: &str = env!("CARGO_BIN_EXE_lltop");

/// `words` are split at spaces, and each `@` is the next of `paths`.
fn command(words: &str, paths: &[&Path]) -> Command {
    let mut command = Command::new(LLTOP);
    command.env("TZ", "UTC").env("LLTOP_CONFIG", "/dev/null");
    let mut paths = paths.iter();
    for word in words.split(' ') {
        match word {
            "@" => command.arg(paths.next().expect("a path for each @")),
            _ => command.arg(word),
        };
    }
    command
}

fn run(words: &str, paths: &[&Path]) -> Output {
    command(words, paths).output().expect("lltop starts")
}

fn stdout(words: &str, paths: &[&Path]) -> String {
    let output = run(words, paths);
    assert!(output.status.success(), "{words}: {}", stderr(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn frames(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).expect("a line of JSON"))
        .collect()
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn format_1() -> PathBuf {
    lltop_testkit::fixture("recordings/load-format-1.mcap")
}

//! What scripts rely on. Removing any of it fails a test here; adding to it does not.
//!
//! `LLTOP_UPDATE=1 cargo test -p lltop --test promises` adds what is new to `golden/`, and
//! rewrites the files that are made from the code. It never takes a promise back.

mod command_line;
mod golden;
mod metrics;
mod outputs;
mod samples;
mod schema;
mod shipped;
mod stored;

use std::process::Command;

const LLTOP: &str = env!("CARGO_BIN_EXE_lltop");

/// The real binary, in `fixtures/` and with no configuration.
fn lltop(words: &str) -> Command {
    let mut command = Command::new(LLTOP);
    command
        .args(words.split_whitespace())
        .current_dir(lltop_testkit::fixture(""))
        .env("LLTOP_CONFIG", "/dev/null");
    command
}

/// What a command prints, which must be something. `doctor` has several good exit statuses.
fn stdout(command: &mut Command) -> String {
    let output = command.output().expect("a program");
    assert!(!output.stdout.is_empty(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).expect("UTF-8")
}

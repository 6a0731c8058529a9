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

use lltop_testkit::{fixture, run};

/// The real binary, in `fixtures/`.
fn lltop(words: &str) -> Command {
    let mut command = run::lltop(words);
    command.current_dir(fixture(""));
    command
}

/// What a command prints, which must be something. The doctor's demo finds faults, and says so.
#[track_caller]
fn stdout(command: &mut Command) -> String {
    let finds_faults = command.get_args().take(2).eq(["demo", "doctor"]);
    let output = command.output().expect("a program");
    let has_worked = output.status.success() || finds_faults;
    assert!(
        has_worked && !output.stdout.is_empty(),
        "{command:?}: {output:?}"
    );
    String::from_utf8(output.stdout).expect("UTF-8")
}

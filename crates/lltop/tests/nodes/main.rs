//! `lltop nodes`, run as a user runs it.

#![allow(clippy::unwrap_used)]

mod demo;
mod history;
mod machine;
mod remote;
mod screen;
mod usage;

use std::process::Command;

use lltop_testkit::run::{frames, json, labels, list, lltop, refusal, stdout};
use serde_json::Value;

fn frame(command: &mut Command) -> Value {
    json(command.args(["-c", "1", "-i", "0.5"]))
}

//! `lltop stripe`, run as a user would.

mod lab;
mod live;
mod plan;
mod saved;

use std::process::Command;

use lltop_testkit::run::{list, lltop};
use serde_json::Value;

const MIB: u64 = 1 << 20;

fn stripe(args: &str) -> Command {
    // These stand-ins fail, so a file system that this machine mounts gives a plan no defaults.
    let mut command = lltop(&format!("stripe {args}"));
    let stand_ins = lltop_testkit::fixture("layouts");
    command.env("PATH", format!("{}:/usr/bin:/bin", stand_ins.display()));
    command
}

fn bytes_by_ost(document: &Value) -> Vec<(u64, u64)> {
    let number = |value: &Value| value.as_u64().expect("a number");
    let osts = list(document, "osts").iter();
    osts.map(|ost| (number(&ost["index"]), number(&ost["bytes"])))
        .collect()
}

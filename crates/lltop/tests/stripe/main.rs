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
    lltop(&format!("stripe {args}"))
}

fn bytes_by_ost(document: &Value) -> Vec<(u64, u64)> {
    let number = |value: &Value| value.as_u64().expect("a number");
    let osts = list(document, "osts").iter();
    osts.map(|ost| (number(&ost["index"]), number(&ost["bytes"])))
        .collect()
}

//! `lltop stripe`, run as a user would.

mod lab;
mod live;
mod plan;
mod saved;

use assert_cmd::Command;
use serde_json::Value;

const MIB: u64 = 1 << 20;

fn stripe(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command.arg("stripe").args(args.split_whitespace());
    command
}

fn text(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().success().get_output().stdout).into_owned()
}

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&text(command.args(["--format", "json"]))).expect("one document")
}

fn failure(command: &mut Command, status: i32) -> String {
    let run = command.assert().code(status).stdout("");
    String::from_utf8_lossy(&run.get_output().stderr).into_owned()
}

fn bytes_by_ost(document: &Value) -> Vec<(u64, u64)> {
    let number = |value: &Value| value.as_u64().expect("a number");
    let osts = document["osts"].as_array().expect("osts").iter();
    osts.map(|ost| (number(&ost["index"]), number(&ost["bytes"])))
        .collect()
}

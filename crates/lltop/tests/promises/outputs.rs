//! JSON against its schema, and the fields and columns that were released.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::samples::Samples;
use crate::schema::Schema;
use crate::{golden, stdout};

/// A demo prints these only when the machine is too busy to keep time.
const BY_CHANCE: [&str; 1] = [".rows[].held"];

fn check(output: &str) {
    let (samples, schema) = (Samples::new(), Schema::read(output));
    let mut found = BTreeSet::new();
    for mut command in samples.commands(output) {
        for line in stdout(command.args(["--format", "json"])).lines() {
            let document: Value = serde_json::from_str(line).expect("JSON");
            let faults = schema.faults(&document);
            assert!(faults.is_empty(), "{command:?}: {faults:#?}");
            let fields = schema.fields(&document).described.into_iter();
            let steady = fields.filter(|path| !BY_CHANCE.contains(&path.as_str()));
            found.extend(steady.map(|path| format!("json {path}")));
        }
    }
    let has_csv = |command: &Command| command.get_args().all(|arg| arg != "--details");
    for mut command in samples.commands(output).into_iter().filter(has_csv) {
        let text = stdout(command.args(["--format", "csv"]));
        let heading = text.lines().next().unwrap_or_default();
        found.extend(heading.split(',').map(|column| format!("csv {column}")));
    }
    golden::hold(output, found);
}

#[test]
fn load() {
    check("load");
}

#[test]
fn doctor() {
    check("doctor");
}

#[test]
fn logs() {
    check("logs");
}

#[test]
fn nodes() {
    check("nodes");
}

#[test]
fn stripe() {
    check("stripe");
}

#[test]
fn map() {
    check("map");
}

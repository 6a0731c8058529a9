//! The JSON of `lltop doctor`. Programs rely on these names: add, and never rename or remove.

use std::io::{self, Write};

use lltop_model::check::CheckReport;
use lltop_model::observation::Observation;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::text;
use crate::json::{SCHEMA, SchemaVersion, write_line};

const STATUSES: [&str; 4] = ["ok", "warning", "critical", "unknown"];

/// The result of a run.
#[derive(Serialize, JsonSchema)]
pub(crate) struct CheckupDocument<'a> {
    schema: SchemaVersion,
    /// The result that the exit status gives.
    #[schemars(extend("enum" = STATUSES))]
    status: &'static str,
    /// What is not ok.
    findings: Vec<CheckFindingEntry<'a>>,
    /// Remarks that do not count towards the status.
    notes: Vec<CheckNoteEntry<'a>>,
    /// The worst result of each check that ran, by its name.
    #[schemars(extend("additionalProperties" = {"type": "string", "enum": STATUSES}))]
    checks: Map<String, Value>,
}

/// One thing that is not ok.
#[derive(Serialize, JsonSchema)]
struct CheckFindingEntry<'a> {
    /// The check's name, as for --check.
    check: &'static str,
    /// How bad it is.
    #[schemars(extend("enum" = ["warning", "critical", "unknown"]))]
    severity: &'static str,
    /// The nodes that showed it, as a node set.
    nodes: String,
    /// The target, parameter or other thing that it is about.
    subject: Option<&'a str>,
    /// What is seen.
    message: String,
    /// The next step.
    advice: String,
}

/// One remark.
#[derive(Serialize, JsonSchema)]
struct CheckNoteEntry<'a> {
    /// The check's name, as for --check.
    check: &'static str,
    /// The nodes that showed it, as a node set.
    nodes: String,
    /// The target, parameter or other thing that it is about.
    subject: Option<&'a str>,
    /// What is seen.
    message: String,
}

/// Writes the document that `docs/schema/doctor.json` describes.
pub fn write_json(out: &mut impl Write, checkup: &CheckReport) -> io::Result<()> {
    let statuses = checkup
        .statuses
        .iter()
        .map(|&(check, status)| (check.name().to_owned(), status.status_name().into()));
    let document = CheckupDocument {
        schema: SCHEMA,
        status: checkup.status().status_name(),
        findings: checkup.findings().map(finding).collect(),
        notes: checkup.notes().map(note).collect(),
        checks: statuses.collect(),
    };
    write_line(out, &document)
}

fn finding(check: &Observation) -> CheckFindingEntry<'_> {
    CheckFindingEntry {
        check: check.kind.name(),
        severity: check.severity.name(),
        nodes: text::nodes(check),
        subject: check.subject(),
        message: text::message(check),
        advice: text::advice(check),
    }
}

fn note(check: &Observation) -> CheckNoteEntry<'_> {
    CheckNoteEntry {
        check: check.kind.name(),
        nodes: text::nodes(check),
        subject: check.subject(),
        message: text::message(check),
    }
}

//! The JSON of `lltop doctor`. Programs rely on these names, so never rename or remove one.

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
    /// The overall result, which is also the exit status.
    #[schemars(extend("enum" = STATUSES))]
    status: &'static str,
    /// The problems found, and the checks that could not be made.
    findings: Vec<CheckFindingEntry<'a>>,
    /// Remarks that do not count towards the status.
    notes: Vec<CheckNoteEntry<'a>>,
    /// The worst result of each check that ran, by its name.
    #[schemars(extend("additionalProperties" = {"type": "string", "enum": STATUSES}))]
    checks: Map<String, Value>,
}

/// One problem, or one check that could not be made.
#[derive(Serialize, JsonSchema)]
struct CheckFindingEntry<'a> {
    /// The check's name, as for --check.
    check: &'static str,
    /// The severity; unknown means that the check could not be made.
    #[schemars(extend("enum" = ["warning", "critical", "unknown"]))]
    severity: &'static str,
    /// The nodes that showed it, as a node set.
    nodes: String,
    /// The target, parameter or other thing that it is about.
    subject: Option<&'a str>,
    /// What was observed.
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
    /// What was observed.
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

//! The forms of `lltop doctor`'s output.

pub mod emf;
pub mod nagios;
pub mod prometheus;
pub mod table;
mod text;

use std::io::{self, Write};

use lltop_model::check::Checkup;
use lltop_model::observation::Observation;
use lltop_model::table::{Column, Table, Unit, Value};
use serde_json::json;

use crate::{csv, json};

/// Writes the checkup as one line of JSON.
pub fn write_json(out: &mut impl Write, checkup: &Checkup) -> io::Result<()> {
    let finding = |check: &Observation| {
        json!({
            "check": check.kind.name(),
            "severity": check.severity.name(),
            "nodes": text::nodes(check),
            "subject": check.subject(),
            "message": text::message(check),
            "advice": text::advice(check),
        })
    };
    let note = |check: &Observation| {
        json!({
            "check": check.kind.name(),
            "nodes": text::nodes(check),
            "subject": check.subject(),
            "message": text::message(check),
        })
    };
    let statuses = checkup
        .statuses
        .iter()
        .map(|&(check, status)| (check.name().to_owned(), json!(status.status_name())));
    let document = json!({
        "schema": json::SCHEMA,
        "status": checkup.status().status_name(),
        "findings": Vec::from_iter(checkup.findings().map(finding)),
        "notes": Vec::from_iter(checkup.notes().map(note)),
        "checks": serde_json::Map::from_iter(statuses),
    });
    json::write_line(out, &document)
}

/// Writes a row for each finding.
pub fn write_csv(out: &mut impl Write, checkup: &Checkup, with_heading: bool) -> io::Result<()> {
    let columns = ["check", "severity", "nodes", "subject", "message", "advice"];
    let rows = checkup.findings().map(|check| {
        vec![
            check.kind.name().into(),
            check.severity.name().into(),
            text::nodes(check).into(),
            Value::from(check.subject()),
            text::message(check).into(),
            text::advice(check).into(),
        ]
    });
    let table = Table {
        columns: columns
            .map(|name| Column::new(name, name, Unit::Text))
            .into(),
        rows: rows.collect(),
    };
    csv::write_table(out, &table, with_heading)
}

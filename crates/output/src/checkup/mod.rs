//! The forms of `lltop doctor`'s output.

pub mod emf;
pub mod nagios;
pub mod prometheus;
pub mod table;

use std::io::{self, Write};

use lltop_model::check::{Check, Checkup, Status};
use lltop_model::table::{Column, Table, Unit, Value};
use serde_json::json;

use crate::{csv, json};

pub fn write_json(out: &mut impl Write, checkup: &Checkup) -> io::Result<()> {
    let finding = |check: &Check| {
        json!({
            "check": check.name,
            "severity": check.status.name(),
            "nodes": check.nodes,
            "subject": check.subject,
            "message": check.message,
            "advice": check.advice,
        })
    };
    let note = |check: &Check| {
        json!({
            "check": check.name,
            "nodes": check.nodes,
            "subject": check.subject,
            "message": check.message,
        })
    };
    let statuses = checkup
        .statuses
        .iter()
        .map(|&(name, status)| (name.to_owned(), json!(status.name())));
    let document = json!({
        "schema": json::SCHEMA,
        "status": checkup.status().name(),
        "findings": Vec::from_iter(checkup.findings().map(finding)),
        "notes": Vec::from_iter(checkup.notes().map(note)),
        "checks": serde_json::Map::from_iter(statuses),
    });
    json::write_line(out, &document)
}

pub fn write_csv(out: &mut impl Write, checkup: &Checkup, with_heading: bool) -> io::Result<()> {
    let columns = ["check", "severity", "nodes", "subject", "message", "advice"];
    let rows = checkup.findings().map(|check| {
        vec![
            check.name.into(),
            check.status.name().into(),
            check.nodes.as_str().into(),
            Value::from(check.subject.as_deref()),
            check.message.as_str().into(),
            check.advice.as_str().into(),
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

const SEVERITIES: [Status; 3] = [Status::Critical, Status::Warning, Status::Unknown];

/// `1 critical, 2 warning on 8 nodes`.
fn summary(checkup: &Checkup) -> String {
    let counts: Vec<String> = SEVERITIES
        .into_iter()
        .filter(|&status| checkup.count(status) > 0)
        .map(|status| format!("{} {}", checkup.count(status), status.name()))
        .collect();
    let counts = if counts.is_empty() {
        "no findings".to_owned()
    } else {
        counts.join(", ")
    };
    let plural = if checkup.node_count == 1 { "" } else { "s" };
    format!("{counts} on {} node{plural}", checkup.node_count)
}

/// `labfs-OST0001: 91% full`.
fn statement(check: &Check) -> String {
    match &check.subject {
        Some(subject) => format!("{subject}: {}", check.message),
        None => check.message.clone(),
    }
}

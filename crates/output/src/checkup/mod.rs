//! The output formats of `lltop doctor`.

pub mod emf;
pub(crate) mod json;
pub mod nagios;
pub mod prometheus;
pub mod table;
mod text;

use std::io::{self, Write};

use lltop_model::check::CheckReport;
use lltop_model::table::{Column, Table, Unit, Value};

pub use self::json::write_json;
use crate::csv;

/// Writes a row for each finding.
pub fn write_csv(
    out: &mut impl Write,
    checkup: &CheckReport,
    with_heading: bool,
) -> io::Result<()> {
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

//! The explanation as JSON and as a table for CSV.

use std::collections::BTreeMap;
use std::io::{self, Write};

use lltop_model::explanation::{Explanation, InspectedItem, Inspection, Lead};
use lltop_model::observation::Observation;
use lltop_model::table::{Column, Table, Unit, Value};
use schemars::JsonSchema;
use serde::Serialize;

use super::page::{headline, notices};
use crate::finding::{self, FindingEntry};
use crate::json::{SCHEMA, SchemaVersion, time, write_line};
use crate::trace::data::{FileEntry, ProcessEntry};
use crate::trace::{files, lead};
use crate::wording::Wording;

/// Why a file system is slow, or that it is not.
#[derive(Serialize, JsonSchema)]
pub(crate) struct WhyDocument<'a> {
    schema: SchemaVersion,
    /// With --all, the name of the file system. Each has a line of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    fs: Option<&'a str>,
    /// `ok`, `warning`, `critical` or `unknown`. It is `ok` only if slow requests would have been seen.
    status: &'static str,
    /// The start of the period that was looked at.
    #[schemars(extend("format" = "date-time"))]
    from: Option<String>,
    /// Its end.
    #[schemars(extend("format" = "date-time"))]
    to: Option<String>,
    /// Whether every host and target was seen.
    complete: bool,
    /// What harms users, most important first.
    findings: Vec<FindingEntry<'a>>,
    /// Heavy or wasteful load that harms nobody, or whose harm cannot be measured.
    remarks: Vec<FindingEntry<'a>>,
    /// The kinds that lacked data.
    unchecked: Vec<&'static str>,
    /// The system metrics of the hosts that the findings point to.
    inspections: Vec<InspectionEntry<'a>>,
    /// The files and processes behind the first finding that load causes. Only a live run has them.
    #[schemars(skip_serializing_if = "added_later")]
    leads: Vec<LeadEntry<'a>>,
    /// What could not be seen and why, as text.
    notices: Vec<String>,
}

/// The files and processes behind one finding.
#[derive(Serialize, JsonSchema)]
struct LeadEntry<'a> {
    /// The position of the finding in `findings`.
    finding: usize,
    /// Up to five candidates, as in `lltop files`.
    files: Vec<FileEntry<'a>>,
    /// Up to five processes that were seen at work in Lustre, as in `lltop ps`.
    processes: Vec<ProcessEntry<'a>>,
    /// What could not be seen of them and why, as text.
    notices: Vec<String>,
}

fn lead_entry(Lead { finding, report }: &Lead) -> LeadEntry<'_> {
    const LISTED: usize = 5;
    let (candidates, processes) = lead::supported(report);
    LeadEntry {
        finding: *finding,
        files: candidates.take(LISTED).map(FileEntry::of).collect(),
        processes: processes
            .take(LISTED)
            .map(|it| ProcessEntry::of(it, &report.names))
            .collect(),
        notices: files::notices(report),
    }
}

/// A closer look at one host.
#[derive(Serialize, JsonSchema)]
struct InspectionEntry<'a> {
    /// The position in `findings` of the finding that points to it.
    finding: usize,
    /// The host.
    host: &'a str,
    /// Why it could not be read.
    error: Option<&'a str>,
    /// By device or interface, the metrics of `lltop nodes`. Those of the whole host are under "".
    items: BTreeMap<&'a str, BTreeMap<&'static str, f64>>,
}

/// Writes one line of JSON. `fs` names the file system, if it is one of several.
pub fn write_json(
    out: &mut impl Write,
    explanation: &Explanation,
    fs: Option<&str>,
) -> io::Result<()> {
    let wording = Wording::new(&explanation.names);
    let document = WhyDocument {
        schema: SCHEMA,
        fs,
        status: explanation.status().status_name(),
        from: explanation.period.from.map(time),
        to: explanation.period.to.map(time),
        complete: explanation.is_complete,
        findings: finding::entries(&explanation.findings, wording),
        remarks: finding::entries(&explanation.remarks, wording),
        unchecked: explanation.unchecked.iter().map(|it| it.name()).collect(),
        inspections: explanation.inspections.iter().map(inspection).collect(),
        leads: explanation.lead.iter().map(lead_entry).collect(),
        notices: notices(explanation, wording),
    };
    write_line(out, &document)
}

fn inspection(inspection: &Inspection) -> InspectionEntry<'_> {
    let values = |item: &InspectedItem| {
        let values = item.values.iter();
        values
            .map(|(column, value)| (column.metric().name, *value))
            .collect()
    };
    let items = inspection.items.iter().flatten();
    InspectionEntry {
        finding: inspection.finding,
        host: &inspection.host,
        error: inspection.items.as_ref().err().map(String::as_str),
        items: items.map(|item| (&*item.name, values(item))).collect(),
    }
}

/// One row with the status, then one for each finding, remark and unchecked kind.
pub fn table(explanation: &Explanation) -> Table {
    let wording = Wording::new(&explanation.names);
    let names = [
        "type", "kind", "severity", "since", "where", "culprits", "message", "advice",
    ];
    let row = |cells: [&str; 8]| Vec::from(cells.map(Value::from));
    let observed = |of_type: &str, it: &Observation| {
        let culprits = it.culprits.iter().filter_map(|it| it.entities().next());
        let culprits = Vec::from_iter(culprits.map(|it| it.id().to_owned()));
        row([
            of_type,
            it.kind.name(),
            it.severity.name(),
            &it.since().map(time).unwrap_or_default(),
            &it.place_ids().join(" "),
            &culprits.join(" "),
            &wording.message(it),
            &wording.advice(it),
        ])
    };
    let status = explanation.status().status_name();
    let mut rows = vec![row([
        "status",
        "",
        status,
        "",
        "",
        "",
        &headline(explanation),
        "",
    ])];
    rows.extend(
        explanation
            .findings
            .iter()
            .map(|it| observed("finding", it)),
    );
    rows.extend(explanation.remarks.iter().map(|it| observed("remark", it)));
    let unchecked = explanation.unchecked.iter();
    rows.extend(unchecked.map(|it| row(["unchecked", it.name(), "unknown", "", "", "", "", ""])));
    Table {
        columns: (names.map(|name| Column::new(name, name.to_uppercase(), Unit::Text))).into(),
        rows,
    }
}

/// The [`table`]s of several file systems, with their names in a last column.
pub fn table_of_all(explanations: &[(String, Explanation)]) -> Table {
    let mut all = Table::default();
    for (name, explanation) in explanations {
        let Table { columns, rows } = table(explanation);
        all.columns = columns;
        let named = |row: Vec<Value>| [row, vec![name.as_str().into()]].concat();
        all.rows.extend(rows.into_iter().map(named));
    }
    all.columns.push(Column::new("fs", "FS", Unit::Text));
    all
}

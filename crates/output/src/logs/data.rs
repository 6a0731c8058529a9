//! The summary for programs: JSON and CSV.

use std::io::{self, Write};

use jiff::Timestamp;
use lltop_analyze::logs::{Chart, Clock, Count, Summary};
use lltop_model::names::Names;
use lltop_model::table::{Column, Table, Unit};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::coverage::LogsRead;
use crate::csv;
use crate::json::{SCHEMA, write_line};
use crate::wording::{Wording, log_note};

/// All rows as cells would take several times the memory of the tally.
const ROWS_AT_A_TIME: usize = 1024;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    lines: u64,
    complete: bool,
    events: Vec<Event<'a>>,
    verdicts: Vec<Value>,
    jobs: Vec<Job<'a>>,
    timeline: Option<Value>,
    failures: Vec<Value>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Event<'a> {
    kind: &'static str,
    node: Option<&'a str>,
    target: Option<&'a str>,
    nid: Option<&'a str>,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct Job<'a> {
    jobid: &'a str,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct Figures {
    count: u64,
    skipped: u64,
    first: Option<String>,
    last: Option<String>,
}

impl From<Count> for Figures {
    fn from(count: Count) -> Self {
        let (first, last) = count.span.unzip();
        Self {
            count: count.lines,
            skipped: count.skipped,
            first: date(first),
            last: date(last),
        }
    }
}

fn date(second: Option<i64>) -> Option<String> {
    Some(Timestamp::from_second(second?).ok()?.to_string())
}

fn events<'a>(summary: &'a Summary<'_>) -> impl Iterator<Item = Event<'a>> {
    let rows = summary.by(|row| Some((row.kind, row.node, row.target, row.nid)));
    rows.into_iter()
        .map(|((kind, node, target, nid), count)| Event {
            kind: kind.name(),
            node,
            target,
            nid,
            figures: count.into(),
        })
}

fn timeline(chart: &Chart) -> Value {
    let is_dated = chart.clock == Clock::Wall;
    let counts = chart
        .counts
        .iter()
        .map(|(kind, row)| (kind.name().to_owned(), json!(row)));
    json!({
        "start": date(is_dated.then_some(chart.start_s)),
        "start_uptime_s": (!is_dated).then_some(chart.start_s),
        "step_s": chart.step_s,
        "counts": Map::from_iter(counts),
    })
}

/// Writes the summary as one line of JSON.
pub fn write_json(
    out: &mut impl Write,
    coverage: &LogsRead<'_>,
    summary: &Summary<'_>,
) -> io::Result<()> {
    let names = Names::default();
    let wording = Wording::new(&names);
    let verdicts = summary.verdicts.iter().map(|verdict| {
        json!({
            "kind": verdict.kind.name(),
            "subject": verdict.subject(),
            "message": wording.message(verdict),
            "advice": wording.advice(verdict),
            "first": verdict.period.from.map(|time| time.to_string()),
            "last": verdict.period.to.map(|time| time.to_string()),
        })
    });
    let jobs = summary.jobs.iter().map(|&(jobid, count)| Job {
        jobid,
        figures: count.into(),
    });
    let failures = coverage
        .failures
        .iter()
        .map(|(log, error)| json!({"log": log, "error": error}));
    let document = Document {
        schema: SCHEMA,
        lines: coverage.lines,
        complete: summary.is_complete,
        events: events(summary).collect(),
        verdicts: verdicts.collect(),
        jobs: jobs.collect(),
        timeline: summary.chart.as_ref().map(timeline),
        failures: failures.collect(),
        notes: summary.notes.iter().map(log_note).collect(),
    };
    write_line(out, &document)
}

/// Writes a row for each kind, node, target and NID.
pub fn write_csv(
    out: &mut impl Write,
    summary: &Summary<'_>,
    with_heading: bool,
) -> io::Result<()> {
    let names = [
        "kind", "node", "target", "nid", "count", "skipped", "first", "last",
    ];
    let mut rows = events(summary).map(
        |Event {
             kind,
             node,
             target,
             nid,
             figures,
         }| {
            vec![
                kind.into(),
                node.into(),
                target.into(),
                nid.into(),
                figures.count.into(),
                figures.skipped.into(),
                figures.first.into(),
                figures.last.into(),
            ]
        },
    );
    let mut table = Table {
        columns: names.map(|name| Column::new(name, name, Unit::Text)).into(),
        rows: Vec::new(),
    };
    csv::write_table(out, &table, with_heading)?;
    loop {
        table.rows = rows.by_ref().take(ROWS_AT_A_TIME).collect();
        if table.rows.is_empty() {
            return Ok(());
        }
        csv::write_table(out, &table, false)?;
    }
}

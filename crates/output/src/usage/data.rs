//! `lltop usage` as JSON and as CSV.

use std::collections::BTreeMap;
use std::io::{self, Write};

use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::target::Kind;
use lltop_model::usage::{Grouping, Report, Row};
use schemars::JsonSchema;
use serde::Serialize;

use super::page::notices;
use crate::json::{self, SCHEMA, SchemaVersion};

/// Space and inodes by owner.
#[derive(Serialize, JsonSchema)]
pub(crate) struct UsageDocument<'a> {
    schema: SchemaVersion,
    /// When the last reading was taken.
    time: Option<String>,
    /// The seconds since the first reading.
    span_s: Option<f64>,
    /// The keys of the rows: `user`, `group` or `project`, `target`, or one of the three and `target`.
    by: Vec<&'static str>,
    /// False if the values may be too low. `notices` says why.
    complete: bool,
    /// The space of all rows, including hidden ones.
    total_bytes: u64,
    /// How many rows `--limit` hides.
    hidden_rows: usize,
    /// In the order of `--sort`.
    rows: Vec<RowEntry<'a>>,
    /// What is missing, and why.
    notices: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct RowEntry<'a> {
    /// The numeric id and the target, as far as `by` has them.
    key: KeyEntry,
    /// The name of the id, where one is known.
    names: KeyEntry,
    /// The file system. An id has one row for each.
    fs: &'a str,
    /// The allocated space, on OSTs and MDTs.
    bytes: u64,
    /// The inodes on MDTs: files, directories and links. Null if the row has no MDT.
    files: Option<u64>,
    /// The inodes on OSTs, one for each stripe. Null if the row has no OST.
    objects: Option<u64>,
    /// The change in `bytes` between the two readings.
    growth_bytes: Option<i64>,
    /// True if the first reading had left the id out, so that it may have grown by more.
    growth_is_lower_bound: bool,
    /// That change for each second. It is negative if space was freed.
    bytes_per_s: Option<f64>,
    /// The change in `files` for each second.
    files_per_s: Option<f64>,
    /// The quota on `bytes`. Null if it was not read, or if the row is only a part of what it limits.
    bytes_limit: Option<LimitEntry>,
    /// The quota on `files`, likewise.
    files_limit: Option<LimitEntry>,
}

#[derive(Default, Serialize, JsonSchema)]
struct KeyEntry {
    /// The user.
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    /// The group.
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    /// The project.
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    /// The OST or MDT.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct LimitEntry {
    /// The soft limit. Null if there is none.
    soft: Option<u64>,
    /// The hard limit. Null if there is none.
    hard: Option<u64>,
    /// When the grace period of the soft limit ends, if it has begun.
    grace_end: Option<String>,
}

fn keys(report: &Report) -> Vec<&'static str> {
    let owner = (report.grouping != Grouping::Target).then(|| report.owner.name());
    owner
        .into_iter()
        .chain((report.grouping != Grouping::Owner).then_some("target"))
        .collect()
}

fn entry<'a>(report: &Report, row: &'a Row) -> RowEntry<'a> {
    let key = |owner: Option<String>, target| {
        let mut owners = BTreeMap::from_iter(owner.map(|it| (report.owner.name(), it)));
        let [user, group, project] = ["user", "group", "project"].map(|it| owners.remove(it));
        KeyEntry {
            user,
            group,
            project,
            target,
        }
    };
    let limit = |kind, unit: u64| {
        report.limit(row, kind).map(|limit| LimitEntry {
            soft: limit.soft.map(|it| it.saturating_mul(unit)),
            hard: limit.hard.map(|it| it.saturating_mul(unit)),
            grace_end: limit.grace_end.map(json::time),
        })
    };
    RowEntry {
        key: key(
            row.id.map(|id| id.to_string()),
            row.target.as_ref().map(ToString::to_string),
        ),
        names: key(row.id.and_then(|id| report.names.get(&id).cloned()), None),
        fs: &row.fs,
        bytes: row.bytes,
        files: row.files,
        objects: row.objects,
        growth_bytes: row.growth.map(|it| it.bytes),
        growth_is_lower_bound: row.growth.is_some_and(|it| it.is_lower_bound),
        bytes_per_s: row.growth.and_then(|it| it.bytes_per_s()),
        files_per_s: row.growth.and_then(|it| it.files_per_s()),
        bytes_limit: limit(Kind::Ost, 1024),
        files_limit: limit(Kind::Mdt, 1),
    }
}

/// Writes the report as one line of JSON.
pub fn write_json(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let document = UsageDocument {
        schema: SCHEMA,
        time: report.time.map(json::time),
        span_s: report.span_s,
        by: keys(report),
        complete: report.is_complete(),
        total_bytes: report.total_bytes,
        hidden_rows: report.hidden_rows,
        rows: report.rows.iter().map(|row| entry(report, row)).collect(),
        notices: notices(&report.gaps, report.owner),
    };
    json::write_line(out, &document)
}

/// The rows for CSV.
pub fn table(report: &Report) -> Table {
    let texts = keys(report).into_iter().chain(["name", "fs"]);
    #[rustfmt::skip]
    let numbers = [
        "bytes", "files", "objects", "growth_bytes", "bytes_per_s", "files_per_s",
        "soft_bytes", "hard_bytes", "soft_files", "hard_files", "growth_is_lower_bound",
    ];
    let columns =
        (texts.map(|name| (name, Unit::Text))).chain(numbers.map(|name| (name, Unit::Number)));
    let values = |row: &Row| {
        let it = entry(report, row);
        let mut values = Vec::from_iter(row.id.map(|id| Value::from(id.to_string())));
        values.extend(it.key.target.map(Value::from));
        values.extend([
            row.id.and_then(|id| report.names.get(&id).cloned()).into(),
            it.fs.into(),
            it.bytes.into(),
            it.files.into(),
            it.objects.into(),
            it.growth_bytes.map(|bytes| bytes as f64).into(),
            it.bytes_per_s.into(),
            it.files_per_s.into(),
        ]);
        for limit in [it.bytes_limit, it.files_limit] {
            let (soft, hard) = limit.map_or((None, None), |it| (it.soft, it.hard));
            values.extend([soft.into(), hard.into()]);
        }
        values.push(u64::from(it.growth_is_lower_bound).into());
        values
    };
    Table {
        columns: columns
            .map(|(name, unit)| Column::new(name, name, unit))
            .collect(),
        rows: report.rows.iter().map(values).collect(),
    }
}

//! A report for programs: JSON and CSV.

use lltop_analyze::stripe::LayoutReport;
use lltop_lustre::layout::{Component, EOF, Place};
use lltop_model::table::{self, Column, Table, Unit};
use serde_json::{Value, json};

use crate::wording::LayoutText;

pub fn json(report: &LayoutReport) -> Value {
    let (subject, spread, ceiling) = (&report.subject, report.spread.as_ref(), report.ceiling);
    let osts =
        (report.osts().into_iter()).map(|(ost, bytes)| json!({"index": ost, "bytes": bytes}));
    let advice = report.findings.iter().map(|finding| {
        let LayoutText { message, command } = LayoutText::of(finding);
        json!({"kind": finding.kind.name(), "message": message, "command": command})
    });
    let directory = (subject.directory.as_ref())
        .map(|dir| json!({"stripe_count": dir.stripe_count, "hash": dir.hash, "mdts": dir.mdts}));
    let mut document = json!({
        "schema": 1,
        "kind": report.kind(),
        "path": subject.layout.path,
        "complete": subject.gaps.is_empty(),
        "assumed": subject.assumed,
        "size": subject.size,
        "osts": Value::from_iter(osts),
        "osts_used": spread.map(|spread| spread.bytes_by_ost.len()),
        "stripes": spread.map(|spread| spread.stripes),
        "mdt_bytes": spread.map(|spread| spread.mdt_bytes),
        "unplaced_bytes": spread.map(|spread| spread.unplaced_bytes),
        "read_bytes_per_s": ceiling.map(|ceiling| ceiling.bytes_per_s),
        "read_s": ceiling.map(|ceiling| ceiling.read_s),
        "busiest_ost_read_s": ceiling.map(|ceiling| ceiling.busiest_ost_s),
        "components": Value::from_iter(subject.layout.components.iter().map(component)),
        "fid": subject.layout.fid,
        "hsm": subject.hsm,
        "cache": subject.cache,
        "directory": directory,
        "advice": Value::from_iter(advice),
        "notes": Value::from_iter(subject.gaps.iter().chain(&subject.notes).cloned()),
    });
    if report.question.offset.is_some() {
        document["at"] = objects(report)
            .next()
            .map(|(_, ost, offset)| json!({"ost": ost, "object_offset": offset}))
            .into();
        document["copies"] = objects(report)
            .map(|(mirror, ost, offset)| json!({"mirror": mirror, "ost": ost, "object_offset": offset}))
            .collect();
    }
    document
}

fn component(component: &Component) -> Value {
    let striped = component.is_striped();
    json!({
        "id": component.id,
        "mirror": component.mirror,
        "flags": component.flags,
        "start": component.start,
        "end": (component.end != EOF).then_some(component.end),
        "pattern": component.pattern.name(),
        "stripe_count": striped.then_some(component.stripe_count),
        "stripe_size": striped.then_some(component.stripe_size),
        "extension_size": component.extension_size,
        "pool": component.pool,
        "osts": component.osts,
    })
}

/// The mirror, OST and object offset of each copy of the byte that was asked for.
fn objects(report: &LayoutReport) -> impl Iterator<Item = (u32, u32, u64)> {
    report
        .locations
        .iter()
        .filter_map(|location| match location.place {
            Place::Object { ost, offset } => Some((location.mirror, ost, offset)),
            _ => None,
        })
}

/// A row for each OST; with an offset, one for each copy of that byte.
pub fn csv(report: &LayoutReport) -> Table {
    use table::Value::{Text, Unknown, Whole};
    let path = || report.subject.layout.path.clone().map_or(Unknown, Text);
    let (names, rows): (&[&str], _) = match report.question.offset {
        None => (
            &["ost", "bytes", "path"],
            (report.osts().into_iter())
                .map(|(ost, bytes)| vec![Whole(ost.into()), bytes.map_or(Unknown, Whole), path()])
                .collect(),
        ),
        Some(_) => (
            &["ost", "object_offset", "mirror", "path"],
            objects(report)
                .map(|(mirror, ost, at)| {
                    vec![Whole(ost.into()), Whole(at), Whole(mirror.into()), path()]
                })
                .collect(),
        ),
    };
    let columns = names
        .iter()
        .map(|&name| Column::new(name, name, Unit::Text))
        .collect();
    Table { columns, rows }
}

//! A layout report as JSON and CSV.

use lltop_analyze::stripe::LayoutReport;
use lltop_lustre::layout::{Component, EOF, Place};
use lltop_model::table::{self, Column, Table, Unit};
use serde::Serialize;

use super::document::{
    AdviceEntry, ComponentEntry, DirectoryEntry, MirrorCopy, ObjectOffset, OffsetLocation,
    OstShare, StripeDocument,
};
use crate::json::SCHEMA;
use crate::wording::LayoutText;

/// The document that `docs/schema/stripe.json` describes.
pub fn json(report: &LayoutReport) -> impl Serialize {
    let (subject, spread, ceiling) = (&report.subject, report.spread.as_ref(), report.ceiling);
    let osts = report.osts().into_iter();
    let advice = report.findings.iter().map(|finding| {
        let LayoutText { message, command } = LayoutText::of(finding);
        AdviceEntry {
            kind: finding.kind.name(),
            message,
            command,
        }
    });
    StripeDocument {
        schema: SCHEMA,
        kind: report.kind().into(),
        path: subject.layout.path.as_deref(),
        complete: subject.gaps.is_empty(),
        assumed: subject.assumed.iter().copied().collect(),
        size: subject.size,
        osts: osts
            .map(|(index, bytes)| OstShare { index, bytes })
            .collect(),
        osts_used: spread.map(|spread| spread.bytes_by_ost.len()),
        stripes: spread.map(|spread| spread.stripes),
        mdt_bytes: spread.map(|spread| spread.mdt_bytes),
        unplaced_bytes: spread.map(|spread| spread.unplaced_bytes),
        read_bytes_per_s: ceiling.map(|ceiling| ceiling.bytes_per_s),
        read_s: ceiling.map(|ceiling| ceiling.read_s),
        busiest_ost_read_s: ceiling.map(|ceiling| ceiling.busiest_ost_s),
        components: subject.layout.components.iter().map(component).collect(),
        fid: subject.layout.fid.as_deref(),
        hsm: subject.hsm.as_deref(),
        cache: subject.cache.as_deref(),
        directory: subject.directory.as_ref().map(|directory| DirectoryEntry {
            stripe_count: directory.stripe_count,
            hash: directory.hash.as_deref(),
            mdts: &directory.mdts,
        }),
        advice: advice.collect(),
        notes: subject.gaps.iter().chain(&subject.notes).collect(),
        offset: report.question.offset.map(|_| offset_location(report)),
    }
}

fn offset_location(report: &LayoutReport) -> OffsetLocation {
    let copies = || {
        objects(report).map(|(mirror, ost, object_offset)| MirrorCopy {
            mirror,
            position: ObjectOffset { ost, object_offset },
        })
    };
    OffsetLocation {
        at: copies().next().map(|copy| copy.position),
        copies: copies().collect(),
    }
}

fn component(component: &Component) -> ComponentEntry<'_> {
    let striped = component.is_striped();
    ComponentEntry {
        id: component.id,
        mirror: component.mirror,
        flags: &component.flags,
        start: component.start,
        end: (component.end != EOF).then_some(component.end),
        pattern: component.pattern.name(),
        stripe_count: striped.then_some(component.stripe_count),
        stripe_size: striped.then_some(component.stripe_size),
        extension_size: component.extension_size,
        pool: component.pool.as_deref(),
        osts: &component.osts,
    }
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

//! What only clients know: beside a row's figures, and mount by mount for `--details`.

use std::io::{self, Write};

use lltop_model::frame::Frame;
use lltop_model::load::{Amount, Load, Weight};
use lltop_model::mount::{self, ClientLoad, Connection, Histogram, ShownMount, details};
use lltop_model::query::{self, Field, Query, Row, View};
use lltop_model::table::Value as Figure;
use lltop_model::text::printable;
use serde_json::{Value, json};

use crate::text::HEADING;

/// Programs rely on these names. `load` tells whether there are rates.
pub(super) fn figures(own: &ClientLoad, load: &Load) -> [(String, Value); 5] {
    let per_s = |amount: Amount| load.per_s(amount);
    let application = own.application().map(|it| {
        json!({
            "read_bytes_per_s": per_s(it.read_bytes),
            "write_bytes_per_s": per_s(it.write_bytes),
            "cache_share": it.cache_share(),
            "read_ahead_hit_share": it.read_ahead_hit_share(),
            "delta": {
                "read_bytes": it.read_bytes.delta,
                "write_bytes": it.write_bytes.delta,
                "cached_bytes": it.cached_bytes.map(|bytes| bytes.delta),
                "read_ahead_hits": it.read_ahead.map(|[hits, _]| hits.delta),
                "read_ahead_misses": it.read_ahead.map(|[_, misses]| misses.delta),
            },
        })
    });
    let fields: [(&str, Value); 5] = [
        ("app", application.into()),
        ("round_trip_us", own.round_trip_us().into()),
        ("rpcs_in_flight", own.in_flight.map(|[now, _]| now).into()),
        (
            "max_rpcs_in_flight",
            own.in_flight.map(|[_, most]| most).into(),
        ),
        ("dirty_bytes", own.dirty_bytes().into()),
    ];
    fields.map(|(name, value)| (name.to_owned(), value))
}

/// For the table by client, whose five columns are fixed.
pub(super) fn remark(frame: &Frame, view: &View, row: &Row) -> String {
    if !view.is_from_clients {
        return String::new();
    }
    let said = [
        ("app write", Field::ApplicationWrite),
        ("app read", Field::ApplicationRead),
        ("cache", Field::CacheShare),
        ("rtt", Field::RoundTrip),
        ("in flight", Field::InFlight),
        ("dirty", Field::Dirty),
    ];
    let said = said.into_iter().filter_map(|(words, field)| {
        let value = field.value(frame, view, row);
        let is_news = value.number().map_or_else(
            || matches!(&value, Figure::Text(text) if !text.starts_with(['-', '0'])),
            |number| number > 0.0 || field == Field::CacheShare,
        );
        is_news.then(|| format!("{words} {}", value.show(field.column(view).unit)))
    });
    Vec::from_iter(said).join(", ")
}

pub fn write_details(out: &mut impl Write, frame: &Frame, query: &Query) -> io::Result<()> {
    for shown in query::mounts(frame, query) {
        let details = details::of(&shown.mount, shown.fresh);
        writeln!(out, "\n{HEADING}{}{HEADING:#}", printable(&details.heading))?;
        for line in &details.lines {
            writeln!(out, "{}", printable(line))?;
        }
    }
    Ok(())
}

pub(super) fn details(frame: &Frame, query: &Query) -> Value {
    query::mounts(frame, query).into_iter().map(mount).collect()
}

fn mount(shown: &ShownMount) -> Value {
    let mount = &shown.mount;
    let counted = mount.application.filter(|_| shown.fresh);
    let pcc = (!mount.caches.is_empty()).then(|| {
        json!({
            "paths": mount.caches,
            "delta": {
                "attaches": counted.map(|it| it.pcc_attaches),
                "opened_bytes": counted.and_then(|it| it.pcc_opened_bytes),
            },
        })
    });
    json!({
        "client": mount.node,
        "mount": mount.name(),
        "instance": mount.instance,
        "pod": mount::pod(mount.name()),
        "held": !shown.fresh,
        "pcc": pcc,
        "targets": Value::from_iter(mount.connections.iter().map(connection)),
        "histograms": Value::from_iter(mount.histograms.iter().map(histogram)),
    })
}

fn connection(connection: &Connection) -> Value {
    let (mut wire, mut own) = (Load::default(), ClientLoad::default());
    wire.add_cell(
        &connection.cell,
        Weight::over(connection.span_s, true),
        |_| true,
    );
    own.add_connection(connection, true);
    let mut fields = json!({
        "target": connection.target.name(),
        "read_bytes_per_s": wire.per_s(wire.read_bytes),
        "write_bytes_per_s": wire.per_s(wire.write_bytes),
    });
    for (name, value) in figures(&own, &wire).into_iter().skip(1) {
        fields[name] = value;
    }
    fields
}

fn histogram(histogram: &Histogram) -> Value {
    let bucket = |(bucket, [reads, writes]): (&u64, &[u64; 2])| json!({"bucket": bucket, "reads": reads, "writes": writes});
    json!({
        "name": histogram.title,
        "pid": histogram.pid,
        "buckets": Value::from_iter(histogram.buckets.iter().map(bucket)),
    })
}

//! The values that only clients have: for each row, and for each mount with `--details`.

use std::io::{self, Write};

use lltop_model::frame::Frame;
use lltop_model::load::{Amount, Load, Weight};
use lltop_model::mount::{self, ClientLoad, Connection, FrameMount, Histogram, details};
use lltop_model::query::{self, Field, Query, Row, View};
use lltop_model::table::Value;
use lltop_model::text::printable;

use super::mount_document::{
    ApplicationDelta, ApplicationValues, BucketEntry, CacheDelta, CacheEntry, ClientValues,
    ConnectionEntry, HistogramEntry, MountEntry,
};
use crate::text::HEADING;

/// The client-only values of a row. `load` determines whether rates are known.
pub(super) fn client_values(own: &ClientLoad, load: &Load) -> ClientValues {
    let per_s = |amount: Amount| load.per_s(amount);
    let application = own.application().map(|it| ApplicationValues {
        read_bytes_per_s: per_s(it.read_bytes),
        write_bytes_per_s: per_s(it.write_bytes),
        cache_share: it.cache_share(),
        read_ahead_hit_share: it.read_ahead_hit_share(),
        delta: ApplicationDelta {
            read_bytes: it.read_bytes.delta,
            write_bytes: it.write_bytes.delta,
            cached_bytes: it.cached_bytes.map(|bytes| bytes.delta),
            read_ahead_hits: it.read_ahead.map(|[hits, _]| hits.delta),
            read_ahead_misses: it.read_ahead.map(|[_, misses]| misses.delta),
        },
    });
    ClientValues {
        app: application,
        round_trip_us: own.round_trip_us(),
        rpcs_in_flight: own.in_flight.map(|[now, _]| now),
        max_rpcs_in_flight: own.in_flight.map(|[_, most]| most),
        dirty_bytes: own.dirty_bytes(),
    }
}

/// The client-only values as a note, because the table by client has five fixed columns.
pub(super) fn remark(frame: &Frame, view: &View, row: &Row) -> String {
    let parts = [
        ("app write", Field::ApplicationWrite),
        ("app read", Field::ApplicationRead),
        ("cache", Field::CacheShare),
        ("rtt", Field::RoundTrip),
        ("in flight", Field::InFlight),
        ("dirty", Field::Dirty),
    ];
    let parts = parts
        .into_iter()
        .filter(|(_, field)| field.is_known_on(view.measured_on));
    let parts = parts.filter_map(|(label, field)| {
        let value = field.value(frame, view, row);
        let is_shown = value.number().map_or_else(
            || matches!(&value, Value::Text(text) if !text.starts_with(['-', '0'])),
            |number| number > 0.0 || field == Field::CacheShare,
        );
        is_shown.then(|| format!("{label} {}", value.show(field.column(view).unit)))
    });
    Vec::from_iter(parts).join(", ")
}

/// Writes the text of `--details`: a section for each mount that `query` selects.
pub fn write_details(out: &mut impl Write, frame: &Frame, query: &Query) -> io::Result<()> {
    for entry in query::mounts(frame, query) {
        let details = details::of(&entry.mount, entry.fresh);
        writeln!(out, "\n{HEADING}{}{HEADING:#}", printable(&details.heading))?;
        for line in &details.lines {
            writeln!(out, "{}", printable(line))?;
        }
    }
    Ok(())
}

pub(super) fn details<'a>(frame: &'a Frame, query: &'a Query) -> Vec<MountEntry<'a>> {
    query::mounts(frame, query).into_iter().map(mount).collect()
}

fn mount(entry: &FrameMount) -> MountEntry<'_> {
    let mount = &entry.mount;
    let counted = mount.application.filter(|_| entry.fresh);
    let pcc = (!mount.caches.is_empty()).then(|| CacheEntry {
        paths: &mount.caches,
        delta: CacheDelta {
            attaches: counted.map(|it| it.pcc_attaches),
            opened_bytes: counted.and_then(|it| it.pcc_opened_bytes),
        },
    });
    MountEntry {
        client: &mount.node,
        mount: mount.name(),
        instance: &mount.instance,
        pod: mount::pod(mount.name()),
        held: !entry.fresh,
        pcc,
        targets: mount.connections.iter().map(connection).collect(),
        histograms: mount.histograms.iter().map(histogram).collect(),
    }
}

fn connection(connection: &Connection) -> ConnectionEntry<'_> {
    let (mut wire, mut own) = (Load::default(), ClientLoad::default());
    wire.add_cell(
        &connection.cell,
        Weight::over(connection.span_s, true),
        |_| true,
    );
    own.add_connection(connection, true);
    let values = client_values(&own, &wire);
    ConnectionEntry {
        target: connection.target.name(),
        read_bytes_per_s: wire.per_s(wire.read_bytes),
        write_bytes_per_s: wire.per_s(wire.write_bytes),
        round_trip_us: values.round_trip_us,
        rpcs_in_flight: values.rpcs_in_flight,
        max_rpcs_in_flight: values.max_rpcs_in_flight,
        dirty_bytes: values.dirty_bytes,
    }
}

fn histogram(histogram: &Histogram) -> HistogramEntry<'_> {
    let bucket = |(&bucket, &[reads, writes]): (&u64, &[u64; 2])| BucketEntry {
        bucket,
        reads,
        writes,
    };
    HistogramEntry {
        name: &histogram.title,
        pid: histogram.pid,
        buckets: histogram.buckets.iter().map(bucket).collect(),
    }
}

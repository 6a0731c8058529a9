//! A frame as CSV rows. Each carries the frame's time and whether the frame is complete.

use std::io::{self, Write};

use lltop_model::frame::Frame;
use lltop_model::query::{Field, Row, View};
use lltop_model::series::ColumnGroup;
use lltop_model::table::{Column, Table, Unit, Value};

use crate::json::time;

/// Rows are converted in batches, because each takes about a kilobyte and there may be hundreds of
/// thousands.
const ROWS_AT_A_TIME: usize = 1000;

/// Writes one CSV row for each row of `view`, after the column names if `with_heading` is set.
pub fn write(
    out: &mut impl Write,
    frame: &Frame,
    view: &View,
    with_heading: bool,
) -> io::Result<()> {
    let mut parts = view.rows.chunks(ROWS_AT_A_TIME);
    write_rows(out, frame, view, parts.next().unwrap_or(&[]), with_heading)?;
    parts.try_for_each(|rows| write_rows(out, frame, view, rows, false))
}

fn write_rows(
    out: &mut impl Write,
    frame: &Frame,
    view: &View,
    rows: &[Row],
    with_heading: bool,
) -> io::Result<()> {
    // Programs may read columns by position, so the columns of later releases come last.
    let is_later = |field: &Field| {
        matches!(field, Field::Series(_) | Field::Inodes)
            && !Field::of_group(ColumnGroup::Queue).any(|it| it == *field)
    };
    let (mut later, fields): (Vec<_>, Vec<_>) = view.fields().into_iter().partition(is_later);
    later.sort_by_key(|field| *field == Field::Inodes);
    let values = |row| Vec::from_iter(fields.iter().map(|field| field.value(frame, view, row)));
    let mut table = Table {
        columns: fields.iter().map(|field| field.column(view)).collect(),
        rows: rows.iter().map(values).collect(),
    };
    for (values, row) in table.rows.iter_mut().zip(rows) {
        let load = &row.load;
        let own = row.client_load.as_deref().copied().unwrap_or_default();
        let application = own.application();
        for (value, field) in values.iter_mut().zip(&fields) {
            // Programs need the raw key, and rate columns that never contain counts.
            *value = match *field {
                Field::Key(at) => row.key[at].as_deref().into(),
                Field::Write => load.per_s(load.write_bytes).into(),
                Field::Read => load.per_s(load.read_bytes).into(),
                Field::Req => load.per_s(load.requests()).into(),
                Field::Lock => row.locks().and_then(|locks| load.per_s(locks)).into(),
                Field::Size => load.mean_request_bytes().into(),
                Field::Latency => row.mean_us().into(),
                Field::RoundTrip => own.round_trip_us().into(),
                Field::ApplicationWrite => {
                    application.and_then(|it| load.per_s(it.write_bytes)).into()
                }
                Field::ApplicationRead => {
                    application.and_then(|it| load.per_s(it.read_bytes)).into()
                }
                Field::CacheShare => application.and_then(|it| it.cache_share()).into(),
                Field::ReadAheadHits => application.and_then(|it| it.read_ahead_hit_share()).into(),
                Field::Dirty => own.dirty_bytes().into(),
                Field::InFlight => own.in_flight.map(|[now, _]| now).into(),
                Field::Series(series) => view.series_owners(frame, row).value(series),
                _ => continue,
            };
        }
        let is_complete = frame.is_complete() && !view.partial;
        values.splice(
            ..0,
            [
                frame.time.map(time).into(),
                frame.span_s.into(),
                is_complete.to_string().into(),
            ],
        );
        let deltas = [
            Some(load.write_bytes),
            Some(load.read_bytes),
            Some(load.requests()),
            row.locks(),
        ];
        values.extend(deltas.map(|amount| Value::from(amount.map(|amount| amount.delta))));
        values.extend(later.iter().map(|field| match *field {
            Field::Series(series) => view.series_owners(frame, row).value(series),
            _ => field.value(frame, view, row),
        }));
    }
    for (column, field) in table.columns.iter_mut().zip(&fields) {
        if view.counts_only()
            && matches!(
                field,
                Field::Write
                    | Field::Read
                    | Field::Req
                    | Field::Lock
                    | Field::ApplicationWrite
                    | Field::ApplicationRead
            )
        {
            column.name.push_str("_per_s");
        }
    }
    let column = |name| Column::new(name, "", Unit::Number);
    table
        .columns
        .splice(..0, ["time", "span_s", "complete"].map(column));
    table.columns.extend(
        [
            "delta_write_bytes",
            "delta_read_bytes",
            "delta_req",
            "delta_lock",
        ]
        .map(column),
    );
    table
        .columns
        .extend(later.iter().map(|field| field.column(view)));
    crate::csv::write_table(out, &table, with_heading)
}

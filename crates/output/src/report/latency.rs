//! The slowest targets and servers, with times that include the disk.

use crate::wording::Wording;

use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::query::{self, Field, Key, Query, Row, Sort};
use lltop_model::series::Series;
use lltop_model::table::Value;

use super::{UNKNOWN, shown};

const MAX_ROWS: usize = 24;

pub struct Table {
    pub key: &'static str,
    pub titles: [&'static str; 3],
    pub rows: Vec<(String, [String; 3])>,
    pub busy: usize,
    pub remark: Option<String>,
}

/// The tables by target and by server. There are none for clients' counters, which lack these
/// times.
pub fn tables(frame: &Frame) -> Vec<Table> {
    let of_disks = ["Latency", "Write on disk", "Read on disk"];
    let of_servers = ["Latency", "Whole write", "Whole read"];
    let tables = [
        table(
            frame,
            Key::Target,
            of_disks,
            [Series::DiskWriteTime, Series::DiskReadTime],
        ),
        table(
            frame,
            Key::Server,
            of_servers,
            [Series::ServiceWriteTime, Series::ServiceReadTime],
        ),
    ];
    let is_shown = |table: &Table| frame.measured_on == HostRole::Servers && table.busy > 0;
    tables.into_iter().filter(is_shown).collect()
}

fn table(
    frame: &Frame,
    key: Key,
    titles: [&'static str; 3],
    [writes, reads]: [Series; 2],
) -> Table {
    let query = Query {
        sort: Sort::Latency,
        ..Query::by([key])
    };
    let view = query::run(frame, &query);
    let busy = (view.rows.iter()).filter(|row| row.load.requests().rate > 0.0);
    let cells = |row: &Row| {
        [Field::Latency, Field::Series(writes), Field::Series(reads)].map(|field| {
            match field.value(frame, &view, row) {
                Value::Unknown => UNKNOWN.to_owned(),
                value => value.show(field.column(&view).unit),
            }
        })
    };
    let rows = busy.clone().take(MAX_ROWS);
    Table {
        key: key.name(),
        titles,
        rows: Vec::from_iter(rows.map(|row| (shown(view.key_text(row, 0)), cells(row)))),
        busy: busy.count(),
        remark: (view.unknown_latency(frame)).map(|it| Wording::new(&frame.names).line(&it)),
    }
}

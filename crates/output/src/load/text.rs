//! A frame as plain text. By client, it is the table of the Python lltop.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use lltop_lustre::nid::Nid;
use lltop_model::delta::Who;
use lltop_model::frame::Frame;
use lltop_model::load::Amount;
use lltop_model::notice;
use lltop_model::query::{self, Field, Key, Query, Row, View};
use lltop_model::status::State;
use lltop_model::table::{UNKNOWN, Unit, Value};
use lltop_model::text::{printable, width};
use lltop_model::units;

use crate::json::time;
use crate::text::{ALARM, HEADING, style_of};
use crate::wording::{self, Wording};

const STATUS: Style = AnsiColor::BrightBlack.on_default().bold();
const CLIENT: Style = AnsiColor::BrightGreen.on_default();
const BANDWIDTH: Style = AnsiColor::BrightYellow.on_default();
const TOTAL: Style = Style::new().bold();
const OPERATION: Style = AnsiColor::Cyan.on_default();
const EMPTY: Style = AnsiColor::BrightBlack.on_default();
const WIDTHS: [usize; 5] = [18, 12, 12, 22, 0];

/// The optional parts of the text output.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    /// Print the status line, the notices and the column titles.
    pub header: bool,
    /// Print the findings above the table.
    pub findings: bool,
}

/// Writes `view` as a table, below the optional `parts`.
pub fn write(
    out: &mut impl Write,
    frame: &Frame,
    query: &Query,
    view: &View,
    parts: Parts,
) -> io::Result<()> {
    if parts.header {
        write_status(out, frame, query, view)?;
        for notice in notice::notices(frame, query, view) {
            let style = style_of(notice.severity);
            let line = Wording::new(&frame.names).line(&notice);
            writeln!(out, "{style}{line}{style:#}")?;
        }
    }
    if parts.findings {
        write_findings(out, frame)?;
    }
    if view.by == [Key::Client] {
        return write_clients(out, frame, view, parts.header);
    }
    let has_text = |field: &Field| {
        view.rows
            .iter()
            .any(|row| field.value(frame, view, row) != Value::from(""))
    };
    let fields: Vec<_> = view
        .fields()
        .into_iter()
        .filter(|field| !field.is_optional() || has_text(field))
        .collect();
    crate::text::write_table(out, &query::table(frame, view, &fields), parts.header)
}

fn write_status(out: &mut impl Write, frame: &Frame, query: &Query, view: &View) -> io::Result<()> {
    let (all, mut responding) = (frame.hosts.len(), frame.hosts_in(State::Ok).count());
    // A late response is counted in a later frame.
    if frame.is_merged() {
        responding += frame.hosts_in(State::Late).count();
    }
    let fetch_s = frame.max_fetch_s();
    let interval = match frame.interval_s {
        Some(seconds) => format!("{}s", (seconds * 100.0).round() / 100.0),
        None if view.total.unmeasured => UNKNOWN.to_owned(),
        None => "none, so these are counts and not rates".to_owned(),
    };
    let mut parts = vec![
        if responding == all {
            format!("Servers: {all}")
        } else {
            format!("Servers: {responding} of {all}")
        },
        format!(
            "Max Fetch Time: {}",
            fetch_s.map_or(UNKNOWN.to_owned(), |seconds| format!("{seconds:.2}s"))
        ),
        format!("Interval: {interval}"),
        format!("Sort: {}", view.sort_name()),
    ];
    parts.extend(frame.time.map(time));
    // A filter may come from the configuration, so the reader may not know of it.
    let filters = query.filters.iter().map(ToString::to_string);
    parts.extend(filters.map(|filter| format!("Filter: {}", printable(&filter))));
    parts.extend(notice::unknown_locks(view).map(|it| Wording::new(&frame.names).line(&it)));
    write!(out, "{STATUS}{}{STATUS:#}", parts.join(" | "))?;
    if frame.is_fetch_too_slow() {
        write!(
            out,
            " {ALARM}[WARNING: Fetch time exceeds interval!]{ALARM:#}"
        )?;
    }
    writeln!(out)
}

fn write_findings(out: &mut impl Write, frame: &Frame) -> io::Result<()> {
    let (results, wording) = (&frame.results, Wording::new(&frame.names));
    for finding in &results.findings {
        writeln!(
            out,
            "{TOTAL}{}: {}{TOTAL:#}",
            finding.kind.name(),
            wording.message(finding)
        )?;
        writeln!(out, "  Next: {}", wording.advice(finding))?;
    }
    if results.findings.is_empty() {
        writeln!(out, "{}", wording::all_clear(frame))?;
    }
    for remark in &results.remarks {
        writeln!(out, "Remark: {}", wording.line(remark))?;
    }
    if let Some(sentence) = wording::unchecked(frame) {
        writeln!(out, "{sentence}")?;
    }
    Ok(())
}

/// Pieces of a cell, each in its colour.
type Cell = Vec<(Style, String)>;

fn write_clients(
    out: &mut impl Write,
    frame: &Frame,
    view: &View,
    with_heading: bool,
) -> io::Result<()> {
    if with_heading {
        let bandwidth = if view.counts_only() {
            ["WRITE(MB)", "READ(MB)"]
        } else {
            ["WRITE(MBps)", "READ(MBps)"]
        };
        let titles = [
            "CLIENT_IP",
            bandwidth[0],
            bandwidth[1],
            "LOCK(ops)",
            "REQ(ops)",
        ];
        write_cells(
            out,
            titles.map(|title| vec![(HEADING, title.to_owned())]),
            "",
        )?;
    }
    let ambiguous_addresses = ambiguous_addresses(frame);
    for row in &view.rows {
        let nid = view.key_text(row, 0);
        let address = nid
            .split('@')
            .next()
            .filter(|address| is_ip_nid(&nid) && !ambiguous_addresses.contains(address));
        let bandwidth = |amount| {
            vec![(
                BANDWIDTH,
                Value::from(view.shown(row, amount)).show(Unit::Mebibytes),
            )]
        };
        let cells = [
            vec![(CLIENT, printable(address.unwrap_or(&nid)).into_owned())],
            bandwidth(row.load.write_bytes),
            bandwidth(row.load.read_bytes),
            operations(view, row, row.locks(), true),
            operations(view, row, Some(row.load.requests()), false),
        ];
        let notes = [
            view.name(frame, row, 0).unwrap_or("").to_owned(),
            super::mounts::remark(frame, view, row),
            row.note(),
        ];
        write_cells(
            out,
            cells,
            &Vec::from_iter(notes.into_iter().filter(|note| !note.is_empty())).join(", "),
        )?;
    }
    Ok(())
}

fn is_ip_nid(nid: &str) -> bool {
    Nid::parse(nid).is_some_and(|nid| nid.ip().is_some())
}

/// Addresses that have traffic on more than one network, whether or not both rows are shown.
fn ambiguous_addresses(frame: &Frame) -> HashSet<&str> {
    let cells = frame
        .clients
        .deltas
        .iter()
        .flat_map(|shown| &shown.delta.cells)
        .map(|cell| &cell.who);
    let mut networks = HashMap::new();
    let nids = cells
        .chain(frame.clients.folded.iter().map(|folded| &folded.who))
        .filter_map(|who| match who {
            Who::Client(nid) => nid.split_once('@'),
            _ => None,
        });
    nids.filter(|&(address, network)| *networks.entry(address).or_insert(network) != network)
        .map(|(address, _)| address)
        .collect()
}

/// `145 (write:90,read:40,statfs:15)`, or `20 (enq:15)` for locks.
fn operations(view: &View, row: &Row, total: Option<Amount>, locks: bool) -> Cell {
    let whole = |rate: f64| {
        if rate < 0.95 {
            units::rate(rate)
        } else {
            format!("{rate:.0}")
        }
    };
    let total = match total.and_then(|total| view.shown(row, total)) {
        None => return vec![(EMPTY, UNKNOWN.to_owned())],
        Some(0.0) => return vec![(EMPTY, "-".to_owned())],
        Some(total) => total,
    };
    let mut cell = vec![(TOTAL, whole(total))];
    for (op, before) in view
        .busiest_ops(row, locks)
        .into_iter()
        .zip([" (", ",", ","])
    {
        let name = if locks {
            op.op.abbreviation()
        } else {
            op.op.name()
        };
        let rate = view.shown(row, op.count).map_or(UNKNOWN.to_owned(), whole);
        cell.extend([
            (Style::new(), before.to_owned()),
            (OPERATION, name.to_owned()),
            (Style::new(), format!(":{rate}")),
        ]);
    }
    if cell.len() > 1 {
        cell.push((Style::new(), ")".to_owned()));
    }
    cell
}

/// The note goes after the last column, so that it does not affect scripts that read the five
/// columns.
fn write_cells(out: &mut impl Write, cells: [Cell; 5], note: &str) -> io::Result<()> {
    for (cell, room) in cells.iter().zip(WIDTHS) {
        cell.iter()
            .try_for_each(|(style, text)| write!(out, "{style}{text}{style:#}"))?;
        if room > 0 {
            let used: usize = cell.iter().map(|(_, text)| width(text)).sum();
            write!(out, "{:1$}", "", room.saturating_sub(used) + 1)?;
        }
    }
    if !note.is_empty() {
        write!(out, "  {EMPTY}[{}]{EMPTY:#}", printable(note))?;
    }
    writeln!(out)
}

//! A frame as one line of JSON.

use std::io::{self, Write};

use lltop_model::frame::{Frame, JobStats};
use lltop_model::hostlist;
use lltop_model::load::Amount;
use lltop_model::log_event::LogEvent;
use lltop_model::notice::notices;
use lltop_model::observation::Observation;
use lltop_model::query::{Key, Label, LatencySource, Query, Row, View};
use lltop_model::source_status::SourceStatus;
use lltop_model::status::{HostStatus, TargetStatus};
use lltop_model::target::Target;
use serde::ser::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::document::{
    HostEntry, LimitedSourceEntry, LoadDelta, LoadDocument, LoadValues, LogEventEntry,
    OperationRate, PlaceValues, RecoveryEntry, RowEntry, TargetEventEntry, TargetStatusEntry,
};
use super::mounts;
use super::series_document::{RowColumns, ServerColumns, ServiceEntry, TargetSeries};
use crate::finding;
use crate::json::{SCHEMA, time, write_line};
use crate::wording::Wording;

/// Writes the document that `docs/schema/load.json` describes, as one line.
pub fn write(out: &mut impl Write, frame: &Frame, query: &Query, view: &View) -> io::Result<()> {
    write_line(out, &document(frame, query, view))
}

/// Like [`write()`], with the `mounts` field that `--details` adds.
pub fn write_with_details(
    out: &mut impl Write,
    frame: &Frame,
    query: &Query,
    view: &View,
) -> io::Result<()> {
    let mut document = document(frame, query, view);
    document.mounts = Some(mounts::details(frame, query));
    write_line(out, &document)
}

/// Serializes the rows one at a time, since there may be hundreds of thousands.
struct Rows<'a>(&'a Frame, &'a View);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(frame, view) = self;
        serializer.collect_seq(view.rows.iter().map(|shown| row(frame, view, shown)))
    }
}

fn document<'a>(frame: &'a Frame, query: &Query, view: &'a View) -> LoadDocument<'a, Rows<'a>> {
    let job_stats = match frame.job_stats {
        JobStats::On => Some("on"),
        JobStats::Off => Some("off"),
        JobStats::Unread => None,
    };
    let wording = Wording::new(&frame.names);
    let (findings, notices) = (&frame.results.findings, notices(frame, query, view));
    LoadDocument {
        schema: SCHEMA,
        time: frame.time.map(time),
        span_s: frame.span_s,
        by: view.by.iter().map(|key| key.name()).collect(),
        complete: frame.is_complete(),
        source: view.measured_on.name(),
        latency_source: view.server_latency().map(LatencySource::name),
        partial: view.partial,
        missing_targets: frame.missing_targets.iter().map(Target::name).collect(),
        gaps: frame.gaps.iter().map(Target::name).collect(),
        job_stats,
        hidden_rows: view.hidden_rows,
        unchecked: frame
            .results
            .unchecked
            .iter()
            .map(|kind| kind.name())
            .collect(),
        servers: frame.hosts.iter().map(server).collect(),
        total: load_values(&view.total),
        rows: Rows(frame, view),
        findings: finding::entries(findings, wording),
        remarks: finding::entries(&frame.results.remarks, wording),
        events: frame.events.iter().map(|it| event(it, wording)).collect(),
        log_events: frame.log.events.iter().map(log_event).collect(),
        log_events_omitted: frame.log.omitted,
        limited_sources: frame.sources.iter().map(limited_source).collect(),
        notices: notices.iter().map(|notice| wording.line(notice)).collect(),
        mounts: None,
    }
}

fn server(server: &HostStatus) -> HostEntry<'_> {
    HostEntry {
        name: &server.name,
        state: server.state.name(),
        fetch_s: server.fetch_s,
        error: server.error.clone(),
        services: ServerColumns::new(server),
        skipped_lines: server.skipped_lines,
    }
}

fn load_values(row: &Row) -> LoadValues {
    let load = &row.load;
    let per_s = |amount: Amount| load.per_s(amount);
    let rates = load.ops.iter().map(|op| {
        let (per_s, mean_us) = (per_s(op.count), op.mean_us());
        (op.op.name(), OperationRate { per_s, mean_us })
    });
    let deltas = load.ops.iter().map(|op| (op.op.name(), op.count.delta));
    LoadValues {
        read_bytes_per_s: per_s(load.read_bytes),
        write_bytes_per_s: per_s(load.write_bytes),
        req_per_s: per_s(load.requests()),
        lock_per_s: row.locks().and_then(per_s),
        mean_request_bytes: load.mean_request_bytes(),
        mean_us: row.mean_us(),
        ops: rates.collect(),
        delta: LoadDelta {
            read_bytes: load.read_bytes.delta,
            write_bytes: load.write_bytes.delta,
            req: load.requests().delta,
            lock: row.locks().map(|locks| locks.delta),
            ops: deltas.filter(|&(_, delta)| delta > 0).collect(),
        },
        client: row
            .client_load
            .as_ref()
            .map(|own| mounts::client_values(own, load)),
    }
}

fn row<'a>(frame: &'a Frame, view: &'a View, row: &'a Row) -> RowEntry<'a> {
    let key = view.by.iter().zip(&row.key);
    let key = key.map(|(key, value)| (key.name().to_owned(), value.as_deref().into()));
    let is_place = matches!(view.by[..], [Key::Target | Key::Server]);
    RowEntry {
        key: key.collect(),
        server: row.server.as_deref(),
        names: names(frame, view, row),
        label: row.label.map(Label::name),
        estimated: row.estimated.then_some(true),
        held: row.is_stale.then_some(true),
        share: view.share(row),
        values: load_values(row),
        place: is_place.then(|| place(frame, view, row)),
    }
}

fn place<'a>(frame: &'a Frame, view: &'a View, row: &'a Row) -> PlaceValues<'a> {
    let owners = view.series_owners(frame, row);
    let is_new = (owners.targets.first()).is_some_and(|it| frame.has_new_increases(&it.server));
    let services = owners
        .services
        .iter()
        .map(|it| ServiceEntry::new(it, is_new));
    PlaceValues {
        fill: TargetStatus::fill(view.targets(frame, row)),
        columns: RowColumns::new(&owners),
        targets: owners.targets.iter().map(|it| target(it, is_new)).collect(),
        services: (view.by == [Key::Server]).then(|| services.collect()),
    }
}

fn known<T: Into<Value>>(
    fields: impl IntoIterator<Item = (&'static str, Option<T>)>,
) -> Map<String, Value> {
    fields
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.into())))
        .collect()
}

fn names(frame: &Frame, view: &View, row: &Row) -> Map<String, Value> {
    let mut names = Map::new();
    if view.by.contains(&Key::Job) {
        let job = view.scheduled_job(frame, row);
        let nodes = job
            .filter(|job| !job.nodes.is_empty())
            .map(|job| hostlist::fold(&job.nodes));
        names = known([
            (
                "user",
                view.job_user(frame, row)
                    .filter(|&user| Some(user) != row.uid.as_deref()),
            ),
            ("account", job.and_then(|job| job.account.as_deref())),
            ("alias", job.and_then(|job| job.alias.as_deref())),
            ("nodes", nodes.as_deref()),
        ]);
    }
    names.extend(known(
        view.by
            .iter()
            .enumerate()
            .map(|(at, key)| (key.name(), view.name(frame, row, at))),
    ));
    names
}

fn target(status: &TargetStatus, is_new: bool) -> TargetStatusEntry<'_> {
    TargetStatusEntry {
        name: status.target.name(),
        server: Some(&*status.server).filter(|server| !server.is_empty()),
        fill: TargetStatus::fill([status]),
        series: TargetSeries::new(&status.series, is_new),
        recovery: status.recovery.as_ref().map(|recovery| RecoveryEntry {
            status: &recovery.status,
            connected_clients: recovery.connected_clients,
            completed_clients: recovery.completed_clients,
            expected_clients: recovery.expected_clients,
            evicted_clients: recovery.evicted_clients,
            remaining_s: recovery.remaining_s,
        }),
    }
}

fn event<'a>(event: &'a Observation, wording: Wording) -> TargetEventEntry<'a> {
    TargetEventEntry {
        kind: event.kind.name(),
        time: event.period.to.map(time),
        target: event.subject().unwrap_or_default(),
        message: wording.message(event),
    }
}

fn log_event(event: &LogEvent) -> LogEventEntry<'_> {
    LogEventEntry {
        kind: event.kind.into(),
        hint: event.hint.map(Into::into),
        time: time(event.time),
        host: &event.host,
        target: event.target().map(Target::name),
        nid: event.nid(),
        job_id: event.job_id.as_deref(),
        skipped: event.skipped,
        text: &event.text,
    }
}

fn limited_source(status: &SourceStatus) -> LimitedSourceEntry<'_> {
    LimitedSourceEntry {
        host: &status.host,
        source: &status.source,
        condition: (&status.condition).into(),
    }
}

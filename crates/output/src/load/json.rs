//! A frame as one line of JSON. Programs rely on these names: add, and never rename or remove.

use std::collections::BTreeMap;
use std::io::{self, Write};

use lltop_model::frame::{Frame, JobStats};
use lltop_model::hostlist;
use lltop_model::latency::IoTimes;
use lltop_model::load::Amount;
use lltop_model::notice::notices;
use lltop_model::observation::{Culprit, Observation};
use lltop_model::query::{Key, Label, Query, Row, View};
use lltop_model::status::{Server, Service, TargetStatus};
use lltop_model::target::Target;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::mounts;
use crate::json::{SCHEMA, time, write_line};
use crate::wording::Wording;

pub fn write(out: &mut impl Write, frame: &Frame, query: &Query, view: &View) -> io::Result<()> {
    let fields = document(frame, query, view);
    write_line(out, &WithRows(&fields, Rows(frame, view)))
}

pub fn write_with_details(
    out: &mut impl Write,
    frame: &Frame,
    query: &Query,
    view: &View,
) -> io::Result<()> {
    let mut document = document(frame, query, view);
    document["mounts"] = mounts::details(frame, query);
    write_line(out, &WithRows(&document, Rows(frame, view)))
}

/// A document whose rows are made one at a time, since each takes kilobytes as a [`Value`].
struct WithRows<'a>(&'a Value, Rows<'a>);

struct Rows<'a>(&'a Frame, &'a View);

impl Serialize for WithRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (name, value) in self.0.as_object().into_iter().flatten() {
            match name.as_str() {
                "rows" => map.serialize_entry(name, &self.1)?,
                _ => map.serialize_entry(name, value)?,
            }
        }
        map.end()
    }
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(frame, view) = self;
        serializer.collect_seq(view.rows.iter().map(|shown| row(frame, view, shown)))
    }
}

fn document(frame: &Frame, query: &Query, view: &View) -> Value {
    let names = |targets: &[Target]| Value::from_iter(targets.iter().map(Target::name));
    let job_stats = match frame.job_stats {
        JobStats::On => Some("on"),
        JobStats::Off => Some("off"),
        JobStats::Unread => None,
    };
    let mut document = json!({
        "schema": SCHEMA,
        "time": frame.time.map(time),
        "span_s": frame.span_s,
        "by": Value::from_iter(view.by.iter().map(|key| key.name())),
        "complete": frame.is_complete(),
        "source": if view.is_from_clients { "clients" } else { "servers" },
        "latency_source": (!view.is_from_clients).then(|| view.latency.name()),
        "partial": view.partial,
        "missing_targets": names(&frame.missing_targets),
        "gaps": names(&frame.gaps),
        "job_stats": job_stats,
        "hidden_rows": view.hidden_rows,
        "unchecked": Value::from_iter(frame.judgement.unchecked.iter().map(|kind| kind.name())),
    });
    // Moved in, since the macro would copy them.
    document["servers"] = frame.servers.iter().map(server).collect();
    document["total"] = figures(&view.total).into();
    document["rows"] = Value::Null;
    let wording = Wording::new(&frame.names);
    let findings = frame.judgement.findings.iter();
    document["findings"] = findings.map(|it| finding(it, wording)).collect();
    document["events"] = frame.events.iter().map(|it| event(it, wording)).collect();
    document["notices"] = notices(frame, query, view)
        .iter()
        .map(|notice| wording.line(notice))
        .collect();
    document
}

fn server(server: &Server) -> Value {
    let (rpc_per_s, wait_us) = Service::combined(&server.services);
    let io = IoTimes::sum(server.services.iter().map(|service| Some(service.io)));
    let [read_us, write_us] = means(io);
    json!({
        "name": server.name,
        "state": server.state.name(),
        "fetch_s": server.fetch_s,
        "error": server.error,
        "rpc_per_s": rpc_per_s,
        "wait_us": wait_us,
        "service_read_us": read_us,
        "service_write_us": write_us,
        "skipped_lines": server.skipped_lines,
    })
}

/// Of reads, then of writes.
fn means(times: Option<IoTimes>) -> [Option<f64>; 2] {
    let times = times.unwrap_or_default();
    [times.read.mean_us(), times.write.mean_us()]
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

fn figures(row: &Row) -> Map<String, Value> {
    let load = &row.load;
    let per_s = |amount: Option<Amount>| Value::from(amount.and_then(|amount| load.per_s(amount)));
    let ops: BTreeMap<_, _> = load.ops.iter().map(|op| (op.op.name(), op)).collect();
    let rates = ops.iter().map(|(name, op)| {
        (
            *name,
            object([
                ("per_s", per_s(Some(op.count))),
                ("mean_us", op.mean_us().into()),
            ]),
        )
    });
    let deltas = ops
        .iter()
        .filter(|(_, op)| op.count.delta > 0)
        .map(|(name, op)| (*name, op.count.delta));
    let delta = object([
        ("read_bytes", load.read_bytes.delta.into()),
        ("write_bytes", load.write_bytes.delta.into()),
        ("req", load.requests().delta.into()),
        ("lock", row.locks().map(|locks| locks.delta).into()),
        ("ops", deltas.collect()),
    ]);
    let mut fields = object([
        ("read_bytes_per_s", per_s(Some(load.read_bytes))),
        ("write_bytes_per_s", per_s(Some(load.write_bytes))),
        ("req_per_s", per_s(Some(load.requests()))),
        ("lock_per_s", per_s(row.locks())),
        ("mean_request_bytes", load.mean_request_bytes().into()),
        ("mean_us", row.mean_us().into()),
        ("ops", rates.collect()),
        ("delta", delta.into()),
    ]);
    fields.extend(
        row.client_load
            .iter()
            .flat_map(|own| mounts::figures(own, load)),
    );
    fields
}

fn row(frame: &Frame, view: &View, row: &Row) -> Value {
    let key = view
        .by
        .iter()
        .zip(&row.key)
        .map(|(key, value)| (key.name(), value.as_deref()));
    let mut fields = object([("key", key.collect())]);
    fields.extend(known([("server", row.server.as_deref())]));
    fields.insert("names".to_owned(), names(frame, view, row).into());
    fields.extend(known([("label", row.label.map(Label::name))]));
    let marks = [("estimated", row.estimated), ("held", row.held)];
    fields.extend(known(
        marks.map(|(name, is_set)| (name, is_set.then_some(true))),
    ));
    fields.insert("share".to_owned(), view.share(row).into());
    fields.extend(figures(row));
    if matches!(view.by[..], [Key::Target | Key::Server]) {
        let (rpc_per_s, wait_us) = view.queue(frame, row);
        let [disk_read_us, disk_write_us] = means(view.disk_times(frame, row));
        let [read_us, write_us] = means(view.service_times(frame, row));
        fields.extend(object([
            ("fill", TargetStatus::fill(view.targets(frame, row)).into()),
            ("rpc_per_s", rpc_per_s.into()),
            ("wait_us", wait_us.into()),
            ("disk_read_us", disk_read_us.into()),
            ("disk_write_us", disk_write_us.into()),
            ("service_read_us", read_us.into()),
            ("service_write_us", write_us.into()),
            ("targets", view.targets(frame, row).map(target).collect()),
        ]));
    }
    fields.into()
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

fn target(status: &TargetStatus) -> Value {
    let recovery = status.recovery.as_ref().map(|recovery| {
        json!({
            "status": recovery.status,
            "connected_clients": recovery.connected_clients,
            "completed_clients": recovery.completed_clients,
            "expected_clients": recovery.expected_clients,
            "evicted_clients": recovery.evicted_clients,
            "remaining_s": recovery.remaining_s,
        })
    });
    let server = Some(&status.server).filter(|server| !server.is_empty());
    json!({"name": status.target.name(), "server": server, "fill": TargetStatus::fill([status]), "recovery": recovery})
}

fn finding(finding: &Observation, wording: Wording) -> Value {
    let [client, job, user] = finding.culprit().map(Culprit::ids).unwrap_or_default();
    json!({
        "kind": finding.kind.name(),
        "who": known([("client", client), ("job", job), ("user", user)]),
        "where": finding.place_ids(),
        "share": finding.share(),
        "message": wording.message(finding),
        "advice": wording.advice(finding),
    })
}

fn event(event: &Observation, wording: Wording) -> Value {
    json!({
        "kind": event.kind.name(),
        "time": event.period.to.map(time),
        "target": event.subject().unwrap_or_default(),
        "message": wording.message(event),
    })
}

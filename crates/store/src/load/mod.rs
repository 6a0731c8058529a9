//! The load frame's payload, formats 1 to 3. All must stay readable for ever: add fields, with
//! `#[serde(default)]`, and never rename one or change its meaning.

mod fit;
mod legacy;
mod legacy_series;
mod mounts;
pub(crate) mod names;
mod series;
mod status;
mod traffic;
mod usage;

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::frame::{Frame, JobStats};
use lltop_model::host_role::HostRole;
use lltop_model::lifetime::Lifetimes;
use lltop_model::log_event::LogEvents;
use lltop_model::mount::{self, FrameMount};
use lltop_model::observation::{Observation, RecordedEvidence, RuleResults, Severity, stored};
use lltop_model::op::Op;
use lltop_model::source_status::SourceStatus;
use lltop_model::target::Target;
use serde::{Deserialize, Serialize};

use crate::FrameError;
use crate::limits::{self, MAX_JOBID_FORMATS, MAX_OPS};
use crate::space::DEFAULT_FRAME_BYTES;
use crate::{Subject, unpack};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Wire {
    time_ns: Option<i64>,
    span_s: Option<f64>,
    interval_s: Option<f64>,
    /// Rates are summed in this order, so replay needs it to agree in the last bit.
    op_order: Vec<String>,
    servers: Vec<status::Server>,
    service_series: series::SeriesTable,
    targets: status::Targets,
    missing_targets: Vec<Arc<str>>,
    gaps: Vec<Arc<str>>,
    clients: traffic::Table,
    jobs: traffic::Table,
    job_stats: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    late_jobs: Vec<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mounts: Option<Vec<mounts::Mount>>,
    server_nids: Vec<Arc<str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    sources: Vec<SourceStatus>,
    #[serde(skip_serializing_if = "LogEvents::is_empty")]
    log: LogEvents,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<usage::Sample>,
    names: names::Names,
    observations: Observations,
    unchecked: Vec<String>,
    /// Only in formats 1 and 2.
    #[serde(skip_serializing)]
    notes: Vec<String>,
    /// Only in formats 1 and 2.
    #[serde(skip_serializing)]
    events: Vec<legacy::FlatEvent>,
    /// Only in formats 1 and 2.
    #[serde(skip_serializing)]
    findings: Vec<legacy::TextFinding>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Observations {
    #[serde(deserialize_with = "stored::known_items")]
    findings: Vec<Observation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    remarks: Vec<Observation>,
    #[serde(deserialize_with = "stored::known_items")]
    events: Vec<Observation>,
    #[serde(deserialize_with = "stored::known_items")]
    notices: Vec<Observation>,
}

impl Subject for Frame {
    const TOPIC: &'static str = "load";
    const VERSION: u8 = 3;

    fn encode(&self) -> Result<Vec<u8>, FrameError> {
        self.encode_within(DEFAULT_FRAME_BYTES)
    }

    fn encode_within(&self, bytes: usize) -> Result<Vec<u8>, FrameError> {
        // A sample of usage is rare and bounded, and must not cost its frame the detail of traffic.
        const BYTES_PER_ENTRY: usize = 12;
        let entries = self.usage.as_ref().map_or(0, |it| it.entries());
        fit::encode(self, bytes.saturating_add(entries * BYTES_PER_ENTRY))
    }

    fn decode(version: u8, body: &[u8]) -> Result<Self, FrameError> {
        let wire: Wire = unpack(body)?;
        wire.check_limits()?;
        let mut frame = wire.into_frame().ok_or(FrameError::InconsistentColumns)?;
        frame.has_outdated_results = version < 3;
        if version < 2 {
            legacy::correct_format_1(&mut frame);
        }
        Ok(frame)
    }
}

impl Wire {
    /// All but the traffic.
    fn of(frame: &Frame) -> Self {
        let names =
            |targets: &[Target]| targets.iter().map(|target| target.name().into()).collect();
        Self {
            time_ns: frame.time.and_then(to_nanoseconds),
            span_s: frame.span_s,
            interval_s: frame.interval_s,
            op_order: Op::learnt().into_iter().map(String::from).collect(),
            servers: frame.hosts.iter().map(Into::into).collect(),
            service_series: status::service_series(&frame.hosts),
            targets: status::Targets::of(&frame.targets),
            missing_targets: names(&frame.missing_targets),
            gaps: names(&frame.gaps),
            late_jobs: names(&frame.late_jobs),
            job_stats: match frame.job_stats {
                JobStats::Unread => "unread",
                JobStats::Off => "off",
                JobStats::On => "on",
            }
            .into(),
            server_nids: frame.server_nids.iter().cloned().collect(),
            sources: frame.sources.clone(),
            log: frame.log.clone(),
            usage: frame.usage.as_deref().map(usage::Sample::of),
            names: frame.used_names().into(),
            observations: Observations {
                findings: frame.results.findings.clone(),
                remarks: frame.results.remarks.clone(),
                events: frame.events.clone(),
                notices: frame.notices.clone(),
            },
            unchecked: frame
                .results
                .unchecked
                .iter()
                .map(|kind| kind.name().into())
                .collect(),
            ..Self::default()
        }
    }

    /// Those that multiply with the number of rows.
    fn check_limits(&self) -> Result<(), FrameError> {
        limits::check(self.op_order.len(), MAX_OPS, "operations")?;
        let formats = self.names.jobid_formats.len();
        limits::check(formats, MAX_JOBID_FORMATS, "job id formats")?;
        self.clients.check_limits()?;
        self.jobs.check_limits()
    }

    fn into_frame(self) -> Option<Frame> {
        for name in &self.op_order {
            op(name);
        }
        let span_s = positive(self.span_s);
        let targets = self.targets.into_statuses()?;
        // A recorded frame has a list of mounts, even an empty one, only if clients were read.
        let (measured_on, clients, mounts) = match self.mounts {
            Some(all) => {
                let mounts = Vec::from_iter(all.into_iter().map(FrameMount::from));
                (HostRole::Clients, mount::traffic(&mounts, &targets), mounts)
            }
            None => {
                let clients = self
                    .clients
                    .into_traffic(lltop_model::delta::Who::Client, span_s)?;
                (HostRole::Servers, clients, Vec::new())
            }
        };
        let Observations {
            mut findings,
            remarks,
            mut events,
            mut notices,
        } = self.observations;
        let notes = self
            .notes
            .into_iter()
            .map(|message| RecordedEvidence::Text { message });
        notices.extend(notes.map(|text| Observation::coverage(Severity::Info, text)));
        findings.extend(
            self.findings
                .into_iter()
                .filter_map(legacy::TextFinding::into_observation),
        );
        events.extend(
            self.events
                .into_iter()
                .filter_map(legacy::FlatEvent::into_observation),
        );
        let unchecked = self
            .unchecked
            .iter()
            .flat_map(|name| name.parse())
            .collect();
        Some(Frame {
            has_outdated_results: false,
            sections: Vec::new(),
            time: self.time_ns.and_then(from_nanoseconds),
            span_s,
            interval_s: positive(self.interval_s),
            measured_on,
            hosts: status::into_servers(self.servers, &self.service_series),
            targets,
            missing_targets: self.missing_targets.into_iter().map(Target::new).collect(),
            gaps: self.gaps.into_iter().map(Target::new).collect(),
            clients,
            jobs: self
                .jobs
                .into_traffic(lltop_model::delta::Who::Job, span_s)?,
            mounts,
            job_stats: match self.job_stats.as_str() {
                "on" => JobStats::On,
                "off" => JobStats::Off,
                _ => JobStats::Unread,
            },
            late_jobs: self.late_jobs.into_iter().map(Target::new).collect(),
            server_nids: Arc::new(self.server_nids.into_iter().collect()),
            events,
            sources: self.sources,
            log: self.log,
            usage: self.usage.map(usage::Sample::into_model),
            lifetimes: Lifetimes::default(),
            notices,
            names: Arc::new(self.names.into()),
            results: RuleResults {
                findings,
                remarks,
                unchecked,
            },
        })
    }
}

/// An operation's name stays in memory for good and is printed as it is, so it must be one that
/// a counter could have.
fn op(name: &str) -> Op {
    let is_plain = name.len() <= 64 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    Op::named(if is_plain { name } else { "other" })
}

fn positive(seconds: Option<f64>) -> Option<f64> {
    seconds.filter(|seconds| seconds.is_finite() && *seconds > 0.0)
}

fn to_nanoseconds(time: Timestamp) -> Option<i64> {
    time.as_nanosecond().try_into().ok()
}

fn from_nanoseconds(time_ns: i64) -> Option<Timestamp> {
    Timestamp::from_nanosecond(time_ns.into()).ok()
}

fn column<T, V>(rows: &[T], field: impl Fn(&T) -> V) -> Vec<V> {
    rows.iter().map(field).collect()
}

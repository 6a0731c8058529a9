//! The JSON of a frame of load. Programs rely on these names, so never rename or remove one.

use std::collections::BTreeMap;

use lltop_model::query::Key;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::mount_document::{ClientValues, MountEntry};
use super::series_document::{RowColumns, ServerColumns, ServiceEntry, TargetSeries};
use crate::finding::FindingEntry;
use crate::json::SchemaVersion;

/// One frame of load; each line of the output is one.
#[derive(Serialize, JsonSchema)]
pub struct LoadDocument<'a, Rows> {
    pub schema: SchemaVersion,
    /// When the frame ended; null for text without a date.
    #[schemars(extend("format" = "date-time"))]
    pub time: Option<String>,
    /// The measured time that it covers, in seconds.
    pub span_s: Option<f64>,

    /// The keys of --by.
    #[schemars(extend("items" = {"type": "string", "examples": Key::ALL.map(Key::name)}))]
    pub by: Vec<&'static str>,
    /// All servers are ok, and no target is missing.
    pub complete: bool,
    /// Whether the counters were read on the servers or on the clients.
    #[schemars(extend("examples" = ["servers", "clients"]))]
    pub source: &'static str,
    /// Where mean_us comes from. handler: by client or job, where a write's time leaves out the
    /// disk. disk and service: it includes the disk. Null from the clients' counters.
    #[schemars(extend("examples" = ["handler", "disk", "service"]))]
    #[schemars(skip_serializing_if = "added_later")]
    pub latency_source: Option<&'static str>,
    /// The rows and the total may be too low, because data that this view needs was not kept or not read.
    pub partial: bool,
    /// Targets that were seen or discovered before, and that no server reports now.
    pub missing_targets: Vec<&'a str>,
    /// Targets whose delta may be too low, after a reset or a new baseline.
    pub gaps: Vec<&'a str>,
    /// Whether some target keeps job statistics; null if they were not read.
    #[schemars(extend("examples" = ["on", "off"]))]
    pub job_stats: Option<&'static str>,
    /// The number of rows that -n or -t hides.
    pub hidden_rows: usize,
    /// Kinds of finding that could not be checked because data was missing.
    pub unchecked: Vec<&'static str>,
    /// Each host that was read.
    pub servers: Vec<HostEntry<'a>>,
    /// The sum of all rows, including hidden ones.
    pub total: LoadValues,
    /// In the order of --sort-by.
    pub rows: Rows,
    /// What harms users now or is about to, most important first.
    pub findings: Vec<FindingEntry<'a>>,
    /// Heavy or wasteful load that harms nobody, or whose harm cannot be measured.
    #[schemars(skip_serializing_if = "added_later")]
    pub remarks: Vec<FindingEntry<'a>>,
    /// What changed on the targets.
    pub events: Vec<TargetEventEntry<'a>>,
    /// Lustre's new messages in the servers' kernel logs. Each is in one frame. It is also empty if the logs cannot be read; see `limited_sources`.
    #[schemars(skip_serializing_if = "added_later")]
    pub log_events: Vec<LogEventEntry<'a>>,
    /// The number of messages that did not fit in `log_events`.
    #[schemars(skip_serializing_if = "added_later")]
    pub log_events_omitted: u64,
    /// The kinds of data that fail or are limited on hosts that otherwise respond.
    #[schemars(skip_serializing_if = "added_later")]
    pub limited_sources: Vec<LimitedSourceEntry<'a>>,
    /// Notes about the frame, as text.
    pub notices: Vec<String>,
    /// With --details: each mount on each client.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<MountEntry<'static>>")]
    pub mounts: Option<Vec<MountEntry<'a>>>,
}

/// A server or, with --source clients, a client.
#[derive(Serialize, JsonSchema)]
pub struct HostEntry<'a> {
    /// The host, as it was given on the command line or discovered.
    pub name: &'a str,
    /// ok: it sent a new response. late: its previous rates are used. missing: it is not counted.
    #[schemars(extend("enum" = ["ok", "late", "missing"]))]
    pub state: &'static str,
    /// How long its response took, in seconds.
    pub fetch_s: Option<f64>,
    /// Why it is late or missing.
    pub error: Option<String>,
    #[serde(flatten)]
    pub services: ServerColumns,
    /// Lines of its response that could not be read.
    pub skipped_lines: u64,
}

/// The load of one row, or of all.
#[derive(Serialize, JsonSchema)]
pub struct LoadValues {
    /// Bytes read per second.
    pub read_bytes_per_s: Option<f64>,
    /// Bytes written per second.
    pub write_bytes_per_s: Option<f64>,
    /// Operations per second, without locks.
    pub req_per_s: Option<f64>,
    /// Lock operations per second.
    pub lock_per_s: Option<f64>,
    /// The mean size of a read or write, in bytes.
    pub mean_request_bytes: Option<f64>,
    /// The mean time of reads and writes, in microseconds. On MDTs, or if there were no reads or
    /// writes, it includes the other timed operations. See latency_source.
    pub mean_us: Option<f64>,
    /// Each operation, by Lustre's name for it.
    pub ops: BTreeMap<&'static str, OperationRate>,
    /// The whole-number increase first seen in this frame; with a single reading, lifetime totals.
    pub delta: LoadDelta,
    #[serde(flatten)]
    pub client: Option<ClientValues>,
}

/// The rate and time of one operation.
#[derive(Serialize, JsonSchema)]
pub struct OperationRate {
    /// Operations per second.
    pub per_s: Option<f64>,
    /// Its mean time, in microseconds. See latency_source.
    pub mean_us: Option<f64>,
}

/// The increase of the counters.
#[derive(Serialize, JsonSchema)]
pub struct LoadDelta {
    /// Bytes read.
    pub read_bytes: u64,
    /// Bytes written.
    pub write_bytes: u64,
    /// Operations, without locks.
    pub req: u64,
    /// Lock operations.
    pub lock: Option<u64>,
    /// The count of each operation.
    pub ops: BTreeMap<&'static str, u64>,
}

/// The load of one combination of the keys of --by.
#[derive(Serialize, JsonSchema)]
pub struct RowEntry<'a> {
    /// One entry for each key of `by`.
    #[schemars(schema_with = "key_schema")]
    pub key: Map<String, Value>,
    /// Which server the client 0@lo is.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub server: Option<&'a str>,
    /// Names that were looked up.
    #[schemars(schema_with = "names_schema")]
    pub names: Map<String, Value>,
    /// Marks a special row: another Lustre server, the server itself, nodes that run several jobs,
    /// or small clients or jobs that were summed to save space.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    #[schemars(extend("examples" = ["server", "loopback", "shared", "summed"]))]
    pub label: Option<&'static str>,
    /// Part of it is the exports' traffic minus the jobs' traffic, and the two are read at
    /// different times.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "bool")]
    pub estimated: Option<bool>,
    /// Part of its rates is stale: repeated from a late server's previous response.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "bool")]
    pub held: Option<bool>,
    /// Its share of the total in what the rows are sorted by, from 0 to 1.
    pub share: Option<f64>,
    #[serde(flatten)]
    pub values: LoadValues,
    #[serde(flatten)]
    pub place: Option<PlaceValues<'a>>,
}

/// The values that only the row of a target or of a server has.
#[derive(Serialize, JsonSchema)]
pub struct PlaceValues<'a> {
    /// By target or by server: the part of the space that is used, from 0 to 1.
    pub fill: Option<f64>,
    #[serde(flatten)]
    pub columns: RowColumns,
    /// By target or by server: the row's targets.
    pub targets: Vec<TargetStatusEntry<'a>>,
    /// By server: its services.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<ServiceEntry<'static>>")]
    pub services: Option<Vec<ServiceEntry<'a>>>,
}

/// The state of one target.
#[derive(Serialize, JsonSchema)]
pub struct TargetStatusEntry<'a> {
    /// The target's name.
    pub name: &'a str,
    /// The server on which it is mounted.
    pub server: Option<&'a str>,
    /// The part of the space that is used, from 0 to 1.
    pub fill: Option<f64>,
    /// Its recovery_status.
    pub recovery: Option<RecoveryEntry<'a>>,
    /// Its gauges and attributes, and the increases first seen in this frame. What is unknown is
    /// absent.
    #[schemars(skip_serializing_if = "added_later")]
    pub series: TargetSeries,
}

/// The progress of a recovery.
#[derive(Serialize, JsonSchema)]
pub struct RecoveryEntry<'a> {
    /// As Lustre reports it.
    #[schemars(extend("examples" = ["COMPLETE", "RECOVERING", "INACTIVE"]))]
    pub status: &'a str,
    /// Clients that have reconnected.
    pub connected_clients: Option<u64>,
    /// Clients that have finished replay.
    pub completed_clients: Option<u64>,
    /// Clients that the recovery waits for.
    pub expected_clients: Option<u64>,
    /// Clients that it evicted.
    pub evicted_clients: Option<u64>,
    /// Seconds until it stops waiting.
    pub remaining_s: Option<u64>,
}

/// One change on a target.
#[derive(Serialize, JsonSchema)]
pub struct TargetEventEntry<'a> {
    /// What changed.
    #[schemars(extend("examples" = ["failover", "recovered", "eviction", "connections_dropped"]))]
    pub kind: &'static str,
    /// When it was seen.
    #[schemars(extend("format" = "date-time"))]
    pub time: Option<String>,
    /// The affected target.
    pub target: &'a str,
    /// The event as text.
    pub message: String,
}

/// One message of Lustre in a server's kernel log.
#[derive(Serialize, JsonSchema)]
pub struct LogEventEntry<'a> {
    /// The kind of message, named as in `lltop logs`.
    #[schemars(extend("examples" = ["evicting", "slow_reply", "watchdog"]))]
    pub kind: &'static str,
    /// A circumstance that makes it harmless, or changes whom it points to.
    #[schemars(extend("examples" = ["by_administrator", "between_servers"]))]
    pub hint: Option<&'static str>,
    /// When it was logged, by the clock of the machine that ran lltop.
    #[schemars(extend("format" = "date-time"))]
    pub time: String,
    /// The server whose log has it.
    pub host: &'a str,
    /// The OST or MDT that it names.
    pub target: Option<&'a str>,
    /// The peer that it names, such as the client that is evicted.
    pub nid: Option<&'a str>,
    /// The job id of the request that it is about.
    pub job_id: Option<&'a str>,
    /// How many similar messages Lustre left out before it.
    pub skipped: u64,
    /// The start of the message, as the kernel printed it.
    pub text: &'a str,
}

/// One kind of data that fails or is limited on one host.
#[derive(Serialize, JsonSchema)]
pub struct LimitedSourceEntry<'a> {
    /// The host.
    pub host: &'a str,
    /// The kind of data.
    #[schemars(extend("examples" = ["job_stats", "brw_stats", "health_check", "dmesg"]))]
    pub source: &'a str,
    /// What is wrong.
    #[schemars(extend("examples" = ["refused", "failed", "overdue", "throttled"]))]
    pub condition: &'static str,
}

// The entries of `key` and `names` depend on --by, and keep its order, so they are not structs.

fn key_schema(_: &mut SchemaGenerator) -> Schema {
    let description = |key| match key {
        Key::Client => "The whole NID or, with --source clients, the node as it was named.",
        Key::Job => "The id's job part where a format gives one, else the whole id.",
        Key::JobId => "The whole job id. A byte that is not UTF-8 is written \\xHH.",
        Key::User => "The uid.",
        Key::Program => "The id's program part.",
        Key::Account => "The job's account, from the scheduler.",
        Key::Target => "A target, such as labfs-OST0000.",
        Key::Server => "The server as it was named.",
        Key::Fs => "The file system.",
        Key::Op => "The operation.",
        Key::Pod => {
            "From clients: the Kubernetes pod as NAMESPACE/NAME, its uid without a name, or (shared: ...)."
        }
        Key::Namespace => {
            "From clients: the pod's namespace, or (shared) if its mount has users outside it."
        }
        Key::Mount => {
            "From clients: the mount point or, where that is unknown, Lustre's name for the mount."
        }
    };
    let properties = Map::from_iter(Key::ALL.map(|key| {
        let schema = json!({"description": description(key), "type": ["string", "null"]});
        (key.name().to_owned(), schema)
    }));
    json_schema!({"type": "object", "properties": properties})
}

fn names_schema(_: &mut SchemaGenerator) -> Schema {
    let names = [
        ("client", "The host name."),
        ("job", "The job's name in the scheduler."),
        ("jobid", "The job's name in the scheduler."),
        ("user", "The login name."),
        ("mount", "The uid of the Kubernetes pod that it belongs to."),
        ("account", "The job's account."),
        (
            "alias",
            "The scheduler's other id for the job, as for a task of an array.",
        ),
        ("nodes", "The job's nodes, as a node set."),
    ];
    let properties = Map::from_iter(names.map(|(name, description)| {
        (
            name.to_owned(),
            json!({"description": description, "type": "string"}),
        )
    }));
    json_schema!({"type": "object", "properties": properties})
}

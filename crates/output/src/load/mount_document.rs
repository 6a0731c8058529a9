//! The parts of the JSON of load that only clients know. Programs rely on these names.

use schemars::JsonSchema;
use serde::Serialize;

/// The additional values of a row that comes from clients.
#[derive(Serialize, JsonSchema)]
pub struct ClientValues {
    /// From clients: the I/O that programs requested, whether or not it reached a server. Never add
    /// it to the bytes on the wire. Null for a target, server or operation.
    pub app: Option<ApplicationValues>,
    /// From clients: the mean round-trip time of an RPC, in microseconds.
    pub round_trip_us: Option<f64>,
    /// From clients: the RPCs in flight on the connection that is nearest to its limit.
    pub rpcs_in_flight: Option<u64>,
    /// From clients: that limit.
    pub max_rpcs_in_flight: Option<u64>,
    /// From clients: bytes that programs wrote and that have not reached an OST yet.
    pub dirty_bytes: Option<u64>,
}

/// I/O as programs see it.
#[derive(Serialize, JsonSchema)]
pub struct ApplicationValues {
    /// Bytes read per second.
    pub read_bytes_per_s: Option<f64>,
    /// Bytes written per second.
    pub write_bytes_per_s: Option<f64>,
    /// The part of the bytes read that did not come over the wire, from 0 to 1.
    pub cache_share: Option<f64>,
    /// The part of the pages that read-ahead had ready, from 0 to 1.
    pub read_ahead_hit_share: Option<f64>,
    /// The whole-number increase.
    pub delta: ApplicationDelta,
}

/// The increase of the counters of programs.
#[derive(Serialize, JsonSchema)]
pub struct ApplicationDelta {
    /// Bytes read.
    pub read_bytes: u64,
    /// Bytes written.
    pub write_bytes: u64,
    /// Bytes read beyond those that came over the wire.
    pub cached_bytes: Option<u64>,
    /// Pages that read-ahead had ready.
    pub read_ahead_hits: Option<u64>,
    /// Pages that read-ahead did not have ready.
    pub read_ahead_misses: Option<u64>,
}

/// One mount on one client.
#[derive(Serialize, JsonSchema)]
pub struct MountEntry<'a> {
    /// The node as it was named.
    pub client: &'a str,
    /// As in `key`.
    pub mount: &'a str,
    /// Lustre's name for the mount.
    pub instance: &'a str,
    /// The uid of the Kubernetes pod that it belongs to.
    pub pod: Option<&'a str>,
    /// The node is late, so these values are stale: repeated from its previous response.
    pub held: bool,
    /// Its persistent client cache; null without one.
    pub pcc: Option<CacheEntry<'a>>,
    /// Its connections.
    pub targets: Vec<ConnectionEntry<'a>>,
    /// Counts since the mount was made, or since they were cleared.
    pub histograms: Vec<HistogramEntry<'a>>,
}

/// A persistent client cache.
#[derive(Serialize, JsonSchema)]
pub struct CacheEntry<'a> {
    /// The directories of the cache.
    pub paths: &'a [String],
    /// The whole-number increase.
    pub delta: CacheDelta,
}

/// The increase of the counters of the cache.
#[derive(Serialize, JsonSchema)]
pub struct CacheDelta {
    /// Files taken into the cache.
    pub attaches: Option<u64>,
    /// The whole size of each file that was opened there.
    pub opened_bytes: Option<u64>,
}

/// The connection of a mount to one target.
#[derive(Serialize, JsonSchema)]
pub struct ConnectionEntry<'a> {
    /// The target's name.
    pub target: &'a str,
    /// Bytes read per second.
    pub read_bytes_per_s: Option<f64>,
    /// Bytes written per second.
    pub write_bytes_per_s: Option<f64>,
    /// The mean round-trip time of an RPC, in microseconds.
    pub round_trip_us: Option<f64>,
    /// RPCs in flight.
    pub rpcs_in_flight: Option<u64>,
    /// The limit on RPCs in flight.
    pub max_rpcs_in_flight: Option<u64>,
    /// Bytes that programs wrote and that have not reached an OST yet.
    pub dirty_bytes: Option<u64>,
}

/// One histogram of a mount.
#[derive(Serialize, JsonSchema)]
pub struct HistogramEntry<'a> {
    /// Lustre's heading.
    #[schemars(extend("examples" = ["extents"]))]
    pub name: &'a str,
    /// The process, where it counts only one.
    pub pid: Option<u32>,
    /// In ascending order.
    pub buckets: Vec<BucketEntry>,
}

/// One bucket of a histogram.
#[derive(Serialize, JsonSchema)]
pub struct BucketEntry {
    /// As Lustre prints it; for extents, in bytes.
    pub bucket: u64,
    /// Reads in it.
    pub reads: u64,
    /// Writes in it.
    pub writes: u64,
}

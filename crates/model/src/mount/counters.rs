//! What one mount has counted, and its conversion into traffic by target.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::delta::{Cell, OpCount, TargetDelta};
use crate::op::Op;
use crate::status::TargetStatus;
use crate::target::{Kind, Target};
use crate::traffic::{FrameDelta, Traffic};

/// A mount in a frame, and whether its values are new.
#[derive(Debug, Clone, PartialEq)]
pub struct FrameMount {
    /// Shared with the later frames that repeat it.
    pub mount: Arc<Mount>,
    /// False while its node is late. A stale mount gives rates, but an earlier frame has counted
    /// it.
    pub fresh: bool,
}

/// One mount on one node, with the increases of its counters since the previous reading.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mount {
    /// The client, as the user named it.
    pub node: Arc<str>,
    /// Lustre's name for it: `labfs-ffff8e1c2a3b4000`.
    pub instance: Arc<str>,
    /// The mount point, if known.
    pub path: Option<Arc<str>>,
    /// The Kubernetes pod that uses it, if one is known.
    pub pod: Option<Pod>,
    /// The I/O of programs. `None` without `llite` stats.
    pub application: Option<Application>,
    /// One for each target, sorted by target.
    pub connections: Vec<Connection>,
    /// The directories of its persistent client caches.
    pub caches: Vec<String>,
    /// The tables of `rpc_stats` and `extents_stats` that were read.
    pub histograms: Vec<Histogram>,
}

/// The values of the keys `pod` and `namespace` for one mount.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Pod {
    /// `NAMESPACE/NAME`, the uid if the name is unknown, or `(shared: ...)` for several pods.
    pub name: Arc<str>,
    /// `(shared)` unless all users of the mount are in one namespace.
    pub namespace: Option<Arc<str>>,
}

/// The I/O that programs requested from a mount, whether or not it reached a server.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Application {
    /// The seconds that the counts cover. `None` for lifetime totals.
    pub span_s: Option<f64>,
    /// Bytes that programs read, including cache hits.
    pub read_bytes: u64,
    /// Bytes that programs wrote, including those that are still in the cache.
    pub write_bytes: u64,
    /// Bytes that programs read in excess of those that came over the network.
    pub cached_bytes: Option<u64>,
    /// Pages that read-ahead had ready, and pages that it had not.
    pub read_ahead: Option<[u64; 2]>,
    /// Files that were attached to the persistent client cache.
    pub pcc_attaches: u64,
    /// The whole size of each file that was opened there. Lustre counts it from 2.17.
    pub pcc_opened_bytes: Option<u64>,
}

/// A mount's traffic with one target.
#[derive(Debug, Clone, PartialEq)]
pub struct Connection {
    /// The OST or MDT at the other end.
    pub target: Target,
    /// The seconds that the counts cover. `None` if no time was measured.
    pub span_s: Option<f64>,
    /// The bytes and requests. It has no times, because the times in a cell are server times.
    pub cell: Cell,
    /// The round-trip times of the cell's operations. Their `count` is 0.
    pub round_trips: Vec<OpCount>,
    /// The number of RPCs, including pings.
    pub rpcs: u64,
    /// The total round-trip time of those RPCs, in microseconds.
    pub rpc_micros: u64,
    /// A lower bound on the locks that it waited for. Lustre counts these only for the whole node.
    pub lock_waits: Option<u64>,
    /// The RPCs in flight and their limit: reads and writes for an OST, modifying RPCs for an MDT.
    pub in_flight: Option<[u64; 2]>,
    /// Bytes that are cached for an OST and not yet written to it.
    pub dirty_bytes: Option<u64>,
}

/// Counts since the mount was made, or since someone cleared them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram {
    /// Lustre's heading, such as `pages per rpc` or `extents`.
    pub title: String,
    /// The process that it covers, if it is for only one.
    pub pid: Option<u32>,
    /// Reads and writes, by the bucket's number as Lustre prints it; for `extents`, in bytes.
    pub buckets: BTreeMap<u64, [u64; 2]>,
}

impl Histogram {
    /// The title of the histograms that count programs' calls by size.
    pub const EXTENTS: &str = "extents";
}

impl Mount {
    /// The mount point or, if that is unknown, the instance. This is its value for the key `mount`.
    pub fn name(&self) -> &str {
        self.path.as_deref().unwrap_or(&self.instance)
    }

    /// The name of the file system, taken from the instance.
    pub fn fs(&self) -> &str {
        self.instance.rsplit_once('-').map_or("", |(fs, _)| fs)
    }

    /// Adds the counts of the same mount's previous span.
    pub fn prepend(&mut self, earlier: &Self) {
        if self.pod != earlier.pod {
            self.pod = None;
        }
        self.application = match (self.application, earlier.application) {
            (Some(now), Some(before)) => Some(now.after(before)),
            (now, before) => now.or(before),
        };
        for before in &earlier.connections {
            let found = self
                .connections
                .binary_search_by(|now| now.target.cmp(&before.target));
            match found {
                Ok(at) => self.connections[at].prepend(before),
                Err(at) => self.connections.insert(at, before.clone()),
            }
        }
    }

    /// Roughly the memory that it uses.
    pub fn size_bytes(&self) -> usize {
        let ops = |it: &Connection| it.cell.ops.len() + it.round_trips.len();
        let buckets = |it: &Histogram| it.buckets.len() * 48;
        size_of::<Self>()
            + size_of_val(self.connections.as_slice())
            + self.connections.iter().map(ops).sum::<usize>() * size_of::<OpCount>()
            + self.histograms.iter().map(buckets).sum::<usize>()
    }
}

fn sum_if_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    Some(a?.saturating_add(b?))
}

impl Application {
    fn after(self, before: Self) -> Self {
        let read_ahead = self.read_ahead.zip(before.read_ahead);
        Self {
            span_s: self.span_s.zip(before.span_s).map(|(a, b)| a + b),
            read_bytes: self.read_bytes.saturating_add(before.read_bytes),
            write_bytes: self.write_bytes.saturating_add(before.write_bytes),
            cached_bytes: sum_if_known(self.cached_bytes, before.cached_bytes),
            read_ahead: read_ahead.map(|(a, b)| [0, 1].map(|at| a[at].saturating_add(b[at]))),
            pcc_attaches: self.pcc_attaches.saturating_add(before.pcc_attaches),
            pcc_opened_bytes: sum_if_known(self.pcc_opened_bytes, before.pcc_opened_bytes)
                .or(self.pcc_opened_bytes),
        }
    }
}

impl Connection {
    /// Adds `more` to the round-trip times of its operation.
    pub fn add_round_trips(&mut self, more: OpCount) {
        OpCount::add_to(&mut self.round_trips, more);
    }

    fn prepend(&mut self, before: &Self) {
        self.span_s = self.span_s.zip(before.span_s).map(|(a, b)| a + b);
        self.cell.add(&before.cell);
        before
            .round_trips
            .iter()
            .for_each(|&it| self.add_round_trips(it));
        self.rpcs = self.rpcs.saturating_add(before.rpcs);
        self.rpc_micros = self.rpc_micros.saturating_add(before.rpc_micros);
        self.lock_waits = sum_if_known(self.lock_waits, before.lock_waits);
    }

    /// Its cell, with the round trips as the times and with the waits for locks.
    pub fn with_times_and_waits(&self) -> Cell {
        let mut cell = self.cell.clone();
        let waits = self.lock_waits.filter(|&waits| waits > 0);
        let waits = waits.map(|waits| OpCount::untimed(Op::COMPLETION_CALLBACK, waits));
        let untimed = self.unlisted_round_trips();
        for more in self.round_trips.iter().copied().chain(waits).chain(untimed) {
            cell.add_op(more);
        }
        cell
    }

    /// Opens and lookups travel in lock requests, which are timed only in the total of all RPCs.
    fn unlisted_round_trips(&self) -> Option<OpCount> {
        let listed = |value: fn(&OpCount) -> u64| {
            self.round_trips
                .iter()
                .map(value)
                .fold(0, u64::saturating_add)
        };
        let rest = OpCount {
            op: Op::ENQUEUE,
            count: 0,
            timed: self.rpcs.checked_sub(listed(|it| it.timed))?,
            micros: self.rpc_micros.checked_sub(listed(|it| it.micros))?,
        };
        let is_mostly_enqueues = self.cell.count(Op::ENQUEUE) > rest.timed / 2;
        (self.target.kind() == Kind::Mdt && is_mostly_enqueues).then_some(rest)
    }
}

/// The uid of the Kubernetes pod that a path belongs to.
pub fn pod(path: &str) -> Option<&str> {
    let (_, below) = path.split_once("/pods/")?;
    let (uid, rest) = below.split_once('/')?;
    (rest.starts_with("volumes/") || rest.starts_with("volume-subpaths/")).then_some(uid)
}

/// The mounts' traffic by node. Each cell keeps its own span, so a node has one for each mount,
/// and a target has a second delta for the nodes that are late. `targets` name the servers.
pub fn traffic(mounts: &[FrameMount], targets: &[TargetStatus]) -> Traffic {
    by_target(mounts, targets, false)
}

/// As [`traffic`], but with round trips in place of the servers' times, with the waits for locks,
/// and with one delta for each target.
pub(crate) fn traffic_with_round_trips(mounts: &[FrameMount], targets: &[TargetStatus]) -> Traffic {
    by_target(mounts, targets, true)
}

fn by_target(mounts: &[FrameMount], targets: &[TargetStatus], for_findings: bool) -> Traffic {
    let mut groups: BTreeMap<_, Vec<&Connection>> = BTreeMap::new();
    let merges_stale = for_findings && mounts.iter().any(|entry| entry.fresh);
    let cell_of = |connection: &Connection| match for_findings {
        true => connection.with_times_and_waits(),
        false => connection.cell.clone(),
    };
    for entry in mounts {
        for connection in &entry.mount.connections {
            let key = (
                &connection.target,
                !entry.fresh && !merges_stale,
                connection.span_s.is_none(),
            );
            groups.entry(key).or_default().push(connection);
        }
    }
    let delta = |((target, is_stale, _), group): ((&Target, bool, bool), Vec<&Connection>)| {
        let span_s = group.iter().filter_map(|it| it.span_s).reduce(f64::min);
        let cells = group.iter().filter(|it| !it.cell.is_idle()).map(|it| Cell {
            extra_span_s: it.span_s.zip(span_s).map_or(0.0, |(a, b)| (a - b) as f32),
            ..cell_of(it)
        });
        let delta = TargetDelta {
            target: target.clone(),
            server: server_of(target, targets).cloned().unwrap_or_default(),
            span_s,
            locks_known: true,
            cells: cells.collect(),
        };
        FrameDelta {
            delta: Arc::new(delta),
            fresh: !is_stale,
        }
    };
    Traffic {
        deltas: groups.into_iter().map(delta).collect(),
        folded: Vec::new(),
    }
}

pub(crate) fn server_of<'a>(target: &Target, targets: &'a [TargetStatus]) -> Option<&'a Arc<str>> {
    let found = targets.binary_search_by(|status| status.target.cmp(target));
    Some(&targets[found.ok()?].server)
}

#[cfg(test)]
mod tests {
    use super::pod;

    #[test]
    fn only_a_pods_volume_names_a_pod() {
        let paths = [
            "/var/lib/kubelet/pods/5c1e-77/volumes/kubernetes.io~csi/fsx-pv/mount",
            "/data/k0s/pods/9a/volume-subpaths/fsx-pv/app/0",
            "/var/lib/kubelet/plugins/kubernetes.io/csi/fsx/1f/globalmount",
            "/home/pods/peas/data",
        ];
        assert_eq!(paths.map(pod), [Some("5c1e-77"), Some("9a"), None, None]);
    }
}

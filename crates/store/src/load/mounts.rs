//! The clients' mounts. A frame that has them stores no `clients`, which is made from them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, Who};
use lltop_model::mount::{self as model, FrameMount};
use lltop_model::target::Target;
use serde::{Deserialize, Serialize};

use super::{column, positive};

#[derive(Serialize, Deserialize)]
pub struct Mount {
    node: Arc<str>,
    instance: Arc<str>,
    path: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pod: Option<model::Pod>,
    fresh: bool,
    application: Option<Application>,
    connections: Vec<Connection>,
    caches: Vec<String>,
    histograms: Vec<Histogram>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Application {
    span_s: Option<f64>,
    read_bytes: u64,
    write_bytes: u64,
    cached_bytes: Option<u64>,
    read_ahead: Option<[u64; 2]>,
    pcc_attaches: u64,
    pcc_opened_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Connection {
    target: Arc<str>,
    span_s: Option<f64>,
    read_bytes: u64,
    write_bytes: u64,
    ops: BTreeMap<String, u64>,
    /// RPCs and their microseconds.
    round_trips: BTreeMap<String, [u64; 2]>,
    rpcs: u64,
    rpc_micros: u64,
    lock_waits: Option<u64>,
    in_flight: Option<[u64; 2]>,
    dirty_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Histogram {
    title: String,
    pid: Option<u32>,
    buckets: Vec<(u64, [u64; 2])>,
}

/// Unless `is_whole`, histograms are left out, and idle connections but one to each target.
pub fn of(mounts: &[FrameMount], is_whole: bool) -> Vec<Mount> {
    let mut listed = BTreeSet::new();
    let mut wire = Vec::new();
    for FrameMount { mount, fresh } in mounts {
        let kept = mount.connections.iter().filter(|it| {
            let is_first = listed.insert((it.target.clone(), *fresh));
            let is_waiting = it.in_flight.is_some_and(|[now, _]| now > 0)
                || it.dirty_bytes.is_some_and(|bytes| bytes > 0);
            is_whole || is_first || is_waiting || !it.cell.is_idle()
        });
        let histograms = mount.histograms.iter().filter(|_| is_whole);
        wire.push(Mount {
            node: mount.node.clone(),
            instance: mount.instance.clone(),
            path: mount.path.clone(),
            pod: mount.pod.clone(),
            fresh: *fresh,
            application: mount.application.map(|it| Application {
                span_s: it.span_s,
                read_bytes: it.read_bytes,
                write_bytes: it.write_bytes,
                cached_bytes: it.cached_bytes,
                read_ahead: it.read_ahead,
                pcc_attaches: it.pcc_attaches,
                pcc_opened_bytes: it.pcc_opened_bytes,
            }),
            connections: kept.map(Connection::of).collect(),
            caches: mount.caches.clone(),
            histograms: Vec::from_iter(histograms.map(|it| Histogram {
                title: it.title.clone(),
                pid: it.pid,
                buckets: it.buckets.clone().into_iter().collect(),
            })),
        });
    }
    wire
}

impl Connection {
    fn of(it: &model::Connection) -> Self {
        let counted = |op: &OpCount| (op.op.name().into(), op.count);
        let timed = |op: &OpCount| (op.op.name().into(), [op.timed, op.micros]);
        Self {
            target: it.target.name().into(),
            span_s: it.span_s,
            read_bytes: it.cell.read_bytes,
            write_bytes: it.cell.write_bytes,
            ops: it.cell.ops.iter().map(counted).collect(),
            round_trips: it.round_trips.iter().map(timed).collect(),
            rpcs: it.rpcs,
            rpc_micros: it.rpc_micros,
            lock_waits: it.lock_waits,
            in_flight: it.in_flight,
            dirty_bytes: it.dirty_bytes,
        }
    }

    fn to_model(&self, node: &Arc<str>) -> model::Connection {
        let counted = |(name, &count): (&String, _)| OpCount::untimed(super::op(name), count);
        let timed = |(name, &[timed, micros]): (&String, &[u64; 2])| OpCount {
            op: super::op(name),
            count: 0,
            timed,
            micros,
        };
        model::Connection {
            target: Target::new(self.target.clone()),
            span_s: positive(self.span_s),
            cell: Cell {
                read_bytes: self.read_bytes,
                write_bytes: self.write_bytes,
                ops: self.ops.iter().map(counted).collect(),
                ..Cell::new(Who::Client(node.clone()))
            },
            round_trips: self.round_trips.iter().map(timed).collect(),
            rpcs: self.rpcs,
            rpc_micros: self.rpc_micros,
            lock_waits: self.lock_waits,
            in_flight: self.in_flight,
            dirty_bytes: self.dirty_bytes,
        }
    }
}

impl From<Mount> for FrameMount {
    fn from(wire: Mount) -> Self {
        let histograms = wire.histograms.into_iter().map(|it| model::Histogram {
            title: it.title,
            pid: it.pid,
            buckets: it.buckets.into_iter().collect(),
        });
        let mount = model::Mount {
            connections: column(&wire.connections, |it| it.to_model(&wire.node)),
            node: wire.node,
            instance: wire.instance,
            path: wire.path,
            pod: wire.pod,
            application: wire.application.map(|it| model::Application {
                span_s: positive(it.span_s),
                read_bytes: it.read_bytes,
                write_bytes: it.write_bytes,
                cached_bytes: it.cached_bytes,
                read_ahead: it.read_ahead,
                pcc_attaches: it.pcc_attaches,
                pcc_opened_bytes: it.pcc_opened_bytes,
            }),
            caches: wire.caches,
            histograms: histograms.collect(),
        };
        Self {
            mount: Arc::new(mount),
            fresh: wire.fresh,
        }
    }
}

//! The state of a frame's servers and targets.

use std::sync::Arc;

use lltop_model::status::{self as model, State, TargetStatus};
use lltop_model::target::Target;
use serde::{Deserialize, Serialize};

use super::{column, positive};

#[derive(Serialize, Deserialize)]
pub struct Server {
    name: Arc<str>,
    state: String,
    fetch_s: Option<f64>,
    error: Option<String>,
    healthy: Option<bool>,
    services: Vec<Service>,
    skipped_lines: u64,
}

#[derive(Serialize, Deserialize)]
struct Service {
    name: Arc<str>,
    span_s: Option<f64>,
    requests: u64,
    wait_us: u64,
    extent_enqueues: u64,
    writes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    io: Option<IoTimes>,
}

/// The count and the microseconds of reads, then of writes.
type IoTimes = [(u64, u64); 2];

impl From<&model::Server> for Server {
    fn from(server: &model::Server) -> Self {
        Self {
            name: server.name.clone(),
            state: server.state.name().into(),
            fetch_s: server.fetch_s,
            error: server.error.clone(),
            healthy: server.healthy,
            services: column(&server.services, |service| Service {
                name: service.name.clone(),
                span_s: service.span_s,
                requests: service.requests,
                wait_us: service.wait_us,
                extent_enqueues: service.extent_enqueues,
                writes: service.writes,
                io: (service.io != Default::default()).then(|| service.io.into()),
            }),
            skipped_lines: server.skipped_lines,
        }
    }
}

impl From<Server> for model::Server {
    fn from(server: Server) -> Self {
        Self {
            name: server.name,
            state: match server.state.as_str() {
                "ok" => State::Ok,
                "late" => State::Late,
                _ => State::Missing,
            },
            fetch_s: server.fetch_s,
            error: server.error,
            healthy: server.healthy,
            services: column(&server.services, |service| model::Service {
                name: service.name.clone(),
                span_s: positive(service.span_s),
                // Only findings use them, and those are recorded.
                inode_enqueues: None,
                requests: service.requests,
                wait_us: service.wait_us,
                extent_enqueues: service.extent_enqueues,
                writes: service.writes,
                io: service.io.unwrap_or_default().into(),
            }),
            skipped_lines: server.skipped_lines,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Targets {
    name: Vec<Arc<str>>,
    server: Vec<Arc<str>>,
    total_kib: Vec<Option<u64>>,
    free_kib: Vec<Option<u64>>,
    available_kib: Vec<Option<u64>>,
    total_inodes: Vec<Option<u64>>,
    free_inodes: Vec<Option<u64>>,
    exports: Vec<Option<u64>>,
    evictions: Vec<Option<u64>>,
    disk: Vec<Option<Box<IoTimes>>>,
    recovery: Vec<Option<Box<Recovery>>>,
}

#[derive(Serialize, Deserialize)]
struct Recovery {
    status: String,
    connected_clients: Option<u64>,
    completed_clients: Option<u64>,
    expected_clients: Option<u64>,
    evicted_clients: Option<u64>,
    remaining_s: Option<u64>,
}

impl Targets {
    pub fn of(all: &[TargetStatus]) -> Self {
        let recovery = |recovery: &model::Recovery| {
            Box::new(Recovery {
                status: recovery.status.clone(),
                connected_clients: recovery.connected_clients,
                completed_clients: recovery.completed_clients,
                expected_clients: recovery.expected_clients,
                evicted_clients: recovery.evicted_clients,
                remaining_s: recovery.remaining_s,
            })
        };
        Self {
            name: column(all, |status| status.target.name().into()),
            server: column(all, |status| status.server.clone()),
            total_kib: column(all, |status| status.total_kib),
            free_kib: column(all, |status| status.free_kib),
            available_kib: column(all, |status| status.available_kib),
            total_inodes: column(all, |status| status.total_inodes),
            free_inodes: column(all, |status| status.free_inodes),
            exports: column(all, |status| status.exports),
            evictions: column(all, |status| status.evictions),
            disk: column(all, |status| status.disk.map(|it| Box::new(it.into()))),
            recovery: column(all, |status| status.recovery.as_ref().map(recovery)),
        }
    }

    pub fn into_statuses(self) -> Option<Vec<TargetStatus>> {
        let status = |(at, name): (usize, &Arc<str>)| {
            Some(TargetStatus {
                target: Target::new(name.clone()),
                server: self.server.get(at)?.clone(),
                total_kib: *self.total_kib.get(at)?,
                free_kib: *self.free_kib.get(at)?,
                available_kib: *self.available_kib.get(at)?,
                total_inodes: *self.total_inodes.get(at)?,
                free_inodes: *self.free_inodes.get(at)?,
                exports: *self.exports.get(at)?,
                evictions: *self.evictions.get(at)?,
                disk: self
                    .disk
                    .get(at)
                    .and_then(|it| Some((**it.as_ref()?).into())),
                recovery: self
                    .recovery
                    .get(at)?
                    .as_ref()
                    .map(|recovery| model::Recovery {
                        status: recovery.status.clone(),
                        connected_clients: recovery.connected_clients,
                        completed_clients: recovery.completed_clients,
                        expected_clients: recovery.expected_clients,
                        evicted_clients: recovery.evicted_clients,
                        remaining_s: recovery.remaining_s,
                    }),
            })
        };
        self.name.iter().enumerate().map(status).collect()
    }
}

//! The state of a frame's servers and targets.

use std::sync::Arc;

use lltop_model::series::{Owner, Series, SeriesSet};
use lltop_model::status::{self as model, State, TargetStatus};
use lltop_model::target::Target;
use serde::{Deserialize, Serialize};

use super::legacy_series::{self, IoTimes};
use super::series::SeriesTable;
use super::{column, positive};

#[derive(Serialize, Deserialize)]
pub struct Server {
    name: Arc<str>,
    state: String,
    fetch_s: Option<f64>,
    error: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_down: bool,
    healthy: Option<bool>,
    services: Vec<Service>,
    skipped_lines: u64,
}

/// Its series are a row of the frame's `service_series`.
#[derive(Serialize, Deserialize)]
struct Service {
    name: Arc<str>,
    span_s: Option<f64>,
    // The other fields are only in formats 1 and 2.
    #[serde(default, skip_serializing)]
    requests: Option<u64>,
    #[serde(default, skip_serializing)]
    wait_us: Option<u64>,
    #[serde(default, skip_serializing)]
    extent_enqueues: Option<u64>,
    #[serde(default, skip_serializing)]
    writes: Option<u64>,
    #[serde(default, skip_serializing)]
    io: Option<IoTimes>,
}

/// The series of all services, server after server.
pub fn service_series(servers: &[model::HostStatus]) -> SeriesTable {
    let services = servers.iter().flat_map(|server| &server.services);
    SeriesTable::of(services.map(|service| &service.series))
}

/// Joins the servers with the series of their services.
pub fn into_servers(servers: Vec<Server>, series: &SeriesTable) -> Vec<model::HostStatus> {
    let mut servers = Vec::from_iter(servers.into_iter().map(model::HostStatus::from));
    let services = servers.iter_mut().flat_map(|server| &mut server.services);
    for (row, service) in services.enumerate() {
        series.read_row(Owner::Service, row, &mut service.series);
    }
    servers
}

impl From<&model::HostStatus> for Server {
    fn from(server: &model::HostStatus) -> Self {
        Self {
            name: server.name.clone(),
            state: server.state.name().into(),
            fetch_s: server.fetch_s,
            error: server.error.clone(),
            is_down: server.is_down,
            healthy: server.healthy,
            services: column(&server.services, |service| Service {
                name: service.name.clone(),
                span_s: service.span_s,
                requests: None,
                wait_us: None,
                extent_enqueues: None,
                writes: None,
                io: None,
            }),
            skipped_lines: server.skipped_lines,
        }
    }
}

impl From<Server> for model::HostStatus {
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
            is_down: server.is_down,
            healthy: server.healthy,
            services: column(&server.services, |service| model::Service {
                name: service.name.clone(),
                span_s: positive(service.span_s),
                series: legacy_series::of_service(
                    service.requests,
                    service.wait_us,
                    service.extent_enqueues,
                    service.writes,
                    service.io,
                ),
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
    recovery: Vec<Option<Box<Recovery>>>,
    series: SeriesTable,
    // The other fields are only in formats 1 and 2.
    #[serde(skip_serializing)]
    total_kib: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    free_kib: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    available_kib: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    total_inodes: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    free_inodes: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    exports: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    evictions: Vec<Option<u64>>,
    #[serde(skip_serializing)]
    disk: Vec<Option<Box<IoTimes>>>,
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
            recovery: column(all, |status| status.recovery.as_ref().map(recovery)),
            series: SeriesTable::of(all.iter().map(|status| &status.series)),
            ..Self::default()
        }
    }

    fn series_of(&self, row: usize) -> SeriesSet {
        let legacy_gauges = [
            (Series::TotalKib, &self.total_kib),
            (Series::FreeKib, &self.free_kib),
            (Series::AvailableKib, &self.available_kib),
            (Series::TotalInodes, &self.total_inodes),
            (Series::FreeInodes, &self.free_inodes),
            (Series::Exports, &self.exports),
            (Series::Evictions, &self.evictions),
        ];
        let mut set = SeriesSet::default();
        set.extend(
            (legacy_gauges.into_iter())
                .filter_map(|(series, column)| Some((series, (*column.get(row)?)?.into()))),
        );
        let disk = self.disk.get(row).and_then(|it| it.as_deref().copied());
        legacy_series::add_times(
            &mut set,
            [Series::DiskReadTime, Series::DiskWriteTime],
            disk,
        );
        self.series.read_row(Owner::Target, row, &mut set);
        set
    }

    pub fn into_statuses(self) -> Option<Vec<TargetStatus>> {
        let status = |(at, name): (usize, &Arc<str>)| {
            Some(TargetStatus {
                target: Target::new(name.clone()),
                server: self.server.get(at)?.clone(),
                series: self.series_of(at),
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

//! What a frame holds besides traffic: who answered, fill, recovery and queues.

use std::fmt;
use std::sync::Arc;

use crate::latency::IoTimes;
use crate::load::ratio;
use crate::target::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// It gave a new answer.
    Ok,
    /// Its last rates are held.
    Late,
    Missing,
}

impl State {
    /// Its name in JSON and in recordings.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    pub name: Arc<str>,
    pub state: State,
    /// How long its last answer took; while one is overdue, how long it has taken so far.
    pub fetch_s: Option<f64>,
    /// Why it is late or missing.
    pub error: Option<String>,
    /// Lustre's own `health_check`.
    pub healthy: Option<bool>,
    /// Held while the server is late, and empty while it is missing.
    pub services: Vec<Service>,
    /// Lines of its new answers that could not be read.
    pub skipped_lines: u64,
}

impl Server {
    pub fn new(name: Arc<str>, state: State) -> Self {
        Self {
            name,
            state,
            fetch_s: None,
            error: None,
            healthy: None,
            services: Vec::new(),
            skipped_lines: 0,
        }
    }
}

/// The increase in one request queue, such as `mdt` or `ost_io`, which a server's targets share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Service {
    pub name: Arc<str>,
    pub span_s: Option<f64>,
    /// True RPCs, pings included.
    pub requests: u64,
    /// Their summed wait for a thread.
    pub wait_us: u64,
    pub extent_enqueues: u64,
    /// Lock requests on files and names. `None` where targets out of view add to them.
    pub inode_enqueues: Option<u64>,
    pub writes: u64,
    /// Its `ost_read` and `ost_write` requests, from the start of their handling to the reply.
    pub io: IoTimes,
}

impl Service {
    /// Whether it serves MDTs rather than OSTs.
    pub fn is_metadata(&self) -> bool {
        self.name.starts_with("mdt")
    }

    pub fn per_s(&self, count: u64) -> Option<f64> {
        ratio(count as f64, self.span_s?)
    }

    /// RPCs a second and their mean wait in microseconds, over several services.
    pub fn combined<'a>(
        services: impl IntoIterator<Item = &'a Self>,
    ) -> (Option<f64>, Option<f64>) {
        let rates = services
            .into_iter()
            .filter_map(|service| {
                service
                    .per_s(service.requests)
                    .zip(service.per_s(service.wait_us))
            })
            .reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        (
            rates.map(|(requests, _)| requests),
            rates.and_then(|(requests, wait)| ratio(wait, requests)),
        )
    }

    /// Takes in the same service's next span.
    pub fn extend(&mut self, later: &Self) {
        self.span_s = self.span_s.zip(later.span_s).map(|(a, b)| a + b);
        self.requests = self.requests.saturating_add(later.requests);
        self.wait_us = self.wait_us.saturating_add(later.wait_us);
        self.extent_enqueues = self.extent_enqueues.saturating_add(later.extent_enqueues);
        let inode_enqueues = self.inode_enqueues.zip(later.inode_enqueues);
        self.inode_enqueues = inode_enqueues.map(|(a, b)| a.saturating_add(b));
        self.writes = self.writes.saturating_add(later.writes);
        self.io = self.io.plus(later.io);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct TargetStatus {
    pub target: Target,
    pub server: Arc<str>,
    pub total_kib: Option<u64>,
    pub free_kib: Option<u64>,
    /// Free space less what is reserved.
    pub available_kib: Option<u64>,
    pub total_inodes: Option<u64>,
    pub free_inodes: Option<u64>,
    pub recovery: Option<Recovery>,
    /// Live connections, other servers' included.
    pub exports: Option<u64>,
    /// Connections dropped by force since the target was mounted, other servers' included.
    /// Lustre counts them from 2.16.
    pub evictions: Option<u64>,
    /// Disk I/O since the last answer, with times estimated from `brw_stats`. It is held while
    /// the server is late. ZFS times no writes.
    pub disk: Option<IoTimes>,
}

/// Another target's connection to a target.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServerConnection {
    pub nid: Arc<str>,
    /// Such as `fs-MDT0000-mdtlov_UUID` or `fs-MDT0000-lwp-OST0001_UUID`.
    pub uuid: Box<str>,
}

impl ServerConnection {
    /// The target that made the connection.
    pub fn peer(&self) -> Target {
        let name = self.uuid.trim_end_matches("_UUID");
        match name.rsplit_once("-lwp-") {
            Some((mdt, peer)) => Target::new(format!("{}-{peer}", Target::new(mdt).fs())),
            None => Target::new(name.trim_end_matches("-mdtlov")),
        }
    }
}

impl TargetStatus {
    pub fn new(target: Target, server: Arc<str>) -> Self {
        Self {
            target,
            server,
            total_kib: None,
            free_kib: None,
            available_kib: None,
            total_inodes: None,
            free_inodes: None,
            recovery: None,
            exports: None,
            evictions: None,
            disk: None,
        }
    }

    /// Used over used plus available, as `lfs df` has it, for one target or several.
    pub fn fill<'a>(targets: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        let (mut used, mut available) = (0.0, 0.0);
        for status in targets {
            used += status.total_kib?.checked_sub(status.free_kib?)? as f64;
            available += status.available_kib? as f64;
        }
        ratio(used, used + available)
    }

    pub fn is_recovering(&self) -> bool {
        self.recovery.as_ref().is_some_and(Recovery::is_under_way)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Recovery {
    /// Lustre's word: `INACTIVE`, `COMPLETE`, `RECOVERING`, `WAITING` or `WAITING_FOR_CLIENTS`.
    pub status: String,
    pub connected_clients: Option<u64>,
    pub completed_clients: Option<u64>,
    pub expected_clients: Option<u64>,
    pub evicted_clients: Option<u64>,
    pub remaining_s: Option<u64>,
}

impl Recovery {
    /// `INACTIVE` is healthy: there was nobody to recover.
    pub fn is_under_way(&self) -> bool {
        !matches!(self.status.as_str(), "INACTIVE" | "COMPLETE")
    }
}

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_under_way() {
            return f.write_str("ok");
        }
        f.write_str(&self.status.to_lowercase().replace('_', " "))?;
        if let (Some(connected), Some(expected)) = (self.connected_clients, self.expected_clients) {
            write!(f, " {connected}/{expected}")?;
        }
        self.remaining_s
            .map_or(Ok(()), |seconds| write!(f, " {seconds}s left"))
    }
}

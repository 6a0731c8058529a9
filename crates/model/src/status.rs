//! The status in a frame: which hosts responded, and the space, recovery and queues of servers.

use std::fmt;
use std::sync::Arc;

use crate::load::ratio;
use crate::series::{Series, SeriesSet};
use crate::target::Target;

/// Whether a polled host responded in time for a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// It gave a new response.
    Ok,
    /// It gave no new response, so its last rates are repeated.
    Late,
    /// It does not respond, and its load is unknown.
    Missing,
}

impl State {
    /// Its name in JSON and in recordings.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The status of one polled host. That is a client when clients are read.
#[derive(Debug, Clone, PartialEq)]
pub struct HostStatus {
    /// The host as it was named.
    pub name: Arc<str>,
    /// Whether it responded in time.
    pub state: State,
    /// The seconds that its last response took or, while one is overdue, has taken so far.
    pub fetch_s: Option<f64>,
    /// Why it is late or missing.
    pub error: Option<String>,
    /// It did not respond at all, as opposed to refusing the login or the command.
    pub is_down: bool,
    /// Lustre's own `health_check`.
    pub healthy: Option<bool>,
    /// Its request queues. They are stale while the server is late, and absent while it is missing.
    pub services: Vec<Service>,
    /// The number of lines in its new responses that could not be parsed.
    pub skipped_lines: u64,
}

impl HostStatus {
    /// A host of which only the name and the state are known.
    pub fn new(name: Arc<str>, state: State) -> Self {
        Self {
            name,
            state,
            fetch_s: None,
            error: None,
            is_down: false,
            healthy: None,
            services: Vec::new(),
            skipped_lines: 0,
        }
    }
}

/// One request queue with its threads, such as `mdt` or `ost_io`, which a server's targets share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Service {
    /// Lustre's name for it.
    pub name: Arc<str>,
    /// The seconds that its increases cover.
    pub span_s: Option<f64>,
    /// Its gauges, and the increases of its counters.
    pub series: SeriesSet,
}

impl Service {
    /// Whether it serves MDTs rather than OSTs.
    pub fn is_metadata(&self) -> bool {
        self.name.starts_with("mdt")
    }

    /// Whether it does the main work of its kind of target: I/O for OSTs, metadata for MDTs.
    pub(crate) fn is_main(&self) -> bool {
        matches!(&*self.name, "ost_io" | "mdt")
    }

    /// A counter's events per second.
    pub fn rate(&self, series: Series) -> Option<f64> {
        ratio(self.series.increase(series)?.count as f64, self.span_s?)
    }

    /// The mean wait for a thread in microseconds, if at least `min_requests` RPCs were timed.
    pub fn mean_wait_us(&self, min_requests: u64) -> Option<f64> {
        let wait = self.series.increase(Series::QueueWait)?;
        wait.mean().filter(|_| wait.count >= min_requests)
    }

    /// Adds the increases of an earlier period of the same service.
    pub fn add_earlier(&mut self, earlier: &Self) {
        // A baseline has only gauges, and covers no time.
        let is_baseline = |it: &Self| it.series.increases().next().is_none();
        if is_baseline(self) {
            self.span_s = earlier.span_s;
        } else if !is_baseline(earlier) {
            self.span_s = self.span_s.zip(earlier.span_s).map(|(a, b)| a + b);
        }
        self.series.add_increases(&earlier.series);
    }
}

/// What a server reports about one of its targets, apart from the traffic.
#[derive(Debug, Clone, PartialEq)]
pub struct TargetStatus {
    /// The OST or MDT that it describes.
    pub target: Target,
    /// The server that reported it. Empty if unknown, as from the clients' counters.
    pub server: Arc<str>,
    /// Its `recovery_status`.
    pub recovery: Option<Recovery>,
    /// Its gauges, its attributes and the increases of its histograms. While the server is late,
    /// these repeat an earlier frame.
    pub series: SeriesSet,
}

/// Another target's connection to a target.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServerConnection {
    /// The NID of the server that made the connection.
    pub nid: Arc<str>,
    /// The connection's UUID, such as `fs-MDT0000-mdtlov_UUID` or `fs-MDT0000-lwp-OST0001_UUID`.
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
    /// A status with no recovery state and no series yet.
    pub fn new(target: Target, server: Arc<str>) -> Self {
        Self {
            target,
            server,
            recovery: None,
            series: SeriesSet::default(),
        }
    }

    /// The used share of the targets' space, from 0 to 1: used / (used + available), as in
    /// `lfs df`.
    pub fn fill<'a>(targets: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        let (mut used, mut available) = (0.0, 0.0);
        for status in targets {
            let kib = |series| status.series.gauge(series);
            used += kib(Series::TotalKib)?.checked_sub(kib(Series::FreeKib)?)? as f64;
            available += kib(Series::AvailableKib)? as f64;
        }
        ratio(used, used + available)
    }

    /// The used share of the targets' inodes, from 0 to 1.
    pub fn inode_use<'a>(targets: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        let (mut free, mut total) = (0.0, 0.0);
        for status in targets {
            free += status.series.gauge(Series::FreeInodes)? as f64;
            total += status.series.gauge(Series::TotalInodes)? as f64;
        }
        Some(1.0 - ratio(free, total)?)
    }

    /// Whether a recovery is running or waiting to start.
    pub fn is_recovering(&self) -> bool {
        self.recovery.as_ref().is_some_and(Recovery::is_under_way)
    }
}

/// The content of a target's `recovery_status`. A number is `None` if it was not reported.
#[derive(Debug, Clone, PartialEq)]
pub struct Recovery {
    /// Lustre's word: `INACTIVE`, `COMPLETE`, `RECOVERING`, `WAITING` or `WAITING_FOR_CLIENTS`.
    pub status: String,
    /// The clients that have reconnected.
    pub connected_clients: Option<u64>,
    /// The clients that have finished their recovery.
    pub completed_clients: Option<u64>,
    /// The clients that the target waits for, or waited for.
    pub expected_clients: Option<u64>,
    /// The clients that the recovery evicted.
    pub evicted_clients: Option<u64>,
    /// The seconds until the target stops waiting for clients.
    pub remaining_s: Option<u64>,
}

impl Recovery {
    /// Whether the recovery is unfinished. `INACTIVE` is healthy: there were no clients to recover.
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

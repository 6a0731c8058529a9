//! What a frame holds besides traffic: who answered, fill, recovery and queues.

use std::fmt;
use std::sync::Arc;

use crate::load::ratio;
use crate::series::{Series, SeriesSet};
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

/// One request queue with its threads, such as `mdt` or `ost_io`, which a server's targets share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Service {
    /// Lustre's name for it.
    pub name: Arc<str>,
    /// The time that its increases cover.
    pub span_s: Option<f64>,
    /// Its gauges, and what its counters gained.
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

    /// A counter's events a second.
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
    pub target: Target,
    /// The server that reported it. Empty if unknown, as from the clients' counters.
    pub server: Arc<str>,
    /// Its `recovery_status`.
    pub recovery: Option<Recovery>,
    /// Its gauges and attributes, and what its histograms gained. While the server is late, these
    /// repeat an earlier frame.
    pub series: SeriesSet,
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
            recovery: None,
            series: SeriesSet::default(),
        }
    }

    /// Used over used plus available, as `lfs df` has it, for one target or several.
    pub fn fill<'a>(targets: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        let (mut used, mut available) = (0.0, 0.0);
        for status in targets {
            let kib = |series| status.series.gauge(series);
            used += kib(Series::TotalKib)?.checked_sub(kib(Series::FreeKib)?)? as f64;
            available += kib(Series::AvailableKib)? as f64;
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

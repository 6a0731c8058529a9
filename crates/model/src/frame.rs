//! All that is known about a file system's load at one moment. Every view is a query on one.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::host_role::HostRole;
use crate::load::Load;
use crate::log_event::LogEvents;
use crate::mount::ShownMount;
use crate::names::Names;
use crate::observation::{Judgement, Observation};
use crate::query::{self, Origin, Query};
use crate::slice::{Cell, OpCount, Slice, Who};
use crate::source_status::SourceStatus;
use crate::status::{Server, State, TargetStatus};
use crate::target::{Kind, Target};
use crate::timeline::{Mark, Remembered};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    /// `None` for text that has no date.
    pub time: Option<Timestamp>,
    /// The median of the slices' measured spans. `None` for lifetime totals.
    pub span_s: Option<f64>,
    /// What was asked for; for saved text, the span.
    pub interval_s: Option<f64>,
    /// Whose counters were read.
    pub measured_on: HostRole,
    /// The servers or clients that were polled.
    pub hosts: Vec<Server>,
    /// The targets that some server reports now, by name.
    pub targets: Vec<TargetStatus>,
    /// Seen or discovered before, and reported by no server now.
    pub missing_targets: Vec<Target>,
    /// Targets whose deltas may fall short, through a reset or a new baseline.
    pub gaps: Vec<Target>,
    /// Clients and jobs are two views of the same traffic: never add them.
    pub clients: Traffic,
    pub jobs: Traffic,
    pub job_stats: JobStats,
    /// Targets whose jobs were read at another time than their clients, by name.
    pub late_jobs: Vec<Target>,
    /// The mounts that the hosts reported. If there are any, `clients` is made from them.
    pub mounts: Vec<ShownMount>,
    /// NIDs of Lustre servers, whose traffic is no user's doing.
    pub server_nids: Arc<BTreeSet<Arc<str>>>,
    /// What happened to targets in the last few minutes, oldest first.
    pub events: Vec<Observation>,
    /// The sources that fail or are limited, on each host. A source that works has no entry.
    pub sources: Vec<SourceStatus>,
    /// What Lustre wrote to the servers' kernel logs. Each event is in exactly one frame.
    pub log: LogEvents,
    /// What else a reader should know about how it was read, recorded or merged.
    pub notices: Vec<Observation>,
    pub names: Arc<Names>,
    pub judgement: Judgement,
}

impl Frame {
    pub fn is_complete(&self) -> bool {
        self.missing_targets.is_empty() && self.hosts.iter().all(|server| server.state == State::Ok)
    }

    /// The polled hosts that are in this state.
    pub fn hosts_in(&self, state: State) -> impl Iterator<Item = &Server> {
        self.hosts
            .iter()
            .filter(move |server| server.state == state)
    }

    pub fn max_fetch_s(&self) -> Option<f64> {
        self.hosts
            .iter()
            .filter_map(|server| server.fetch_s)
            .reduce(f64::max)
    }

    /// Some answer took longer than the interval.
    pub fn is_fetch_too_slow(&self) -> bool {
        let times = self.max_fetch_s().zip(self.interval_s);
        times.is_some_and(|(fetch_s, interval_s)| fetch_s > interval_s)
    }

    /// The table that a view of this origin is made from.
    pub fn traffic(&self, origin: Origin) -> &Traffic {
        match origin {
            Origin::JobStats => &self.jobs,
            Origin::Clients | Origin::Scheduler => &self.clients,
        }
    }

    /// Whether a slice of `jobs` covers the same period as its target's clients. Only then
    /// may its values be joined with theirs, or a job be blamed for their load.
    pub fn is_current(&self, jobs: &Shown) -> bool {
        let (target, clients) = (&jobs.slice.target, &self.clients.slices);
        let at = clients.binary_search_by(|shown| shown.slice.target.cmp(target));
        // Both may be held, as between the reads of a server that is asked less often.
        let is_alike = |clients: &Shown| {
            let spans = clients.slice.span_s.zip(jobs.slice.span_s);
            clients.fresh == jobs.fresh
                && spans.is_none_or(|(a, b)| (a - b).abs() <= period_tolerance_s(a))
        };
        self.late_jobs.binary_search(target).is_err()
            && at.map_or(jobs.fresh, |at| is_alike(&clients[at]))
    }

    /// The slices of `jobs` that are [current](Frame::is_current).
    pub fn current_jobs(&self) -> impl Iterator<Item = &Shown> {
        self.jobs.slices.iter().filter(|it| self.is_current(it))
    }

    /// Its time and span alone, which cost no query.
    pub fn timing(&self) -> Mark {
        Mark {
            time: self.time,
            span_s: self.span_s,
            ..Mark::default()
        }
    }
}

/// By how much two periods of about `span_s` may differ and still count as the same. Jobs are
/// always read a moment after clients.
pub fn period_tolerance_s(span_s: f64) -> f64 {
    (span_s / 4.0).max(0.25)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum JobStats {
    /// Not asked for, not answered yet, or not in the saved text.
    #[default]
    Unread,
    /// Read, and no target has any job.
    Off,
    On,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Traffic {
    /// By target name. A target with only a baseline has none.
    pub slices: Vec<Shown>,
    /// Empty unless cells were left out to save space.
    pub folded: Vec<Folded>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shown {
    pub slice: Arc<Slice>,
    /// False for a held slice, which gives rates but was counted in an earlier frame.
    pub fresh: bool,
}

/// One client's or job's cells that were left out, added up over targets. The same cells, added
/// up over clients, are each slice's [folded](Who::is_folded) cells, so both totals stay exact.
#[derive(Debug, Clone, PartialEq)]
pub struct Folded {
    pub who: Who,
    pub fs: Arc<str>,
    pub kind: Kind,
    pub load: Load,
    /// Some of it comes from held slices.
    pub held: bool,
}

impl Remembered for Frame {
    fn mark(&self) -> Mark {
        let total = query::run(self, &Query::by([])).total.load;
        Mark {
            bytes_per_s: total.per_s(total.bytes()),
            req_per_s: total.per_s(total.requests()),
            complete: self.is_complete(),
            ..self.timing()
        }
    }

    fn size_bytes(&self) -> usize {
        /// The allocator's share, and an id that no other frame may have.
        const OVERHEAD: usize = 48;
        let slices = self.clients.slices.iter().chain(&self.jobs.slices);
        let cells = slices.flat_map(|shown| &shown.slice.cells);
        let traffic: usize = cells
            .map(|cell| size_of::<Cell>() + cell.ops.capacity() * size_of::<OpCount>() + OVERHEAD)
            .sum();
        let folded = self.clients.folded.iter().chain(&self.jobs.folded);
        let folded: usize = folded
            .map(|folded| size_of::<Folded>() + size_of_val(&*folded.load.ops) + OVERHEAD)
            .sum();
        let mounts: usize = self
            .mounts
            .iter()
            .map(|shown| shown.mount.size_bytes())
            .sum();
        let findings = self.judgement.findings.iter().map(Observation::size_bytes);
        let findings: usize = findings.sum();
        let details = self.log.size_bytes() + size_of_val(self.sources.as_slice());
        let services = self.hosts.iter().flat_map(|server| &server.services);
        let services = services.map(|it| size_of_val(it) + it.series.size_bytes());
        let targets = (self.targets.iter()).map(|it| size_of_val(it) + it.series.size_bytes());
        traffic + folded + mounts + findings + details + targets.chain(services).sum::<usize>()
    }

    fn size_beside(&self, earlier: &Self) -> usize {
        match Arc::ptr_eq(&self.names, &earlier.names) {
            true => self.size_bytes(),
            false => self.size_bytes() + self.names.size_bytes(),
        }
    }
}

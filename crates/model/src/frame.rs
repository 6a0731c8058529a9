//! The frame: a snapshot of a file system's load. Every view is a query on a frame.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::host_role::HostRole;
use crate::lifetime::Lifetimes;
use crate::log_event::LogEvents;
use crate::mount::{self, FrameMount};
use crate::names::Names;
use crate::observation::{CollectionEvidence, Evidence, Observation, RuleResults};
use crate::source_status::SourceStatus;
use crate::status::{HostStatus, State, TargetStatus};
use crate::target::{Kind, Target};
use crate::timeline::Mark;
use crate::traffic::{FrameDelta, Origin, Traffic};
use crate::usage;

/// The traffic, status and findings of one polling interval, or of several merged ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    /// The end of the period. `None` for saved text that has no date.
    pub time: Option<Timestamp>,
    /// The median of the deltas' measured spans, in seconds. `None` for lifetime totals.
    pub span_s: Option<f64>,
    /// The requested polling interval, in seconds. For saved text, it is the span.
    pub interval_s: Option<f64>,
    /// Whose counters were read.
    pub measured_on: HostRole,
    /// The servers or clients that were polled.
    pub hosts: Vec<HostStatus>,
    /// The targets that some server reports now, sorted by name.
    pub targets: Vec<TargetStatus>,
    /// Targets that were seen or discovered before, but that no server reports now.
    pub missing_targets: Vec<Target>,
    /// Targets whose deltas may be too low because of a counter reset or a new baseline.
    pub gaps: Vec<Target>,
    /// The traffic by client. `clients` and `jobs` count the same traffic, so never add them.
    pub clients: Traffic,
    /// The traffic by job id.
    pub jobs: Traffic,
    /// Whether job statistics were read, and whether they are enabled.
    pub job_stats: JobStats,
    /// Targets whose jobs were read at a different time from their clients, sorted by name.
    pub late_jobs: Vec<Target>,
    /// The mounts that the hosts reported. If there are any, `clients` is made from them.
    pub mounts: Vec<FrameMount>,
    /// NIDs of Lustre servers, whose traffic is not caused by a user.
    pub server_nids: Arc<BTreeSet<Arc<str>>>,
    /// What happened to targets in the last few minutes, oldest first.
    pub events: Vec<Observation>,
    /// The sources that fail or are limited, on each host. A source that works has no entry.
    pub sources: Vec<SourceStatus>,
    /// What Lustre wrote to the servers' kernel logs. Each event is in exactly one frame.
    pub log: LogEvents,
    /// The totals of the counters that were first read since the last frame. Only the rules use
    /// them, so they are not kept or recorded.
    pub lifetimes: Lifetimes,
    /// Space and inodes by owner. It is read every few minutes, and each sample is in one frame.
    pub usage: Option<Arc<usage::Sample>>,
    /// Notices about how the frame was read, recorded or merged.
    pub notices: Vec<Observation>,
    /// The host, user and job names that were known when the frame was made.
    pub names: Arc<Names>,
    /// The findings of the rules on load, and the rules that lacked data.
    pub results: RuleResults,
    /// It is from a recording of format 1 or 2, whose rules accused any heavy job.
    pub has_outdated_results: bool,
    /// The file systems that it was combined from, if any. They are not recorded.
    pub sections: Vec<Section>,
}

/// One configured file system in a frame of several.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Section {
    /// Its name in the configuration.
    pub name: Arc<str>,
    /// Whether its hosts, load and findings are in the frame.
    pub is_shown: bool,
    /// The Lustre names of its targets' file systems.
    pub lustre_names: BTreeSet<String>,
    /// The hosts that were polled for it.
    pub hosts: Vec<Arc<str>>,
    /// Whether it has job statistics.
    pub job_stats: JobStats,
}

impl Frame {
    /// Whether it comes from live servers whose kernel logs are all being read.
    pub fn has_kernel_logs(&self) -> bool {
        self.measured_on == HostRole::Servers
            && self.max_fetch_s().is_some()
            && !self
                .sources
                .iter()
                .any(|it| &*it.source == LogEvents::SOURCE)
    }

    /// Whether every host responded in time, and no target or file system is missing.
    pub fn is_complete(&self) -> bool {
        self.missing_targets.is_empty()
            && self.sections.iter().all(|it| it.is_shown)
            && self.hosts.iter().all(|server| server.state == State::Ok)
    }

    /// Whether it sums up several frames.
    pub fn is_merged(&self) -> bool {
        self.notices.iter().any(|notice| {
            matches!(
                notice.evidence,
                Evidence::Collection(CollectionEvidence::FramesMerged { .. })
            )
        })
    }

    /// The targets that are reported or missing.
    pub fn known_targets(&self) -> impl Iterator<Item = &Target> {
        let reported = self.targets.iter().map(|it| &it.target);
        reported.chain(&self.missing_targets)
    }

    /// The only kind of target that was read, as with `--ost`.
    pub fn only_kind(&self) -> Option<Kind> {
        let mut kinds = self.known_targets().map(Target::kind);
        kinds.next().filter(|&first| kinds.all(|it| it == first))
    }

    /// The polled hosts that are in this state.
    pub fn hosts_in(&self, state: State) -> impl Iterator<Item = &HostStatus> {
        self.hosts
            .iter()
            .filter(move |server| server.state == state)
    }

    /// The longest response time of any host, in seconds.
    pub fn max_fetch_s(&self) -> Option<f64> {
        self.hosts
            .iter()
            .filter_map(|server| server.fetch_s)
            .reduce(f64::max)
    }

    /// Whether any response took longer than the interval.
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

    /// Whether a delta of `jobs` covers the same period as its target's clients. Only then
    /// may its values be joined with theirs, or a job be blamed for their load.
    pub fn is_current(&self, jobs: &FrameDelta) -> bool {
        let (target, clients) = (&jobs.delta.target, &self.clients.deltas);
        let at = clients.binary_search_by(|entry| entry.delta.target.cmp(target));
        // Both may be stale, for example between the reads of a server that is polled less often.
        let is_alike = |clients: &FrameDelta| {
            let spans = clients.delta.span_s.zip(jobs.delta.span_s);
            clients.fresh == jobs.fresh
                && spans.is_none_or(|(a, b)| (a - b).abs() <= period_tolerance_s(a))
        };
        self.late_jobs.binary_search(target).is_err()
            && at.map_or(jobs.fresh, |at| is_alike(&clients[at]))
    }

    /// The deltas of `jobs` that are [current](Frame::is_current).
    pub fn current_jobs(&self) -> impl Iterator<Item = &FrameDelta> {
        self.jobs.deltas.iter().filter(|it| self.is_current(it))
    }

    /// Converts a frame of client counters into the form that the rules use, with round-trip times
    /// in place of server times, and with lock waits. Use it to compare rates, not to count. `None`
    /// if the frame has no mounts.
    pub fn with_round_trips(&self) -> Option<Self> {
        (!self.mounts.is_empty()).then(|| Self {
            clients: mount::traffic_with_round_trips(&self.mounts, &self.targets),
            mounts: Vec::new(),
            ..self.clone()
        })
    }

    /// A mark with only the time and the span, which needs no query.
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

/// Whether a frame has job statistics.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum JobStats {
    /// Not requested, not received yet, or not in the saved text.
    #[default]
    Unread,
    /// Read, and no target has any job.
    Off,
    /// Read, and at least one target has a job.
    On,
}

//! Turns one server's responses into deltas. Text is parsed as it arrives, and only counters are
//! kept.

mod baseline;
mod clock;
mod delay;
mod departed;
mod filter_hints;
pub(crate) mod increase;
mod keys;
mod meaning;
mod newcomers;
mod packed;
mod read;
mod sample;
mod series;
pub(crate) mod span;
mod sparse;
mod target_counters;
mod timeline;
mod untagged;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use lltop_lustre::stats::Scanner;
use lltop_model::frame::JobStats;
use lltop_model::series::Series;
use lltop_model::status::ServerConnection;
use lltop_model::target::{Kind, Target};

use self::baseline::RESPONSES_KEPT;
use self::clock::Clock;
pub(crate) use self::filter_hints::FilterHints;
use self::keys::Keys;
use self::meaning::Meanings;
pub use self::sample::{ExportSample, JobSample};
use self::series::{CommitContext, SeriesCounters};
pub use self::span::Window;
use self::target_counters::{ResponseContext, TargetCounters};
pub(crate) use self::timeline::Position;
use self::timeline::{ResponseTimes, Times};

/// The maximum number of targets on one server. The largest known servers have 50,000 clients on 16
/// targets, and 500,000 jobs.
pub const MAX_TARGETS: usize = 8192;
/// The maximum number of client NIDs on one server.
pub const MAX_NIDS: usize = 500_000;
/// The maximum number of export records on one server, over all of its targets.
pub const MAX_EXPORTS: usize = 4_000_000;
/// The maximum number of job records in one response.
pub const MAX_JOBS: usize = 1_500_000;
/// The maximum total length of the job ids in one response, in bytes.
pub const MAX_JOB_ID_TEXT: usize = 64 << 20;

/// Why a response cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// The response exceeds one of the limits for a server.
    #[error("over the limit of {limit} {what} on one server")]
    TooMany {
        /// What was counted, such as `targets`.
        what: &'static str,
        /// The limit that was exceeded.
        limit: usize,
    },
    /// The counters are corrupt, as with `lctl` of Lustre 2.17.0 without root.
    #[error("lctl printed wrong counters, as that of Lustre 2.17.0 does without root")]
    Garbled,
}

/// Which targets are counted. The others are skipped.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Only the targets of this file system.
    pub fs: Option<String>,
    /// Only OSTs, or only MDTs.
    pub kind: Option<Kind>,
}

impl Selection {
    /// Whether `target` is selected.
    pub fn keeps(&self, target: &Target) -> bool {
        self.kind.is_none_or(|kind| kind == target.kind())
            && self.fs.as_ref().is_none_or(|fs| fs == target.fs())
    }
}

/// Which counters a response covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The exports, and the state of targets and services.
    Clients,
    /// The job statistics.
    Jobs,
    /// Saved text, which may have either or both.
    Anything,
}

impl Scope {
    /// The index of this scope's history. Responses about jobs have their own.
    pub(crate) fn index(self) -> usize {
        usize::from(self == Self::Jobs)
    }
}

/// What is kept of the responses of one scope.
#[derive(Debug, Default)]
struct History {
    clock: Clock,
    /// The read times of the last response.
    times: Times,
    /// Only the filter has the counters of some idle records.
    lacks_idle: bool,
}

/// The samples from one committed response.
#[derive(Debug, Default)]
pub struct ParsedResponse {
    /// The load by client, and the state of targets and services.
    pub clients: ExportSample,
    /// The load by job.
    pub jobs: JobSample,
    /// The server's first `snapshot_time`, which may count from boot.
    pub clock_ns: Option<u64>,
}

/// A summary of the staged response, used to decide whether to commit it.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// It has at least one parameter name.
    pub has_params: bool,
    /// It has targets or services, whether or not their counters could be read.
    pub is_server: bool,
    /// It has counters of targets that were not selected.
    pub has_other_targets: bool,
    /// It names a selected target, but has no export counters at all.
    pub lacks_exports: bool,
    /// It repeats an export, as read at another time.
    pub has_later_copies: bool,
    /// The selected targets that this or an earlier response mentions.
    pub named: Vec<Target>,
    /// The targets for which it has export counters.
    pub with_exports: Vec<Target>,
    /// The targets for which it has `job_stats`.
    pub with_jobs: Vec<Target>,
    /// How many export records it has or, without any, a guess from its targets' connections.
    pub exports: u64,
    /// The server's Lustre version, if the response has it.
    pub version: Option<String>,
}

/// The baselines of one server. Feed it a response, then commit or abandon that response.
#[derive(Debug)]
pub struct ServerCounters {
    server: Arc<str>,
    selection: Selection,
    is_lifetime: bool,
    scanner: Scanner,
    meanings: Meanings,
    nids: Keys,
    /// The number of NIDs after the last sweep, and how many `take_new_nids` has returned.
    nids_swept: usize,
    nids_reported: usize,
    targets: IndexMap<Box<str>, TargetCounters, foldhash::fast::RandomState>,
    series: SeriesCounters,
    /// Lustre 2.17.0 prints a copy of `stats` as `ldlm_stats`.
    locks_are_copies: bool,
    /// The first `snapshot_time` of the last response.
    last_clock_ns: Option<u64>,
    history: [History; 2],
    reader: read::State,
    draft: StagedResponse,
}

/// The server-wide data of the staged response.
#[derive(Debug, Default)]
struct StagedResponse {
    contents: Contents,
    clock_ns: Option<u64>,
    /// The latest activity of any job.
    newest_job_ns: Option<u64>,
    timeline: ResponseTimes,
    /// The target whose `job_stats` is being read.
    open_job_list: Option<usize>,
    healthy: Option<bool>,
    server_nids: BTreeSet<Arc<str>>,
    client_nids: BTreeSet<Arc<str>>,
    server_connections: BTreeMap<Target, BTreeSet<ServerConnection>>,
    server_uuids: usize,
    skipped_lines: u64,
    /// The number of new rows, for `stats` and for `ldlm_stats`.
    export_rows: [usize; 2],
    jobs: usize,
    job_id_bytes: usize,
    is_cut: bool,
    unusable: Option<Unusable>,
}

impl ServerCounters {
    /// Creates counters without a baseline, for the selected targets of `server`.
    pub fn new(server: Arc<str>, selection: Selection) -> Self {
        Self {
            server,
            selection,
            is_lifetime: false,
            scanner: Scanner::default(),
            meanings: Meanings::default(),
            nids: Keys::default(),
            nids_swept: 0,
            nids_reported: 0,
            targets: IndexMap::default(),
            series: SeriesCounters::default(),
            locks_are_copies: false,
            last_clock_ns: None,
            history: Default::default(),
            reader: read::State::default(),
            draft: StagedResponse::default(),
        }
    }

    /// Makes the first response yield lifetime totals, instead of only setting the baseline.
    pub fn for_lifetime(self) -> Self {
        Self {
            is_lifetime: true,
            ..self
        }
    }

    /// For an instance that reads only jobs; call it before each read. It takes the list of targets
    /// and the increases of their exports from `clients`, which reads the same server's exports.
    pub fn follow(&mut self, clients: &mut Self) {
        for (name, target_counters) in &mut self.targets {
            if !clients.targets.contains_key(name) {
                target_counters.missed_responses =
                    target_counters.missed_responses.saturating_add(1);
            }
        }
        for (name, theirs) in &mut clients.targets {
            let new = || TargetCounters::new(theirs.target.clone(), &self.server);
            self.targets
                .entry(name.clone())
                .or_insert_with(new)
                .follow(theirs);
        }
    }

    /// Returns the client NIDs that were first seen since the last call.
    pub fn take_new_nids(&mut self) -> Vec<Arc<str>> {
        let reported = std::mem::replace(&mut self.nids_reported, self.nids.len());
        self.nids.texts()[reported..].to_vec()
    }

    /// An upper bound on the cells that a commit of the staged text would produce.
    pub fn changed_records(&self) -> usize {
        let of_target = |target_counters: &TargetCounters| {
            target_counters
                .stats
                .changes()
                .max(target_counters.locks.changes())
                + target_counters.jobs.changes()
        };
        self.targets.values().map(of_target).sum()
    }

    /// Why the staged text cannot be used. It is set early, so that the rest need not be read.
    pub fn unusable(&self) -> Option<&Unusable> {
        self.draft.unusable.as_ref()
    }

    /// Discards the text since the last commit, so that a truncated response changes no baseline.
    pub fn abandon(&mut self) {
        self.reader.reset();
        self.draft = StagedResponse::default();
        self.series.abandon();
        self.targets.values_mut().for_each(TargetCounters::abandon);
        self.targets.retain(|_, target_counters| {
            !target_counters.is_blank() && target_counters.missed_responses <= RESPONSES_KEPT
        });
        self.forget_departed_clients();
    }

    /// Summarizes the text since the last commit.
    pub fn contents(&mut self) -> Contents {
        self.end_block();
        let having = |test: fn(&TargetCounters) -> bool| {
            self.targets
                .values()
                .filter(|target_counters| test(target_counters))
                .map(|target_counters| target_counters.target.clone())
                .collect::<Vec<_>>()
        };
        let with_exports = having(|target_counters| target_counters.stats.staged_records() > 0);
        Contents {
            is_server: self.draft.contents.is_server || self.series.has_service_stats(),
            lacks_exports: self.draft.contents.lacks_exports && with_exports.is_empty(),
            exports: match self
                .targets
                .values()
                .map(|target_counters| target_counters.stats.staged_records() as u64)
                .sum()
            {
                // Idle clients disconnect, and keep their records.
                0 => self
                    .targets
                    .values()
                    .filter_map(|target_counters| {
                        target_counters.draft.status.series.gauge(Series::Exports)
                    })
                    .fold(0, u64::saturating_add)
                    .saturating_mul(5),
                read => read,
            },
            named: having(|_| true),
            with_jobs: having(|target_counters| target_counters.draft.has_job_stats),
            with_exports,
            ..self.draft.contents.clone()
        }
    }

    /// Commits the staged text as a complete response, and returns its samples. `window` is `None`
    /// for saved text.
    pub fn commit(
        &mut self,
        scope: Scope,
        window: Option<Window>,
    ) -> Result<ParsedResponse, Unusable> {
        self.end_block();
        let entry = match self.draft.unusable.take() {
            Some(unusable) => Err(unusable),
            None => Ok(self.close(scope, window)),
        };
        self.abandon();
        entry
    }

    /// Whether the staged text has a record that the last response lacked, though it existed then.
    fn has_old_newcomer(&self) -> bool {
        let Some(then_ns) = self.last_clock_ns else {
            return false;
        };
        self.targets.values().any(|target_counters| {
            // Copies of `stats` are not kept as a baseline, so a staged one always looks new.
            let locks = Some(&target_counters.locks).filter(|_| !self.locks_are_copies);
            let mut baselines = [&target_counters.stats, &target_counters.jobs]
                .into_iter()
                .chain(locks);
            baselines.any(|baseline| baseline.has_old_newcomer(then_ns))
        })
    }

    fn close(&mut self, scope: Scope, window: Option<Window>) -> ParsedResponse {
        let last_seems_cut = scope == Scope::Anything && self.has_old_newcomer();
        self.end_job_list();
        let draft = &self.draft;
        let lacks_idle = self.history[Scope::Clients.index()].lacks_idle;
        let history = &mut self.history[scope.index()];
        history.times = draft.timeline.resolve(&mut history.clock, window);
        self.last_clock_ns = draft.clock_ns;
        let mut response = ResponseContext {
            server: &self.server,
            scanner: &self.scanner,
            meanings: &mut self.meanings,
            window,
            clock_ns: draft.clock_ns,
            newest_job_ns: draft.newest_job_ns,
            times: &history.times,
            is_lifetime: self.is_lifetime,
            is_cut: draft.is_cut,
            last_seems_cut,
        };
        let mut clients = ExportSample {
            healthy: draft.healthy,
            server_connections: draft.server_connections.clone(),
            server_nids: draft
                .server_nids
                .difference(&draft.client_nids)
                .cloned()
                .collect(),
            ..ExportSample::default()
        };
        let is_listed = self
            .targets
            .values()
            .any(|target_counters| target_counters.draft.has_job_stats);
        let has_exports = self
            .targets
            .values()
            .any(|target_counters| target_counters.stats.staged_records() > 0);
        let stats = match draft.jobs {
            _ if !is_listed => JobStats::Unread,
            0 => JobStats::Off,
            _ => JobStats::On,
        };
        let mut jobs = JobSample {
            stats,
            ..JobSample::default()
        };
        let mut skipped_lines = draft.skipped_lines;
        for target_counters in self.targets.values_mut() {
            if scope != Scope::Jobs {
                let is_served = target_counters.stats.staged_records() > 0
                    || target_counters.draft.status.is_recovering()
                    || (target_counters.draft.has_job_stats
                        && !(has_exports && target_counters.has_exports()));
                target_counters.missed_responses = if is_served {
                    0
                } else {
                    target_counters.missed_responses.saturating_add(1)
                };
                let lifetime =
                    target_counters.lifetime(&mut response, !self.locks_are_copies, lacks_idle);
                clients.lifetimes.targets.extend(lifetime);
                let closed = target_counters.close_exports(
                    &mut response,
                    &self.nids,
                    !self.locks_are_copies,
                );
                clients
                    .targets
                    .extend(is_served.then(|| target_counters.draft.status.clone()));
                clients
                    .gaps
                    .extend(closed.has_gap.then(|| target_counters.target.clone()));
                clients.deltas.extend(closed.delta);
                skipped_lines += closed.damaged;
            }
            if scope != Scope::Clients
                && (target_counters.has_exports() || target_counters.draft.has_job_stats)
            {
                let closed = target_counters.close_jobs(&mut response, is_listed);
                jobs.gaps
                    .extend(closed.has_gap.then(|| target_counters.target.clone()));
                jobs.deltas.extend(closed.delta);
                skipped_lines += closed.damaged;
            }
        }
        if scope == Scope::Jobs {
            jobs.skipped_lines = skipped_lines;
        } else {
            clients.skipped_lines = skipped_lines;
            let context = CommitContext {
                times: &history.times,
                scanner: &self.scanner,
                has_other_targets: draft.contents.has_other_targets,
                is_lifetime: self.is_lifetime,
            };
            self.series
                .add_lifetimes(&mut clients.lifetimes, &self.server, &context);
            clients.services = self.series.commit(&mut clients.targets, &context);
            // The server may be upgraded while we run.
            self.locks_are_copies = false;
        }
        ParsedResponse {
            clients,
            jobs,
            clock_ns: draft.clock_ns,
        }
    }
}

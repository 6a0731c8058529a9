//! One server's answers in, slices out. It is fed text as it arrives, and keeps only counters.

mod baseline;
mod book;
mod clock;
mod departed;
mod disks;
pub(crate) mod increase;
mod keys;
mod meaning;
mod newcomers;
mod packed;
mod read;
mod services;
pub(crate) mod span;
mod sparse;
mod timeline;
mod untagged;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use lltop_lustre::stats::Scanner;
use lltop_model::assemble::{Answer, JobAnswer};
use lltop_model::frame::JobStats;
use lltop_model::status::ServerConnection;
use lltop_model::target::{Kind, Target};

use self::baseline::ANSWERS_KEPT;
use self::book::{Book, Closing};
use self::clock::Clock;
use self::disks::Disks;
use self::keys::Keys;
use self::meaning::Meanings;
use self::services::Services;
pub use self::span::Window;
pub(crate) use self::sparse::Recalled;
pub(crate) use self::timeline::Mark;
use self::timeline::{Timeline, Times};

/// Limits on one server. The largest known have 50,000 clients on 16 targets, and 500,000 jobs.
pub const MAX_TARGETS: usize = 8192;
pub const MAX_NIDS: usize = 500_000;
pub const MAX_EXPORTS: usize = 4_000_000;
pub const MAX_JOBS: usize = 1_500_000;
pub const MAX_JOB_ID_TEXT: usize = 64 << 20;

/// Why an answer cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("over the limit of {limit} {what} on one server")]
    TooMany { what: &'static str, limit: usize },
    #[error("lctl printed wrong counters, as that of Lustre 2.17.0 does without root")]
    Garbled,
}

/// Which targets count. The others are read past.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub fs: Option<String>,
    pub kind: Option<Kind>,
}

impl Selection {
    pub fn keeps(&self, target: &Target) -> bool {
        self.kind.is_none_or(|kind| kind == target.kind())
            && self.fs.as_ref().is_none_or(|fs| fs == target.fs())
    }
}

/// What an answer was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Clients,
    Jobs,
    /// Saved text, which may have either or both.
    Anything,
}

impl Scope {
    /// Answers about jobs have a history of their own.
    pub(crate) fn index(self) -> usize {
        usize::from(self == Self::Jobs)
    }
}

/// What is kept of the answers of one scope.
#[derive(Debug, Default)]
struct History {
    clock: Clock,
    /// Of the last answer.
    times: Times,
    /// Only the filter has the counters of some idle records.
    lacks_idle: bool,
}

/// What a committed answer held.
#[derive(Debug, Default)]
pub struct Entry {
    pub clients: Answer,
    pub jobs: JobAnswer,
    /// The server's first `snapshot_time`, which may count from boot.
    pub clock_ns: Option<u64>,
}

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub has_params: bool,
    /// It has targets or services, whether or not their counters could be read.
    pub is_server: bool,
    /// It has counters of targets that were not selected.
    pub has_other_targets: bool,
    /// It names a selected target, but has no export counters at all.
    pub lacks_exports: bool,
    /// It repeats an export, as read at another time.
    pub has_later_copies: bool,
    /// The selected targets that it or an earlier answer says anything about.
    pub named: Vec<Target>,
    pub with_exports: Vec<Target>,
    pub with_jobs: Vec<Target>,
    /// How many export records it has or, without any, a guess from its targets' connections.
    pub exports: u64,
    pub version: Option<String>,
}

#[derive(Debug)]
pub struct Ledger {
    server: Arc<str>,
    selection: Selection,
    is_lifetime: bool,
    scanner: Scanner,
    meanings: Meanings,
    nids: Keys,
    /// How many of them were there after the last sweep, and how many have been handed out.
    nids_swept: usize,
    nids_told: usize,
    books: IndexMap<Box<str>, Book, foldhash::fast::RandomState>,
    services: Services,
    disks: Disks,
    /// Lustre 2.17.0 prints a copy of `stats` as `ldlm_stats`.
    locks_are_copies: bool,
    /// The first `snapshot_time` of the last answer.
    last_clock_ns: Option<u64>,
    history: [History; 2],
    reader: read::State,
    draft: Draft,
}

/// What the staged answer says of the server as a whole.
#[derive(Debug, Default)]
struct Draft {
    contents: Contents,
    clock_ns: Option<u64>,
    /// The latest activity of any job.
    newest_job_ns: Option<u64>,
    timeline: Timeline,
    /// The book whose `job_stats` is being read.
    open_job_list: Option<usize>,
    healthy: Option<bool>,
    server_nids: BTreeSet<Arc<str>>,
    client_nids: BTreeSet<Arc<str>>,
    server_connections: BTreeMap<Target, BTreeSet<ServerConnection>>,
    server_uuids: usize,
    skipped_lines: u64,
    /// New ones, for `stats` and for `ldlm_stats`.
    export_rows: [usize; 2],
    jobs: usize,
    job_id_bytes: usize,
    is_cut: bool,
    unusable: Option<Unusable>,
}

impl Ledger {
    pub fn new(server: Arc<str>, selection: Selection) -> Self {
        Self {
            server,
            selection,
            is_lifetime: false,
            scanner: Scanner::default(),
            meanings: Meanings::default(),
            nids: Keys::default(),
            nids_swept: 0,
            nids_told: 0,
            books: IndexMap::default(),
            services: Services::default(),
            disks: Disks::default(),
            locks_are_copies: false,
            last_clock_ns: None,
            history: Default::default(),
            reader: read::State::default(),
            draft: Draft::default(),
        }
    }

    /// Its first answer gives lifetime totals in place of a baseline.
    pub fn for_lifetime(self) -> Self {
        Self {
            is_lifetime: true,
            ..self
        }
    }

    /// For a ledger that reads only jobs, just before it does: takes over which targets the server
    /// has, and what their exports have gained, from the ledger of the same server's clients.
    pub fn follow(&mut self, clients: &mut Self) {
        for (name, book) in &mut self.books {
            if !clients.books.contains_key(name) {
                book.missed_answers = book.missed_answers.saturating_add(1);
            }
        }
        for (name, theirs) in &mut clients.books {
            let new = || Book::new(theirs.target.clone(), &self.server);
            self.books
                .entry(name.clone())
                .or_insert_with(new)
                .follow(theirs);
        }
    }

    /// The clients that it has met since the last call.
    pub fn take_new_nids(&mut self) -> Vec<Arc<str>> {
        let told = std::mem::replace(&mut self.nids_told, self.nids.len());
        self.nids.texts()[told..].to_vec()
    }

    /// The most cells that a commit of the text so far could make.
    pub fn changed_records(&self) -> usize {
        let of_book =
            |book: &Book| book.stats.changes().max(book.locks.changes()) + book.jobs.changes();
        self.books.values().map(of_book).sum()
    }

    /// Set as soon as the text so far cannot be used, so that the rest need not be read.
    pub fn unusable(&self) -> Option<&Unusable> {
        self.draft.unusable.as_ref()
    }

    /// Forgets the text since the last commit: a cut answer changes no baseline.
    pub fn abandon(&mut self) {
        self.reader.reset();
        self.draft = Draft::default();
        self.services.abandon();
        self.disks.abandon();
        self.books.values_mut().for_each(Book::abandon);
        self.books
            .retain(|_, book| !book.is_blank() && book.missed_answers <= ANSWERS_KEPT);
        self.forget_departed_clients();
    }

    /// What the text since the last commit holds.
    pub fn contents(&mut self) -> Contents {
        self.end_block();
        let having = |test: fn(&Book) -> bool| {
            self.books
                .values()
                .filter(|book| test(book))
                .map(|book| book.target.clone())
                .collect::<Vec<_>>()
        };
        let with_exports = having(|book| book.stats.sightings() > 0);
        Contents {
            is_server: self.draft.contents.is_server || self.services.is_staged(),
            lacks_exports: self.draft.contents.lacks_exports && with_exports.is_empty(),
            exports: match self
                .books
                .values()
                .map(|book| book.stats.sightings() as u64)
                .sum()
            {
                // Idle clients disconnect, and keep their records.
                0 => self
                    .books
                    .values()
                    .filter_map(|book| book.draft.status.exports)
                    .fold(0, u64::saturating_add)
                    .saturating_mul(5),
                read => read,
            },
            named: having(|_| true),
            with_jobs: having(|book| book.draft.has_job_stats),
            with_exports,
            ..self.draft.contents.clone()
        }
    }

    /// Takes the text since the last commit as a whole answer.
    pub fn commit(&mut self, scope: Scope, window: Option<Window>) -> Result<Entry, Unusable> {
        self.end_block();
        let entry = match self.draft.unusable.take() {
            Some(unusable) => Err(unusable),
            None => Ok(self.close(scope, window)),
        };
        self.abandon();
        entry
    }

    /// The text so far has a record that the last answer lacked, though it existed then.
    fn has_old_newcomer(&self) -> bool {
        let Some(then_ns) = self.last_clock_ns else {
            return false;
        };
        self.books.values().any(|book| {
            // Copies are not kept, so one that was staged is always a newcomer.
            let locks = Some(&book.locks).filter(|_| !self.locks_are_copies);
            let mut baselines = [&book.stats, &book.jobs].into_iter().chain(locks);
            baselines.any(|baseline| baseline.has_old_newcomer(then_ns))
        })
    }

    fn close(&mut self, scope: Scope, window: Option<Window>) -> Entry {
        let last_seems_cut = scope == Scope::Anything && self.has_old_newcomer();
        self.end_job_list();
        let draft = &self.draft;
        let history = &mut self.history[scope.index()];
        history.times = draft.timeline.resolve(&mut history.clock, window);
        self.last_clock_ns = draft.clock_ns;
        let mut closing = Closing {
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
        let mut clients = Answer {
            healthy: draft.healthy,
            server_connections: draft.server_connections.clone(),
            server_nids: draft
                .server_nids
                .difference(&draft.client_nids)
                .cloned()
                .collect(),
            ..Answer::default()
        };
        let is_listed = self.books.values().any(|book| book.draft.has_job_stats);
        let has_exports = self.books.values().any(|book| book.stats.sightings() > 0);
        let stats = match draft.jobs {
            _ if !is_listed => JobStats::Unread,
            0 => JobStats::Off,
            _ => JobStats::On,
        };
        let mut jobs = JobAnswer {
            stats,
            ..JobAnswer::default()
        };
        let mut skipped_lines = draft.skipped_lines;
        for book in self.books.values_mut() {
            if scope != Scope::Jobs {
                let is_served = book.stats.sightings() > 0
                    || book.draft.status.is_recovering()
                    || (book.draft.has_job_stats && !(has_exports && book.has_exports()));
                book.missed_answers = if is_served {
                    0
                } else {
                    book.missed_answers.saturating_add(1)
                };
                let closed = book.close_exports(&mut closing, &self.nids, !self.locks_are_copies);
                clients
                    .targets
                    .extend(is_served.then(|| book.draft.status.clone()));
                clients
                    .gaps
                    .extend(closed.has_gap.then(|| book.target.clone()));
                clients.slices.extend(closed.slice);
                skipped_lines += closed.damaged;
            }
            if scope != Scope::Clients && (book.has_exports() || book.draft.has_job_stats) {
                let closed = book.close_jobs(&mut closing, is_listed);
                jobs.gaps
                    .extend(closed.has_gap.then(|| book.target.clone()));
                jobs.slices.extend(closed.slice);
                skipped_lines += closed.damaged;
            }
        }
        if scope == Scope::Jobs {
            jobs.skipped_lines = skipped_lines;
        } else {
            clients.skipped_lines = skipped_lines;
            clients.services = self.services.commit(
                &history.times,
                &self.scanner,
                draft.contents.has_other_targets,
                self.is_lifetime,
            );
            self.disks.commit(&mut clients.targets, self.is_lifetime);
            // The server may be upgraded while we run.
            self.locks_are_copies = false;
        }
        Entry {
            clients,
            jobs,
            clock_ns: draft.clock_ns,
        }
    }
}

//! All that one server has said about one target.

use std::sync::Arc;

use lltop_lustre::stats::Scanner;
use lltop_model::slice::{Cell, Slice, Who};
use lltop_model::status::TargetStatus;
use lltop_model::target::Target;

use super::baseline::{Baseline, Gained};
use super::increase::Earlier;
use super::keys::Keys;
use super::meaning::Meanings;
use super::span::{Moment, Window};
use super::untagged::Balance;

/// How long an idle job stays in `job_stats`, unless `job_cleanup_interval` was changed.
const USUAL_JOB_LIFE_S: f64 = 600.0;

#[derive(Debug)]
pub(super) struct Book {
    pub target: Target,
    pub stats: Baseline,
    pub locks: Baseline,
    pub jobs: Baseline,
    pub job_ids: Keys,
    /// The jobs that moved in the last answer.
    busy_jobs: Vec<Arc<str>>,
    pub draft: Draft,
    /// Answers in a row that have not had its exports, or its jobs where there are no exports.
    pub missed_answers: u8,
    pub exports_read: Option<Reading>,
    had_locks: bool,
    pub jobs_read: Option<Reading>,
    /// When its jobs were last read, if one of them showed it.
    jobs_stamped: Option<Moment>,
    balance: Balance,
}

/// What the staged answer says, besides its records.
#[derive(Debug)]
pub(super) struct Draft {
    pub status: TargetStatus,
    /// The first `snapshot_time` of its exports.
    pub exports_clock_ns: Option<u64>,
    /// That of its own `stats`, which stand in for the time at which its jobs were read.
    pub target_clock_ns: Option<u64>,
    /// The latest activity of any of its jobs.
    pub newest_job_ns: Option<u64>,
    pub has_job_stats: bool,
    /// The text ended in the middle of this target.
    pub is_cut: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    moment: Moment,
    pub is_whole: bool,
}

/// What is the same for all targets of one answer.
pub(super) struct Closing<'a> {
    pub server: &'a Arc<str>,
    pub scanner: &'a Scanner,
    pub meanings: &'a mut Meanings,
    pub window: Option<Window>,
    /// The first `snapshot_time` in the answer.
    pub clock_ns: Option<u64>,
    /// A first answer counts from zero, in place of being a baseline.
    pub is_lifetime: bool,
    pub is_cut: bool,
    pub last_seems_cut: bool,
}

#[derive(Debug, Default)]
pub(super) struct Closed {
    pub slice: Option<Slice>,
    pub has_gap: bool,
    pub damaged: u64,
}

impl Draft {
    fn new(target: &Target, server: &Arc<str>) -> Self {
        let status = TargetStatus::new(target.clone(), server.clone());
        Self {
            status,
            exports_clock_ns: None,
            target_clock_ns: None,
            newest_job_ns: None,
            has_job_stats: false,
            is_cut: false,
        }
    }
}

impl Closing<'_> {
    /// The span since `earlier`, and what its records are held against.
    fn since(&self, earlier: Option<Reading>, now: Moment) -> (Option<f64>, Option<Earlier>) {
        match earlier {
            Some(earlier) => (
                now.since(earlier.moment),
                Some(Earlier {
                    clock_ns: now.clock_at(earlier.moment),
                    was_whole: earlier.is_whole,
                    seems_cut: self.last_seems_cut,
                }),
            ),
            None => (
                None,
                self.is_lifetime.then_some(Earlier {
                    clock_ns: None,
                    was_whole: true,
                    seems_cut: false,
                }),
            ),
        }
    }

    fn add(&mut self, cell: &mut Cell, gained: &Gained) {
        self.meanings.add(cell, gained.record, self.scanner);
        cell.extra_span_s = cell.extra_span_s.max(gained.extra_span_s);
    }
}

impl Book {
    pub fn new(target: Target, server: &Arc<str>) -> Self {
        Self {
            draft: Draft::new(&target, server),
            target,
            stats: Baseline::default(),
            locks: Baseline::default(),
            jobs: Baseline::default(),
            job_ids: Keys::default(),
            busy_jobs: Vec::new(),
            missed_answers: 0,
            exports_read: None,
            had_locks: false,
            jobs_read: None,
            jobs_stamped: None,
            balance: Balance::default(),
        }
    }

    pub fn has_exports(&self) -> bool {
        self.exports_read.is_some()
    }

    pub fn is_blank(&self) -> bool {
        self.exports_read.is_none() && self.jobs_read.is_none()
    }

    /// Forgets whatever is still staged.
    pub fn abandon(&mut self) {
        for baseline in [&mut self.stats, &mut self.locks, &mut self.jobs] {
            if baseline.sightings() > 0 {
                baseline.abandon();
            }
        }
        self.draft = Draft::new(&self.target, &self.draft.status.server);
    }

    /// Commits the exports of an answer, even one that lacks this target: what it gains on its
    /// return is then set against the time since this answer.
    pub fn close_exports(
        &mut self,
        closing: &mut Closing,
        nids: &Keys,
        locks_are_sound: bool,
    ) -> Closed {
        let is_present = self.stats.sightings() > 0;
        if !is_present && !self.has_exports() {
            return Closed::default();
        }
        let moment = Moment {
            clock_ns: self.draft.exports_clock_ns.or(closing.clock_ns),
            window: closing.window,
        };
        let (span_s, earlier) = closing.since(self.exports_read, moment);
        let mut cells: Vec<(usize, Cell)> = Vec::new();
        let cell_of = |row: usize| (row, Cell::new(Who::Client(nids.text(row).clone())));
        let stats = self
            .stats
            .commit(earlier, span_s.unwrap_or(0.0) as f32, |gained| {
                let (row, mut cell) = cell_of(gained.row);
                closing.add(&mut cell, &gained);
                cells.push((row, cell));
            });
        cells.sort_by_key(|(row, _)| *row);

        let has_locks = locks_are_sound && self.locks.sightings() > 0;
        let locks_known = has_locks && (self.had_locks || closing.is_lifetime);
        if !locks_are_sound {
            self.locks = Baseline::default();
        }
        let with_stats = cells.len();
        let locks = self.locks.commit(
            earlier.filter(|_| locks_known),
            span_s.unwrap_or(0.0) as f32,
            |gained| {
                let at = cells[..with_stats]
                    .binary_search_by_key(&gained.row, |(row, _)| *row)
                    .unwrap_or_else(|_| {
                        cells.push(cell_of(gained.row));
                        cells.len() - 1
                    });
                closing.add(&mut cells[at].1, &gained);
            },
        );
        cells.sort_by_key(|(row, _)| *row);
        self.had_locks = has_locks || (self.had_locks && !is_present);
        self.exports_read = Some(Reading {
            moment,
            is_whole: is_present && !closing.is_cut,
        });

        let cells = cells
            .into_iter()
            .map(|(_, cell)| cell)
            .filter(|cell| !cell.is_idle())
            .collect();
        let slice = Slice {
            target: self.target.clone(),
            server: closing.server.clone(),
            span_s,
            locks_known,
            cells,
        };
        let slice = Some(slice).filter(|_| is_present && earlier.is_some());
        if let Some(slice) = slice
            .as_ref()
            .filter(|_| self.jobs_read.is_some() || closing.is_lifetime)
        {
            self.balance.add_exports(slice);
        }
        let has_gap = is_present
            && (slice.is_none()
                || stats.has_gap
                || stats.has_vanished
                || locks.has_gap
                || self.draft.is_cut);
        Closed {
            slice,
            has_gap,
            damaged: stats.damaged + locks.damaged,
        }
    }

    /// `is_listed`: the answer has some target's `job_stats`, so one that it lacks is empty.
    pub fn close_jobs(&mut self, closing: &mut Closing, is_listed: bool) -> Closed {
        // A job's own `snapshot_time` is its last activity, so the time comes from its neighbours.
        let exports_clock_ns = self
            .exports_read
            .and_then(|reading| reading.moment.clock_ns);
        let clock_ns = self
            .draft
            .exports_clock_ns
            .or(self.draft.target_clock_ns)
            .or(closing.clock_ns)
            .or(exports_clock_ns.filter(|_| closing.window.is_some()));
        let moment = Moment {
            clock_ns,
            window: closing.window,
        };
        let is_present = self.missed_answers == 0 || self.draft.has_job_stats;
        let (span_s, earlier) = closing.since(self.jobs_read, moment);
        // Other targets' jobs are read in between, and may take longer than they did last time.
        let stamped = moment.moved_to(self.draft.newest_job_ns);
        let was_stamped = std::mem::replace(&mut self.jobs_stamped, stamped);
        let stamped_span_s = stamped
            .zip(was_stamped)
            .and_then(|(now, then)| now.by_server(then));
        let span_s = stamped_span_s.or(span_s);
        let is_timed = self
            .jobs_read
            .is_some_and(|read| moment.by_server(read.moment).is_some());
        let were_busy = std::mem::take(&mut self.busy_jobs);
        let mut cells = Vec::new();
        let losses = self
            .jobs
            .commit(earlier, span_s.unwrap_or(0.0) as f32, |gained| {
                let id = self.job_ids.text(gained.row);
                let mut cell = Cell::new(Who::Job(id.clone()));
                closing.add(&mut cell, &gained);
                if !cell.is_idle() {
                    cells.push(cell);
                    self.busy_jobs.push(id.clone());
                }
            });
        // A job can do its last work and expire within a span that is longer than its idle life.
        let is_gone = |id: &Arc<str>| self.jobs.is_missed(self.job_ids.intern(id));
        let has_lost_jobs = losses.has_vanished
            && (span_s > Some(USUAL_JOB_LIFE_S) || were_busy.iter().any(is_gone));
        self.jobs.forget_expired(&mut self.job_ids);
        self.jobs_read = Some(Reading {
            moment,
            is_whole: is_listed && is_present && !closing.is_cut,
        });

        let mut slice = Slice {
            target: self.target.clone(),
            server: closing.server.clone(),
            span_s,
            locks_known: false,
            cells,
        };
        self.balance.settle(&mut slice, is_timed);
        let is_measured = is_listed && is_present && earlier.is_some();
        let has_gap = is_listed && is_present && (losses.has_gap || has_lost_jobs);
        Closed {
            slice: is_measured.then_some(slice),
            has_gap,
            damaged: losses.damaged,
        }
    }
}

//! The counters of one target on one server.

mod exports;
mod jobs;

use std::sync::Arc;

use lltop_lustre::stats::Scanner;
use lltop_model::delta::{Cell, TargetDelta, Who};
use lltop_model::status::TargetStatus;
use lltop_model::target::Target;

use super::baseline::{Baseline, RecordIncrease, Step};
use super::delay::Delay;
use super::increase::PreviousReading;
use super::keys::Keys;
use super::meaning::Meanings;
use super::newcomers::Totals;
use super::span::{Moment, Spans, Window};
use super::timeline::{Position, Times, seconds_between};
use super::untagged::Balance;

#[derive(Debug)]
pub(super) struct TargetCounters {
    pub target: Target,
    pub stats: Baseline,
    pub locks: Baseline,
    pub jobs: Baseline,
    pub job_ids: Keys,
    /// The jobs whose counters changed in the last response.
    busy_jobs: Vec<Arc<str>>,
    pub draft: StagedTarget,
    /// The number of consecutive responses without its exports or, if there are no exports, without
    /// its jobs.
    pub missed_responses: u8,
    pub exports_read: Option<TargetRead>,
    had_locks: bool,
    pub jobs_read: Option<TargetRead>,
    /// The delay at the end of the last `job_stats`, which is where Lustre adds new jobs.
    jobs_end: Delay,
    pub totals: Totals,
    /// Its first exports were incomplete, and `totals` has not been used in their place yet.
    needs_lifetime_load: bool,
    /// What its exports have gained since its jobs were last read.
    exports_gain: Option<Cell>,
    balance: Balance,
}

/// The target's data in the staged response, other than its records.
#[derive(Debug)]
pub(super) struct StagedTarget {
    pub status: TargetStatus,
    /// The first `snapshot_time` of its exports.
    pub exports_clock: Option<(u64, Position)>,
    /// The `snapshot_time` of its own `stats`, which are read just before the jobs.
    pub target_clock: Option<(u64, Position)>,
    pub jobs_end: Option<Position>,
    /// The latest activity of any of its jobs.
    pub newest_job_ns: Option<u64>,
    /// A saved file ends with its exports, or with its jobs.
    pub exports_end_file: bool,
    pub jobs_end_file: bool,
    pub has_job_stats: bool,
    /// The text ended in the middle of this target.
    pub is_cut: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct TargetRead {
    moment: Moment,
    /// The time from which the delays of its records count, free of clock steps.
    pub base_ns: Option<i128>,
    /// It had the list of records, without a sign of a cut.
    pub is_whole: bool,
    /// How many responses so far were whole.
    pub whole_responses: u8,
    /// Its list ended with a saved file, and may have been cut there.
    is_open_ended: bool,
    /// Used instead of the clock in saved text that has only jobs.
    newest_job_ns: Option<u64>,
}

/// The context that all targets share while one response is committed.
pub(super) struct ResponseContext<'a> {
    pub server: &'a Arc<str>,
    pub scanner: &'a Scanner,
    pub meanings: &'a mut Meanings,
    pub window: Option<Window>,
    /// The first `snapshot_time` in the response.
    pub clock_ns: Option<u64>,
    pub newest_job_ns: Option<u64>,
    pub times: &'a Times,
    /// A first response counts from zero, in place of being a baseline.
    pub is_lifetime: bool,
    pub is_cut: bool,
    pub last_seems_cut: bool,
}

#[derive(Debug, Default)]
pub(super) struct Closed {
    pub delta: Option<TargetDelta>,
    pub has_gap: bool,
    pub damaged: u64,
}

impl StagedTarget {
    fn new(target: &Target, server: &Arc<str>) -> Self {
        let status = TargetStatus::new(target.clone(), server.clone());
        Self {
            status,
            exports_clock: None,
            target_clock: None,
            jobs_end: None,
            newest_job_ns: None,
            exports_end_file: false,
            jobs_end_file: false,
            has_job_stats: false,
            is_cut: false,
        }
    }
}

impl TargetRead {
    /// The time between the two base times.
    fn since(self, earlier: Self) -> Option<f64> {
        seconds_between(earlier.base_ns, self.base_ns).or_else(|| self.moment.since(earlier.moment))
    }

    /// The `start_time` from which a record is newer than `earlier`. If the clock stepped back,
    /// this is less than the clock's value at that time.
    fn clock_at(self, earlier: Self) -> Option<u64> {
        let now = self.moment.clock_ns.zip(self.since(earlier));
        let counted_back = now.map(|(now_ns, span_s)| now_ns.saturating_sub((span_s * 1e9) as u64));
        // Jobs that were cut off may have started after the last activity of those that were not.
        let newest_job_ns = earlier.newest_job_ns.filter(|_| earlier.is_whole);
        let then_ns = earlier.moment.clock_ns.or(newest_job_ns);
        counted_back.into_iter().chain(then_ns).min()
    }
}

impl<'a> ResponseContext<'a> {
    /// `clock` is the target's own first time, if the response has one.
    fn reading(
        &self,
        clock: Option<(u64, Position)>,
        last: Option<TargetRead>,
        is_whole: bool,
    ) -> TargetRead {
        let is_whole = is_whole && !self.is_cut;
        TargetRead {
            moment: Moment {
                clock_ns: clock.map(|it| it.0).or(self.clock_ns),
                window: self.window,
            },
            base_ns: self.times.at_ns(clock.map(|it| it.1).unwrap_or_default()),
            is_whole,
            whole_responses: (last.map_or(0, |it| it.whole_responses))
                .saturating_add(is_whole.into()),
            is_open_ended: false,
            newest_job_ns: None,
        }
    }

    /// The span from `last` to `now`, and what the records are compared with.
    fn step(&self, last: Option<TargetRead>, now: TargetRead) -> (Option<Spans>, Step<'a>) {
        let span_s = last.and_then(|last| now.since(last));
        let earlier = match last {
            Some(last) => Some(PreviousReading {
                clock_ns: now.clock_at(last),
                // One response can skip a record. Two that lack it show that it did not exist.
                was_whole: last.is_whole && last.whole_responses > 1,
                seems_cut: self.last_seems_cut,
            }),
            None => self.is_lifetime.then_some(PreviousReading {
                clock_ns: None,
                was_whole: true,
                seems_cut: false,
            }),
        };
        let step = Step {
            earlier,
            was_open_ended: last.is_some_and(|last| last.is_open_ended),
            span_s: span_s.unwrap_or(0.0) as f32,
            clock_ns: now.moment.clock_ns,
            base_ns: now.base_ns,
            times: self.times,
        };
        (span_s.map(Spans::new), step)
    }

    /// Makes the cell for an increase. `then` is the delay to assume if the record has no previous
    /// reading.
    fn cell(
        &mut self,
        who: Who,
        gained: &RecordIncrease,
        spans: Option<Spans>,
        then: Delay,
    ) -> Cell {
        let mut cell = Cell::new(who);
        self.meanings.add(&mut cell, gained.record, self.scanner);
        let then = gained.then.unwrap_or(then);
        cell.extra_span_s = spans.map_or(0.0, |spans| spans.extra_s(then, gained.now));
        cell
    }

    fn totals_gain(&mut self, totals: &Totals) -> Option<Cell> {
        let mut cell = Cell::new(Who::Folded);
        self.meanings.add(&mut cell, &totals.gain()?, self.scanner);
        Some(cell)
    }
}

impl TargetCounters {
    pub fn new(target: Target, server: &Arc<str>) -> Self {
        Self {
            draft: StagedTarget::new(&target, server),
            target,
            stats: Baseline::default(),
            locks: Baseline::default(),
            jobs: Baseline::default(),
            job_ids: Keys::default(),
            busy_jobs: Vec::new(),
            missed_responses: 0,
            exports_read: None,
            had_locks: false,
            jobs_read: None,
            jobs_end: Delay::default(),
            totals: Totals::default(),
            needs_lifetime_load: false,
            exports_gain: None,
            balance: Balance::default(),
        }
    }

    pub fn has_exports(&self) -> bool {
        self.exports_read.is_some()
    }

    pub fn is_blank(&self) -> bool {
        self.exports_read.is_none() && self.jobs_read.is_none()
    }

    /// Takes what the jobs need from the same target in the instance that reads the exports.
    pub fn follow(&mut self, clients: &mut Self) {
        (self.exports_read, self.missed_responses) =
            (clients.exports_read, clients.missed_responses);
        self.balance.take_exports(&mut clients.balance);
        if let Some(gain) = clients
            .exports_gain
            .take()
            .filter(|_| self.jobs_read.is_some())
        {
            self.exports_gain
                .get_or_insert(Cell::new(Who::Folded))
                .add(&gain);
        }
    }

    /// Forgets whatever is still staged.
    pub fn abandon(&mut self) {
        for baseline in [&mut self.stats, &mut self.locks, &mut self.jobs] {
            baseline.abandon();
        }
        self.totals.abandon();
        self.draft = StagedTarget::new(&self.target, &self.draft.status.server);
    }
}

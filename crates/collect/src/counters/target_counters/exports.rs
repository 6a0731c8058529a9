//! Turns a target's staged exports into a delta.

use lltop_model::delta::{Cell, TargetDelta, Who};
use lltop_model::lifetime::TargetLifetime;
use lltop_model::series::SeriesSet;
use lltop_model::target::Kind;

use super::{Closed, ResponseContext, TargetCounters};
use crate::counters::baseline::{Baseline, BaselineOrigin, Losses, Step};
use crate::counters::delay::Delay;
use crate::counters::keys::Keys;
use crate::counters::newcomers::Remainder;
use crate::counters::span::Spans;

/// What one record gained.
struct Part {
    row: usize,
    origin: BaselineOrigin,
    cell: Cell,
}

impl Part {
    fn is_proven(&self) -> bool {
        matches!(self.origin, BaselineOrigin::Known | BaselineOrigin::New)
    }
}

impl TargetCounters {
    /// The totals of the staged exports, if they are read for the first time.
    ///
    /// If `lacks_idle`, a filter has kept most of them back. They still show the mean times, but
    /// the load is then taken from the target's own totals, once those have been read.
    pub fn lifetime(
        &mut self,
        response: &mut ResponseContext,
        locks_are_sound: bool,
        lacks_idle: bool,
    ) -> Option<TargetLifetime> {
        let is_first =
            !self.has_exports() && self.stats.staged_records() > 0 && !response.is_lifetime;
        let total = match is_first {
            true => self.stats.staged_total(),
            false => self
                .totals
                .last()
                .filter(|_| self.needs_lifetime_load)?
                .clone(),
        };
        self.needs_lifetime_load = is_first && lacks_idle;
        let mut traffic = Cell::new(Who::Folded);
        response
            .meanings
            .add(&mut traffic, &total, response.scanner);
        // Failed lookups are part of an MDT's load, and count only as lock requests.
        if is_first && locks_are_sound && self.target.kind() == Kind::Mdt {
            let locks = self.locks.staged_total();
            response
                .meanings
                .add(&mut traffic, &locks, response.scanner);
        }
        Some(TargetLifetime {
            target: self.target.clone(),
            span_s: total
                .age_s(response.clock_ns)
                .filter(|_| !self.needs_lifetime_load),
            traffic,
            series: SeriesSet::default(),
        })
    }

    /// Commits the exports of a response, even one that lacks this target. When the target returns,
    /// its increase is then divided by the time since this response.
    pub fn close_exports(
        &mut self,
        response: &mut ResponseContext,
        nids: &Keys,
        locks_are_valid: bool,
    ) -> Closed {
        let is_present = self.stats.staged_records() > 0;
        if !is_present && !self.has_exports() {
            return Closed::default();
        }
        let last = self.exports_read;
        let mut reading = response.reading(self.draft.exports_clock, last, is_present);
        reading.is_open_ended = self.draft.exports_end_file;
        self.exports_read = Some(reading);
        let (spans, step) = response.step(last, reading);

        let (mut parts, mut stats) = commit(&mut self.stats, step, spans, response, nids);
        if !parts.iter().all(Part::is_proven) {
            let totals = Vec::from_iter(response.totals_gain(&self.totals));
            let known = parts.iter().filter(|part| part.is_proven());
            let mut remainder = Remainder::new(totals, known.map(|part| &part.cell));
            if response.window.is_none() && last.is_some_and(|last| last.is_whole) {
                remainder.allow_few_requests();
            }
            parts.retain(|part| {
                let counts = part.is_proven() || remainder.admit(&part.cell, part.origin);
                stats.has_gap |= !counts;
                counts
            });
        }
        parts.sort_by_key(|part| part.row);

        let has_locks = locks_are_valid && self.locks.staged_records() > 0;
        let locks_known = has_locks && (self.had_locks || response.is_lifetime);
        self.had_locks = has_locks || (self.had_locks && !is_present);
        if !locks_are_valid {
            self.locks = Baseline::default();
        }
        let locks_step = Step {
            earlier: step.earlier.filter(|_| locks_known),
            ..step
        };
        let (lock_parts, locks) = commit(&mut self.locks, locks_step, spans, response, nids);
        let has_unproven_locks = add_locks(&mut parts, lock_parts, spans);

        let cells = parts.into_iter().map(|part| part.cell);
        let delta = TargetDelta {
            target: self.target.clone(),
            server: response.server.clone(),
            span_s: spans.map(|spans| spans.delta_s),
            locks_known,
            cells: cells.filter(|cell| !cell.is_idle()).collect(),
        };
        let delta = Some(delta).filter(|_| is_present && step.earlier.is_some());
        if let Some(delta) = &delta {
            let total = delta.total();
            let gain = self.exports_gain.get_or_insert(Cell::new(Who::Folded));
            gain.add(&total);
            self.balance.add_exports(&total, delta.span_s);
        }
        let has_gap = is_present
            && (delta.is_none()
                || stats.has_gap
                || stats.has_vanished
                || locks.has_gap
                || has_unproven_locks
                || self.draft.is_cut);
        self.balance.close_exports(has_gap, response.window);
        Closed {
            delta,
            has_gap,
            damaged: stats.damaged + locks.damaged,
        }
    }
}

fn commit(
    baseline: &mut Baseline,
    step: Step,
    spans: Option<Spans>,
    response: &mut ResponseContext,
    nids: &Keys,
) -> (Vec<Part>, Losses) {
    let mut parts = Vec::new();
    // A new export did not yet exist when the one above it was last read.
    let mut above = Delay::default();
    let losses = baseline.commit(step, |gained| {
        let who = Who::Client(nids.text(gained.row).clone());
        let (row, origin) = (gained.row, gained.origin);
        let cell = response.cell(who, &gained, spans, above);
        above = (gained.then.filter(|then| then.seconds >= 0.0)).unwrap_or(above);
        parts.push(Part { row, origin, cell });
    });
    (parts, losses)
}

/// `parts` is sorted by row, and stays so. Returns whether any locks were left out.
fn add_locks(parts: &mut Vec<Part>, lock_parts: Vec<Part>, spans: Option<Spans>) -> bool {
    let (with_stats, mut has_left_out) = (parts.len(), false);
    for locks in lock_parts.into_iter().filter(|it| !it.cell.is_idle()) {
        let at = parts[..with_stats].binary_search_by_key(&locks.row, |part| part.row);
        let stats = (at.ok().map(|at| &mut parts[at])).filter(|it| !it.cell.is_idle());
        // A client's `stats` and `ldlm_stats` are created together.
        let is_new_client = stats
            .as_ref()
            .is_some_and(|it| it.origin != BaselineOrigin::Known);
        let has_same_span = |stats: &&mut Part| {
            spans.is_none_or(|it| it.are_alike(stats.cell.extra_span_s, locks.cell.extra_span_s))
        };
        if !locks.is_proven() && locks.origin != BaselineOrigin::Likely && !is_new_client {
            has_left_out = true;
        } else if let Some(stats) = stats.filter(has_same_span) {
            stats.cell.add(&locks.cell);
            stats.cell.ops.sort_unstable_by_key(|counted| counted.op);
        } else {
            parts.push(locks);
        }
    }
    parts.sort_by_key(|part| part.row);
    has_left_out
}

//! Turns a target's staged jobs into a delta.

use std::sync::Arc;

use lltop_model::delta::{TargetDelta, Who};

use super::{Closed, ResponseContext, TargetCounters, TargetRead};
use crate::counters::baseline::BaselineOrigin;
use crate::counters::delay::Delay;
use crate::counters::newcomers::Remainder;
use crate::counters::untagged::JobRead;

/// How long an idle job stays in `job_stats`, unless `job_cleanup_interval` was changed.
const USUAL_JOB_LIFE_S: f64 = 600.0;
/// A job that was active within this many seconds is not about to expire.
const RECENT_S: u32 = 60;
/// A longer delay in saved text means that the two times come from different clocks.
const MAX_DELAY_S: f64 = 3600.0;

impl TargetCounters {
    fn jobs_reading(&self, response: &ResponseContext, is_whole: bool) -> TargetRead {
        // A job's own `snapshot_time` is its last activity, so the base time comes from its neighbours.
        let clock = self.draft.exports_clock.or(self.draft.target_clock);
        let mut reading = response.reading(clock, self.jobs_read, is_whole);
        let exports = self.exports_read.filter(|_| response.window.is_some());
        let clock_ns = &mut reading.moment.clock_ns;
        *clock_ns = clock_ns.or(exports.and_then(|it| it.moment.clock_ns));
        reading.newest_job_ns = response.newest_job_ns;
        reading.is_open_ended =
            self.draft.jobs_end_file || (response.window.is_none() && !self.draft.has_job_stats);
        reading
    }

    /// See [`JobRead::delay_s`]. `end` is the delay at the end of its list.
    fn jobs_delay_s(&self, response: &ResponseContext, end: Delay) -> f64 {
        if response.window.is_some() {
            return f64::from(end.seconds).max(0.0) + f64::from(u8::from(end.is_rough));
        }
        // Saved files may have been read in any order, so only a job's activity shows a delay.
        let times = self.draft.newest_job_ns.zip(self.draft.exports_clock);
        let delay_s =
            times.map(|(job_ns, (exports_ns, _))| job_ns.saturating_sub(exports_ns) as f64 / 1e9);
        delay_s.filter(|&it| it < MAX_DELAY_S).unwrap_or(0.0)
    }

    /// `is_listed` means that the response has the `job_stats` of some target, so a missing one is
    /// empty.
    pub fn close_jobs(&mut self, response: &mut ResponseContext, is_listed: bool) -> Closed {
        let is_present = self.missed_responses == 0 || self.draft.has_job_stats;
        let reading = self.jobs_reading(response, is_listed && is_present);
        let last = self.jobs_read.replace(reading);
        let (mut spans, step) = response.step(last, reading);

        // The delta runs from the end of one list to the end of the next.
        let end = self.draft.jobs_end;
        let end = end.map_or(Delay::default(), |it| {
            response.times.delay(it, reading.base_ns)
        });
        let last_end = std::mem::replace(&mut self.jobs_end, end);
        if let Some(spans) = &mut spans {
            spans.delta_s = spans.of_record(last_end, end).unwrap_or(spans.base_s);
        }
        let span_s = spans.map(|spans| spans.delta_s);

        let has_jobs = self.jobs.staged_records() > 0;
        // A baseline has no increases to show which jobs are busy.
        let recent = last.is_none().then(|| self.jobs.recently_active(RECENT_S));
        let recent = recent
            .into_iter()
            .flatten()
            .map(|row| self.job_ids.text(row).clone());
        let recent = Vec::from_iter(recent);
        let (mut cells, mut unproven) = (Vec::new(), Vec::new());
        let mut losses = self.jobs.commit(step, |gained| {
            let who = Who::Job(self.job_ids.text(gained.row).clone());
            let cell = response.cell(who, &gained, spans, last_end);
            match gained.origin {
                _ if cell.is_idle() => {}
                BaselineOrigin::Known | BaselineOrigin::New => cells.push(cell),
                origin => unproven.push((cell, origin)),
            }
        });
        let exports_gain = self.exports_gain.take();
        // In saved text, the totals may have been read at any other time.
        let has_totals = response.window.is_some() && self.totals.is_unbroken();
        let totals_gain = response.totals_gain(&self.totals);
        if !unproven.is_empty() {
            let totals = totals_gain.clone().into_iter();
            let mut remainder = Remainder::new(totals.chain(exports_gain).collect(), cells.iter());
            for (cell, origin) in unproven {
                match remainder.admit(&cell, origin) {
                    true => cells.push(cell),
                    false => losses.has_gap = true,
                }
            }
        }
        self.totals.commit();

        let busy = cells.iter().filter_map(|cell| match &cell.who {
            Who::Job(id) => Some(id.clone()),
            _ => None,
        });
        let were_busy = std::mem::replace(&mut self.busy_jobs, busy.chain(recent).collect());
        // A job can do its last work and expire within one span, if the span is longer than the
        // cleanup interval.
        let is_gone = |id: &Arc<str>| self.jobs.is_missed(self.job_ids.intern(id));
        let has_lost_jobs = losses.has_vanished
            && (span_s > Some(USUAL_JOB_LIFE_S) || were_busy.iter().any(is_gone));
        self.jobs.forget_expired(&mut self.job_ids);

        let mut delta = TargetDelta {
            target: self.target.clone(),
            server: response.server.clone(),
            span_s,
            locks_known: false,
            cells,
        };
        let is_measured = is_listed && is_present && step.earlier.is_some();
        let has_gap = is_listed && is_present && (losses.has_gap || has_lost_jobs);
        let read = JobRead {
            has_gap,
            window: response.window,
            delay_s: has_jobs.then(|| self.jobs_delay_s(response, end)),
            totals: totals_gain.filter(|_| has_totals),
        };
        let has_left_out = self
            .balance
            .settle(is_measured.then_some(&mut delta), &read);
        Closed {
            delta: is_measured.then_some(delta),
            has_gap: has_gap || has_left_out,
            damaged: losses.damaged,
        }
    }
}

//! The usual values of each timer: earlier in this run, over its lifetime, and in earlier weeks.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::observation::Reference;
use lltop_model::op::Op;

use super::sample::{Meter, Sample};
use super::times::{Comparison, Times};

/// The values from earlier in the run are a mean over about this long.
const MEMORY_S: f64 = 1800.0;

/// One job may have run for this long, and so have made most of a lifetime's requests.
const LONG_JOB_S: f64 = 12.0 * 3600.0;

/// The usual values of all timers.
#[derive(Default)]
pub(super) struct UsualTimes(BTreeMap<Meter, History>);

#[derive(Default)]
struct History {
    /// Only from frames in which it was not elevated.
    earlier: Times,
    lifetime: Times,
    earlier_weeks: Times,
    /// All that were timed in this run, elevated or not.
    requests_in_run: f64,
}

impl History {
    /// The reference from before this run.
    fn long_term(&self) -> (&Times, Reference) {
        match self.earlier_weeks.ops.is_empty() {
            true => (&self.lifetime, Reference::Lifetime),
            false => (&self.earlier_weeks, Reference::EarlierWeeks),
        }
    }
}

impl UsualTimes {
    pub fn add_lifetimes(&mut self, meters: Vec<(Meter, Times)>) {
        for (meter, times) in meters {
            // These are counters that ran side by side, such as those of several clients.
            let lifetime = &mut self.0.entry(meter).or_default().lifetime;
            let span_s = lifetime.span_s.max(times.span_s);
            lifetime.add(&times);
            lifetime.span_s = span_s;
        }
    }

    pub fn add_earlier_week(&mut self, sample: &Sample) {
        for (meter, times) in sample
            .meters
            .iter()
            .filter(|it| !sample.stale.contains(it.0))
        {
            let history = self.0.entry(meter.clone()).or_default();
            history.earlier_weeks.add(times);
        }
    }

    pub fn learn(&mut self, sample: &Sample, elevated: &BTreeSet<Meter>) {
        for (meter, times) in &sample.meters {
            if sample.stale.contains(meter) {
                continue;
            }
            let history = self.0.entry(meter.clone()).or_default();
            history.requests_in_run += times.total(|_| true).count;
            if !elevated.contains(meter) {
                let earlier = &mut history.earlier;
                earlier.add(times);
                if earlier.span_s > MEMORY_S {
                    earlier.scale(MEMORY_S / earlier.span_s);
                }
            }
        }
    }

    /// Compares some operations of a timer with its own past.
    pub fn compare(
        &self,
        meter: &Meter,
        times: &Times,
        keep: impl Fn(Op) -> bool + Copy,
    ) -> Option<(Comparison, Reference)> {
        let history = self.0.get(meter)?;
        let (long_term, reference) = history.long_term();
        let recent = (times.compare(&history.earlier, keep)).map(|it| (it, Reference::Earlier));
        let long_term = times.compare(long_term, keep).map(|it| (it, reference));
        let (Some(recent), Some(long_term)) = (recent, long_term) else {
            return recent.or(long_term);
        };
        // The run may have begun in a quiet moment, so a somewhat higher long-term time is the
        // usual one. A far higher one has earlier faults in it. A far lower one shows that the
        // timer has crept up during the run.
        let change = long_term.0.expected.likely_us / recent.0.expected.likely_us;
        Some(match change {
            ..0.5 | 1.1..2.0 => long_term,
            _ => recent,
        })
    }

    /// The usual load of a target or queue, and whether it was measured earlier in this run.
    pub fn usual_work(&self, meter: &Meter) -> Option<(f64, bool)> {
        let history = self.0.get(meter)?;
        let long_term = || Some((history.long_term().0.work_per_s()?, false));
        let earlier = history.earlier.work_per_s();
        earlier.map(|work| (work, true)).or_else(long_term)
    }

    /// Whether one long job at the present rate could have made all of a timer's past requests, as
    /// after a restart.
    pub fn is_short(&self, meter: &Meter, now: &Times) -> bool {
        self.0.get(meter).is_some_and(|history| {
            let lifetime = history.lifetime.total(|op| now.get(op).is_some());
            let past = lifetime.count + history.requests_in_run;
            let present = now.total(|_| true).count;
            history.earlier_weeks.ops.is_empty() && past * now.span_s < present * LONG_JOB_S
        })
    }

    /// Whether a timer has been seen at its usual values during this run.
    pub fn was_seen_healthy(&self, meter: &Meter) -> bool {
        self.0.get(meter).is_some_and(|it| it.earlier.span_s > 0.0)
    }
}

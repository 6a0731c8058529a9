//! Counters that start at 0 in sight of every scraper, and only rise.

use std::collections::BTreeMap;

use lltop_model::op::Op;

use super::snapshot::{Labels, Snapshot};
use super::{Metric, Seen};

/// One frame's place in the run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tick {
    /// Of the snapshot that is being made.
    pub number: u64,
    pub now_s: f64,
    pub seen: Seen,
    /// Nothing was counted before, so there is no running rate that a missed first value lowers.
    pub is_start: bool,
}

#[derive(Debug)]
struct Counter {
    published: u64,
    /// Held back until the scrapers have seen the series.
    waiting: u64,
    /// The first snapshot that has it.
    since: u64,
}

/// The counters that share a set of labels.
#[derive(Debug, Default)]
pub(super) struct Tally {
    counters: BTreeMap<(Metric, Option<Op>), Counter>,
}

impl Tally {
    /// Adding 0 starts a series. Nothing shows before [`Self::settle`].
    pub fn add(&mut self, metric: Metric, op: Option<Op>, amount: u64, tick: Tick) {
        let counter = self.counters.entry((metric, op)).or_insert(Counter {
            published: 0,
            waiting: 0,
            since: if tick.is_start { 0 } else { tick.number },
        });
        counter.waiting = counter.waiting.saturating_add(amount);
    }

    /// Tells whether any counter moved, or still has to.
    pub fn settle(&mut self, tick: Tick) -> bool {
        let mut is_moving = false;
        for counter in self.counters.values_mut() {
            is_moving |= counter.waiting > 0;
            if counter.since <= tick.seen.once {
                counter.release();
            }
        }
        is_moving
    }

    /// For series that were withdrawn. What came meanwhile is in their first value, where a long
    /// range finds it and a short one sees no spike.
    pub fn reappear(&mut self, tick: Tick) {
        for counter in self.counters.values_mut() {
            counter.release();
            counter.since = tick.number;
        }
    }

    /// The same series, at 0.
    pub fn twin(&self, tick: Tick) -> Self {
        let mut twin = Self::default();
        for &(metric, op) in self.counters.keys() {
            twin.add(metric, op, 0, tick);
        }
        twin
    }

    pub fn publish(&self, labels: &Labels, snapshot: &mut Snapshot) {
        for (&(metric, op), counter) in &self.counters {
            snapshot.counter(metric, labels, op, counter.published);
        }
    }
}

impl Counter {
    fn release(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        self.published = self.published.saturating_add(waiting);
    }
}

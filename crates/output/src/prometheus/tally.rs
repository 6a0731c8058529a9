//! Counters that only rise, and that stay at 0 long enough for Prometheus to see them start.
//!
//! `rate()` and `increase()` miss the first value of a series. So the readings of a new counter are
//! held for one scrape interval. They are then published in order, one at a time, because all of
//! them at once would look like a spike, and any catching up like a higher rate.

use std::collections::{BTreeMap, VecDeque};

use lltop_model::op::Op;

use super::Metric;
use super::snapshot::{Labels, Snapshot};

/// One frame's place in the run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tick {
    pub now_s: f64,
    /// How long a value must be published before a scrape is sure to have seen it.
    pub hold_s: f64,
    /// Nothing was counted before, so there is no running rate that a missed first value lowers.
    pub is_start: bool,
}

#[derive(Debug, Default)]
struct Counter {
    published: u64,
    /// What the current frame has added.
    added: u64,
    /// The increases of earlier frames that are not published yet, oldest first.
    backlog: VecDeque<u64>,
    held_until_s: f64,
}

/// The counters that share a set of labels.
#[derive(Debug, Default)]
pub(super) struct Tally {
    counters: BTreeMap<(Metric, Option<Op>), Counter>,
}

impl Tally {
    /// Adding 0 starts a series. Nothing shows before [`Self::settle`].
    pub fn add(&mut self, metric: Metric, op: Option<Op>, amount: u64, tick: Tick) {
        let hold_s = if tick.is_start { 0.0 } else { tick.hold_s };
        let counter = self.counters.entry((metric, op)).or_insert(Counter {
            held_until_s: tick.now_s + hold_s,
            ..Counter::default()
        });
        counter.added = counter.added.saturating_add(amount);
    }

    /// Ends a frame. Tells whether any counter moved, or still has to.
    pub fn settle(&mut self, tick: Tick) -> bool {
        let mut is_moving = false;
        for counter in self.counters.values_mut() {
            is_moving |= counter.added > 0 || !counter.backlog.is_empty();
            counter.settle(tick);
        }
        is_moving
    }

    /// For series that were withdrawn. What came meanwhile is in their first value, where a long
    /// range finds it and a short one sees no spike.
    pub fn reappear(&mut self, tick: Tick) {
        for counter in self.counters.values_mut() {
            counter
                .backlog
                .push_back(std::mem::take(&mut counter.added));
            counter.release(usize::MAX);
            counter.held_until_s = tick.now_s + tick.hold_s;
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
    fn settle(&mut self, tick: Tick) {
        let added = std::mem::take(&mut self.added);
        let is_held = tick.now_s < self.held_until_s;
        if self.backlog.is_empty() && (added == 0 || !is_held) {
            self.published = self.published.saturating_add(added);
            return;
        }
        self.backlog.push_back(added);
        if !is_held {
            self.release(1);
        }
    }

    fn release(&mut self, readings: usize) {
        let due = self.backlog.drain(..readings.min(self.backlog.len()));
        self.published = due.fold(self.published, u64::saturating_add);
        if self.backlog.iter().all(|&amount| amount == 0) {
            self.backlog = VecDeque::new();
        }
    }
}

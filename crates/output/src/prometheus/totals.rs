//! Counters that only rise, and that stay at 0 long enough for Prometheus to see them start.
//!
//! `rate()` and `increase()` miss the first value of a series. So the readings of a new counter are
//! held for one scrape interval. They are then published in order, one at a time, because all of
//! them at once would look like a spike, and any catching up like a higher rate.

use std::collections::{BTreeMap, VecDeque};

use lltop_model::op::Op;
use lltop_model::series::Samples;

use super::MetricFamily;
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

/// What a counter adds up: a number, or all parts of a histogram, which must move together.
trait Amount: Default + PartialEq {
    fn add(&mut self, more: &Self);

    fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}

impl Amount for u64 {
    fn add(&mut self, more: &Self) {
        *self = self.saturating_add(*more);
    }
}

impl Amount for Samples {
    fn add(&mut self, more: &Self) {
        *self = self.plus(more);
    }
}

#[derive(Debug, Default)]
struct Counter<A> {
    published: A,
    /// What the current frame has added.
    added: A,
    /// The increases of earlier frames that are not published yet, oldest first.
    backlog: VecDeque<A>,
    held_until_s: f64,
}

/// The counters and histograms that share a set of labels.
#[derive(Debug, Default)]
pub(super) struct LoadTotals {
    counters: BTreeMap<(MetricFamily, Option<Op>), Counter<u64>>,
    histograms: BTreeMap<(MetricFamily, Option<Op>), Counter<Samples>>,
}

impl LoadTotals {
    /// Adding 0 starts a series. Nothing shows before [`Self::settle`].
    pub fn add(&mut self, metric: MetricFamily, op: Option<Op>, amount: u64, tick: Tick) {
        let counter = self.counters.entry((metric, op));
        counter
            .or_insert_with(|| Counter::new(tick))
            .added
            .add(&amount);
    }

    /// The same for a histogram.
    pub fn add_samples(
        &mut self,
        metric: MetricFamily,
        op: Option<Op>,
        samples: &Samples,
        tick: Tick,
    ) {
        let histogram = self.histograms.entry((metric, op));
        histogram
            .or_insert_with(|| Counter::new(tick))
            .added
            .add(samples);
    }

    /// Ends a frame. Tells whether any counter moved, or still has to.
    pub fn settle(&mut self, tick: Tick) -> bool {
        let counters = self.counters.values_mut().map(|it| it.settle(tick));
        let histograms = self.histograms.values_mut().map(|it| it.settle(tick));
        counters
            .chain(histograms)
            .filter(|&is_moving| is_moving)
            .count()
            > 0
    }

    /// For series that were withdrawn. What came meanwhile is in their first value, where a long
    /// range finds it and a short one sees no spike.
    pub fn reappear(&mut self, tick: Tick) {
        self.counters.values_mut().for_each(|it| it.reappear(tick));
        self.histograms
            .values_mut()
            .for_each(|it| it.reappear(tick));
    }

    /// The same series, at 0.
    pub fn twin(&self, tick: Tick) -> Self {
        Self {
            counters: self
                .counters
                .keys()
                .map(|&key| (key, Counter::new(tick)))
                .collect(),
            histograms: self
                .histograms
                .keys()
                .map(|&key| (key, Counter::new(tick)))
                .collect(),
        }
    }

    pub fn publish(&self, labels: &Labels, snapshot: &mut Snapshot) {
        for (&(metric, op), counter) in &self.counters {
            snapshot.counter(metric, labels, op, counter.published);
        }
        for (&(metric, op), histogram) in &self.histograms {
            snapshot.histogram(metric, labels, op, &histogram.published);
        }
    }
}

impl<A: Amount> Counter<A> {
    fn new(tick: Tick) -> Self {
        let hold_s = if tick.is_start { 0.0 } else { tick.hold_s };
        Self {
            held_until_s: tick.now_s + hold_s,
            ..Self::default()
        }
    }

    /// Returns whether it moved, or still has to.
    fn settle(&mut self, tick: Tick) -> bool {
        let added = std::mem::take(&mut self.added);
        let is_moving = !added.is_zero() || !self.backlog.is_empty();
        let is_held = tick.now_s < self.held_until_s;
        if self.backlog.is_empty() && !is_held {
            self.published.add(&added);
        } else if is_moving {
            self.backlog.push_back(added);
            if !is_held {
                self.release(1);
            }
        }
        is_moving
    }

    fn reappear(&mut self, tick: Tick) {
        self.backlog.push_back(std::mem::take(&mut self.added));
        self.release(usize::MAX);
        self.held_until_s = tick.now_s + tick.hold_s;
    }

    fn release(&mut self, readings: usize) {
        for amount in self.backlog.drain(..readings.min(self.backlog.len())) {
            self.published.add(&amount);
        }
        if self.backlog.iter().all(A::is_zero) {
            self.backlog = VecDeque::new();
        }
    }
}

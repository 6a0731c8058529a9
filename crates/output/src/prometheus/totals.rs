//! Counters that never decrease, and that stay at 0 long enough for Prometheus to see them start.
//!
//! `rate()` and `increase()` miss the first value of a series, so the increases of a new counter
//! are delayed by one scrape interval. They are then published in order, one per frame: all at once
//! would look like a spike, and catching up would look like a higher rate.

use std::collections::{BTreeMap, VecDeque};

use lltop_model::op::Op;
use lltop_model::series::Samples;

use super::catalogue::MetricFamily;
use super::snapshot::{Labels, Snapshot};

/// The timing of the frame that is being added.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tick {
    pub now_s: f64,
    /// How long a value must be published before a scrape is sure to have seen it.
    pub delay_s: f64,
    /// This is the first traffic of the run, so a missed first value cannot lower a rate, and no
    /// delay is needed.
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
    delayed_until_s: f64,
}

/// The counters and histograms that share a set of labels.
#[derive(Debug, Default)]
pub(super) struct LoadTotals {
    counters: BTreeMap<(MetricFamily, Option<Op>), Counter<u64>>,
    histograms: BTreeMap<(MetricFamily, Option<Op>), Counter<Samples>>,
}

impl LoadTotals {
    /// Adds to a counter; adding 0 starts its series. Nothing is published before
    /// [`Self::end_frame`].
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

    /// Ends a frame. Returns whether any counter changed or still has a backlog.
    pub fn end_frame(&mut self, tick: Tick) -> bool {
        let counters = self.counters.values_mut().map(|it| it.end_frame(tick));
        let histograms = self.histograms.values_mut().map(|it| it.end_frame(tick));
        counters
            .chain(histograms)
            .filter(|&is_changing| is_changing)
            .count()
            > 0
    }

    /// Call it when expired series are published again. Their first value includes the increases
    /// since then, so a long range counts them and a short range sees no spike.
    pub fn reappear(&mut self, tick: Tick) {
        self.counters.values_mut().for_each(|it| it.reappear(tick));
        self.histograms
            .values_mut()
            .for_each(|it| it.reappear(tick));
    }

    /// The same series, at 0.
    pub fn zeroed_copy(&self, tick: Tick) -> Self {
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
        let delay_s = if tick.is_start { 0.0 } else { tick.delay_s };
        Self {
            delayed_until_s: tick.now_s + delay_s,
            ..Self::default()
        }
    }

    /// Returns whether it changed or still has a backlog.
    fn end_frame(&mut self, tick: Tick) -> bool {
        let added = std::mem::take(&mut self.added);
        let is_changing = !added.is_zero() || !self.backlog.is_empty();
        let is_delayed = tick.now_s < self.delayed_until_s;
        if self.backlog.is_empty() && !is_delayed {
            self.published.add(&added);
        } else if is_changing {
            self.backlog.push_back(added);
            if !is_delayed {
                self.release(1);
            }
        }
        is_changing
    }

    fn reappear(&mut self, tick: Tick) {
        self.backlog.push_back(std::mem::take(&mut self.added));
        self.release(usize::MAX);
        self.delayed_until_s = tick.now_s + tick.delay_s;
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

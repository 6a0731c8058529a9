//! The last few seconds. One short frame has too few requests, and one flush can make it slow.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::sample::{Meter, Sample};
use super::times::Times;

const MAX_FRAMES: usize = 30;

/// The samples of the newest frames.
pub(super) struct Window {
    /// Newest first.
    samples: VecDeque<Sample>,
    pub length_s: f64,
}

impl Window {
    pub fn new(length_s: f64) -> Self {
        Self {
            samples: VecDeque::new(),
            length_s,
        }
    }

    /// Adds the newest sample, and returns those that leave the window, oldest first.
    pub fn push(&mut self, sample: Sample) -> Vec<Sample> {
        let last_time = self.samples.front().and_then(|it| it.mark.time);
        let has_gap = last_time.is_some_and(|time| sample.mark.has_gap_since(time));
        self.samples.push_front(sample);
        let mut span_s = 0.0;
        let needed = self.samples.iter().take_while(|sample| {
            let is_needed = span_s < 0.9 * self.length_s;
            span_s += sample.mark.span_s.unwrap_or(f64::INFINITY);
            is_needed
        });
        let kept = needed.take(if has_gap { 1 } else { MAX_FRAMES }).count();
        self.samples.drain(kept..).rev().collect()
    }

    /// Newest first.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = &Sample> + Clone {
        self.samples.iter()
    }

    /// When the newest `frames` began. `None` if they are the whole window, and so may be part of
    /// something longer.
    pub fn start_of(&self, frames: usize) -> Option<Timestamp> {
        self.samples.get(frames)?.mark.time
    }

    /// The timers that the newest frame has.
    pub fn meters(&self) -> impl Iterator<Item = &Meter> {
        self.samples.iter().take(1).flat_map(|it| it.meters.keys())
    }

    pub fn is_stale(&self, meter: &Meter) -> bool {
        (self.samples.front()).is_some_and(|sample| sample.stale.contains(meter))
    }

    /// One timer, summed over the newest `frames`.
    pub fn sum(&self, meter: &Meter, frames: usize) -> Times {
        let mut sum = Times::default();
        let samples = self.samples.iter().take(frames);
        (samples.filter_map(|it| it.meters.get(meter))).for_each(|times| sum.add(times));
        sum
    }

    /// For how many of the newest frames `holds` is true of a timer. `None` if those are too short
    /// to tell a lasting change from a spike, while the window has earlier ones.
    pub fn lasting(&self, meter: &Meter, holds: impl Fn(&Times) -> bool) -> Option<usize> {
        let times = self.samples.iter().map(|it| it.meters.get(meter));
        let frames = times.take_while(|times| times.is_none_or(&holds)).count();
        let spans = self.samples.iter().take(frames);
        let span_s: f64 = spans.filter_map(|it| it.mark.span_s).sum();
        (frames == self.samples.len() || span_s >= 0.55 * self.length_s).then_some(frames)
    }
}

//! The time between two readings. It uses the server's clock, unless ours contradicts it.

use std::time::Duration;

use lltop_model::delta::Cell;

use super::delay::Delay;

/// A record whose span is within this fraction of its delta's span uses the latter, which keeps
/// recordings small.
const SAME_SPAN: f64 = 0.01;
/// From this span on, an error of one second is at most 10%.
const MIN_ROUGH_SPAN_S: f64 = 10.0;

/// By how much a server's clock may differ from ours over `elapsed_s` without having stepped.
pub(super) fn tolerance_s(clock_ns: u64, elapsed_s: f64) -> f64 {
    let is_coarse = clock_ns.is_multiple_of(1_000_000_000);
    elapsed_s.abs() / 1000.0 + if is_coarse { 1.0 } else { 0.1 }
}

/// The timing of one response, in seconds on our clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    /// When it was requested, before any connection was made.
    pub asked_s: f64,
    /// When the server began to send it.
    pub began_s: f64,
    /// When it was complete.
    pub ended_s: f64,
}

impl Window {
    /// How long the response took, without the time to connect.
    pub(crate) fn fetch(self) -> Duration {
        Duration::try_from_secs_f64(self.ended_s - self.began_s).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moment {
    pub clock_ns: Option<u64>,
    /// `None` for saved text.
    pub window: Option<Window>,
}

impl Moment {
    pub fn by_server(self, earlier: Self) -> Option<f64> {
        let elapsed_ns = self
            .clock_ns?
            .checked_sub(earlier.clock_ns?)
            .filter(|&elapsed| elapsed > 0)?;
        let seconds = elapsed_ns as f64 / 1e9;
        // The counters were read somewhere within each window, and before `began_s` if the
        // response was delayed in transit.
        let slack_s = tolerance_s(self.clock_ns?, seconds);
        let is_plausible = self.window.zip(earlier.window).is_none_or(|(now, then)| {
            (now.asked_s - then.ended_s - slack_s..=now.ended_s - then.asked_s + slack_s)
                .contains(&seconds)
        });
        is_plausible.then_some(seconds)
    }

    pub fn since(self, earlier: Self) -> Option<f64> {
        let middle = |window: Window| f64::midpoint(window.began_s, window.ended_s);
        let by_us = || {
            Some(middle(self.window?) - middle(earlier.window?)).filter(|&seconds| seconds > 0.0)
        };
        self.by_server(earlier).or_else(by_us)
    }

    /// The `start_time` from which a record is newer than `earlier`. If the clock stepped back,
    /// this is less than the clock's value at that time.
    pub fn clock_at(self, earlier: Self) -> Option<u64> {
        match (self.by_server(earlier), self.since(earlier)) {
            (None, Some(seconds)) => {
                let stepped_ns = self.clock_ns?.saturating_sub((seconds * 1e9) as u64);
                Some(stepped_ns.min(earlier.clock_ns.unwrap_or(u64::MAX)))
            }
            _ => earlier.clock_ns,
        }
    }
}

/// The spans of one delta.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spans {
    /// The seconds between the target's base times, to which the delays of its records are
    /// relative.
    pub base_s: f64,
    pub delta_s: f64,
}

impl Spans {
    pub fn new(base_s: f64) -> Self {
        Self {
            base_s,
            delta_s: base_s,
        }
    }

    /// The span of a record that was read with these two delays, if it is known well enough.
    pub fn of_record(self, then: Delay, now: Delay) -> Option<f64> {
        let own_s = self.base_s + f64::from(now.seconds - then.seconds);
        if !then.is_rough && !now.is_rough {
            return Some(own_s).filter(|&own_s| own_s > 0.0);
        }
        // A span from whole seconds is less precise than a known span that agrees with it.
        let error_s = |span_s: &f64| (span_s - own_s).abs();
        let agreeing = [self.delta_s, self.base_s]
            .into_iter()
            .filter(|span_s| error_s(span_s) <= (span_s / 5.0).min(1.0));
        let nearest_s = agreeing.min_by(|a, b| error_s(a).total_cmp(&error_s(b)));
        nearest_s.or((own_s >= MIN_ROUGH_SPAN_S).then_some(own_s))
    }

    /// See [`Cell::extra_span_s`].
    pub fn extra_s(self, then: Delay, now: Delay) -> f32 {
        match self.of_record(then, now).map(|own_s| own_s - self.delta_s) {
            Some(extra_s) if extra_s.abs() <= self.delta_s * SAME_SPAN => 0.0,
            Some(extra_s) => extra_s as f32,
            None => Cell::UNTIMED,
        }
    }

    /// Whether two cells with these extra spans can be merged.
    pub fn are_alike(self, a_s: f32, b_s: f32) -> bool {
        f64::from(a_s - b_s).abs() <= self.delta_s * SAME_SPAN
    }
}

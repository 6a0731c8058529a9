//! The time between two readings: by the server's clock, where ours does not contradict it.

use std::time::Duration;

/// When, by our clock in seconds, an answer was asked for, began to arrive and ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub asked_s: f64,
    pub began_s: f64,
    pub ended_s: f64,
}

impl Window {
    /// Connecting is no part of it.
    pub(crate) fn fetch(self) -> Duration {
        Duration::try_from_secs_f64(self.ended_s - self.began_s).unwrap_or_default()
    }

    /// Whether it took so much more or less time than `earlier` that records which were read late
    /// in the two may have a span well off their target's.
    pub(crate) fn is_uneven(self, earlier: Self) -> bool {
        let change_s = self.fetch().abs_diff(earlier.fetch()).as_secs_f64();
        change_s > ((self.began_s - earlier.began_s) / 10.0).max(0.5)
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
        // answer was held up on its way. Clocks drift, and may be coarse.
        let is_plausible = self.window.zip(earlier.window).is_none_or(|(now, then)| {
            ((now.asked_s - then.ended_s) * 0.95 - 1.0..=(now.ended_s - then.asked_s) * 1.05 + 1.0)
                .contains(&seconds)
        });
        is_plausible.then_some(seconds)
    }

    /// A later moment of the same live answer, if `clock_ns` lies within it. The whole seconds of
    /// old servers would add more error than they take away.
    pub fn moved_to(self, clock_ns: Option<u64>) -> Option<Self> {
        let clock_ns = clock_ns.filter(|time_ns| time_ns % 1_000_000_000 != 0);
        let (later_s, window) = (
            clock_ns?.checked_sub(self.clock_ns?)? as f64 / 1e9,
            self.window?,
        );
        (later_s <= window.ended_s - window.asked_s).then_some(Self { clock_ns, ..self })
    }

    pub fn since(self, earlier: Self) -> Option<f64> {
        let middle = |window: Window| f64::midpoint(window.began_s, window.ended_s);
        let by_us = || {
            Some(middle(self.window?) - middle(earlier.window?)).filter(|&seconds| seconds > 0.0)
        };
        self.by_server(earlier).or_else(by_us)
    }

    /// The time from which a record's `start_time` means that it is newer than `earlier`. After a
    /// step back, that is less than the clock read then.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_moves_only_to_a_fine_time_within_its_answer() {
        let window = Window {
            asked_s: 0.0,
            began_s: 0.1,
            ended_s: 2.0,
        };
        let moment = Moment {
            clock_ns: Some(10_500_000_000),
            window: Some(window),
        };
        let moves = |ms: u64| moment.moved_to(Some(ms * 1_000_000)).is_some();
        assert_eq!(
            [10_400, 11_000, 11_200, 12_600].map(moves),
            [false, false, true, false]
        );
    }
}

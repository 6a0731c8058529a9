//! Keeps reads to a quarter of a server's time: people start lltop when it is overloaded.

use std::time::Duration;

/// A read this quick is mostly the start of sudo and lctl, and no burden at any interval.
const HARMLESS: Duration = Duration::from_millis(400);
const LONGEST_REST: Duration = Duration::from_secs(300);

/// The cost of one kind of read.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cost {
    last_two: [Duration; 2],
}

impl Cost {
    pub fn note(&mut self, elapsed: Duration) {
        self.last_two = [self.last_two[1], elapsed];
    }

    /// One slow read is a hiccup; two are a cost.
    pub fn usual(&self) -> Duration {
        self.last_two[0].min(self.last_two[1])
    }
}

/// The time from one read's start to the next, in whole intervals; zero for every interval.
pub(super) fn rest(cost: Duration, interval: Duration) -> Duration {
    if cost <= HARMLESS.max(interval / 4) {
        return Duration::ZERO;
    }
    let rest = interval.mul_f64(
        (cost * 4)
            .min(LONGEST_REST)
            .div_duration_f64(interval)
            .ceil(),
    );
    if rest > interval {
        rest
    } else {
        Duration::ZERO
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_costly_read_is_made_less_often() {
        let rest_s = |cost_s, interval_s| {
            rest(
                Duration::from_secs_f64(cost_s),
                Duration::from_secs_f64(interval_s),
            )
            .as_secs_f64()
        };
        assert_eq!(
            [
                rest_s(2.5, 10.0),
                rest_s(2.6, 10.0),
                rest_s(15.0, 10.0),
                rest_s(0.3, 0.5)
            ],
            [0.0, 20.0, 60.0, 0.0]
        );
    }
}

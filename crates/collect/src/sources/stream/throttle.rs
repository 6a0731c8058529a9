//! Keeps reads to a quarter of a server's time, because people start lltop when it is overloaded.

use std::time::Duration;

/// A read this quick is mostly the start of sudo and lctl, and no burden at any interval.
const HARMLESS: Duration = Duration::from_millis(400);
const LONGEST_PERIOD: Duration = Duration::from_secs(300);

/// How long one kind of read takes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ReadCost {
    last_two: [Duration; 2],
}

impl ReadCost {
    pub fn note(&mut self, elapsed: Duration) {
        self.last_two = [self.last_two[1], elapsed];
    }

    /// A single slow read does not count.
    fn usual(self) -> Duration {
        self.last_two[0].min(self.last_two[1])
    }
}

/// Decides from the cost of its reads how often a source is read.
pub(crate) struct ReadThrottle {
    interval: Duration,
    pub exports: ReadCost,
    /// For the exports' throttle, it is zero unless one command reads both.
    pub jobs: ReadCost,
}

impl ReadThrottle {
    pub fn new(interval: Duration) -> Self {
        Self {
            interval,
            exports: ReadCost::default(),
            jobs: ReadCost::default(),
        }
    }

    /// The next try then waits as it would after reads of this cost.
    pub fn note_failed_jobs(&mut self, elapsed: Duration) {
        self.jobs.last_two = [elapsed; 2];
    }

    /// The time from one read's start to the next, in whole intervals. Zero means every interval.
    pub fn period(&self) -> Duration {
        period(self.exports.usual() + self.jobs.usual(), self.interval)
    }
}

fn period(cost: Duration, interval: Duration) -> Duration {
    if cost <= HARMLESS.max(interval / 4) {
        return Duration::ZERO;
    }
    let intervals = (cost * 4).min(LONGEST_PERIOD).div_duration_f64(interval);
    match intervals > 1.0 {
        true => interval.mul_f64(intervals.ceil()),
        false => Duration::ZERO,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_costly_read_is_made_less_often() {
        let period_s = |cost_s, interval_s| {
            period(
                Duration::from_secs_f64(cost_s),
                Duration::from_secs_f64(interval_s),
            )
            .as_secs_f64()
        };
        assert_eq!(
            [
                period_s(2.5, 10.0),
                period_s(2.6, 10.0),
                period_s(15.0, 10.0),
                period_s(0.3, 0.5)
            ],
            [0.0, 20.0, 60.0, 0.0]
        );
    }
}

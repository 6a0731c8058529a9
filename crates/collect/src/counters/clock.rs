//! Detects steps of a server's clock by comparing it with ours, and removes them from its times.
//!
//! The server read its clock after our request and before the text arrived. That gives a range for
//! the offset between the two clocks. A slow server or a slow network moves only one end of the
//! range, and a step moves both.

use super::span::{Window, tolerance_s};

/// A smaller change of both ends may be chance.
const MIN_LIKELY_STEP_NS: i128 = 500_000_000;

/// The bounds on the server's clock minus ours.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct OffsetRange {
    pub least_ns: i128,
    pub most_ns: i128,
}

#[derive(Debug, Clone, Copy)]
struct Comparison {
    /// The offsets after steps were removed.
    range: OffsetRange,
    asked_s: f64,
    /// Neither end had moved much since the response before.
    is_steady: bool,
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    /// What is subtracted from the server's times: its first offset, and all steps since.
    correction_ns: i128,
    last: Option<Comparison>,
}

pub(super) fn nanos(seconds: Option<f64>) -> i128 {
    i128::from((seconds.unwrap_or(0.0) * 1e9) as i64)
}

impl Clock {
    /// Corrects the server's times in `reads`, each of which is paired with its arrival time.
    /// Returns the remaining offsets, or `None` for saved text, which has no arrival times.
    pub fn remove_steps(
        &mut self,
        reads: &mut [(i128, i128)],
        window: Option<Window>,
    ) -> Option<OffsetRange> {
        let Some((window, &(first_ns, _))) = window.zip(reads.first()) else {
            reads.iter_mut().for_each(|it| it.0 -= self.correction_ns);
            let least_ns = self.last.map_or(0, |last| last.range.least_ns);
            let most_ns = least_ns;
            return window.map(|_| OffsetRange { least_ns, most_ns });
        };
        let tolerance_ns = |elapsed_s| nanos(Some(tolerance_s(first_ns as u64, elapsed_s)));
        let most_ns = first_ns - nanos(Some(window.asked_s));
        let within_ns =
            remove_inner_steps(reads, most_ns, tolerance_ns(window.fetch().as_secs_f64()));
        let offsets = reads
            .iter()
            .map(|(time_ns, arrived_ns)| time_ns - arrived_ns);
        let least_ns = offsets.max().unwrap_or(most_ns);
        let seen = |correction_ns| OffsetRange {
            least_ns: least_ns - correction_ns,
            most_ns: most_ns - correction_ns,
        };
        self.correction_ns += match self.last {
            Some(last) => last.step_to(
                seen(self.correction_ns),
                tolerance_ns(window.asked_s - last.asked_s),
            ),
            None => least_ns - self.correction_ns,
        };
        let range = seen(self.correction_ns);
        let is_steady = self.last.is_none_or(|last| {
            let moves = last.moves_to(range);
            moves.iter().all(|it| it.abs() < MIN_LIKELY_STEP_NS / 2)
        });
        self.last = Some(Comparison {
            range,
            asked_s: window.asked_s,
            is_steady,
        });
        reads.iter_mut().for_each(|it| it.0 -= self.correction_ns);
        self.correction_ns += within_ns;
        Some(range)
    }
}

impl Comparison {
    fn moves_to(self, range: OffsetRange) -> [i128; 2] {
        [
            range.least_ns - self.range.least_ns,
            range.most_ns - self.range.most_ns,
        ]
    }

    /// The step between this response and the one with `range`, or 0.
    fn step_to(self, range: OffsetRange, tolerance_ns: i128) -> i128 {
        let [least_move_ns, most_move_ns] = self.moves_to(range);
        let is_certain = range.least_ns > self.range.most_ns + tolerance_ns
            || range.most_ns < self.range.least_ns - tolerance_ns;
        let is_likely = self.is_steady
            && least_move_ns.abs() > MIN_LIKELY_STEP_NS.max(tolerance_ns)
            && (least_move_ns - most_move_ns).abs() < least_move_ns.abs() / 2;
        // The lower end is the better measure: it varies only with the network's delay.
        if is_certain || is_likely {
            least_move_ns
        } else {
            0
        }
    }
}

/// Within one response, times can neither go back nor run ahead of their arrival. Removes such
/// steps, and returns their sum.
fn remove_inner_steps(reads: &mut [(i128, i128)], most_ns: i128, tolerance_ns: i128) -> i128 {
    let mut steps_ns = 0;
    for at in 1..reads.len() {
        let (last_ns, last_arrived_ns) = reads[at - 1];
        let (time_ns, arrived_ns) = (reads[at].0 - steps_ns, reads[at].1);
        if time_ns < last_ns - tolerance_ns || time_ns - arrived_ns > most_ns + tolerance_ns {
            steps_ns += (time_ns - last_ns) - (arrived_ns - last_arrived_ns);
        }
        reads[at].0 -= steps_ns;
    }
    steps_ns
}

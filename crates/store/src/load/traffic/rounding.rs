//! The last way to shrink a frame: exact times take half of a busy one, and means a tenth of that.
//! Counts and bytes stay exact.

use super::{Figures, OpFigures, Table};

/// Steps of 1%, so a mean is at most 0.5% off.
const STEPS_PER_E: f64 = 100.0;
/// Skews are in millionths.
const SKEW_STEP: i64 = 100;
const TIME_SKEW_STEP: i64 = 2000;

impl Table {
    pub fn round(&mut self) {
        for figures in [&mut self.cells.counts, &mut self.folded.counts] {
            figures.ops.values_mut().for_each(OpFigures::sums_to_means);
        }
        for span_s in self.slices.span_s.iter_mut().flatten() {
            *span_s = f64::from(*span_s as f32);
        }
        let Figures {
            read_bytes,
            write_bytes,
            ops,
        } = &mut self.folded.skews;
        round_to(SKEW_STEP, &mut self.folded.skew);
        let bytes = read_bytes.iter_mut().chain(write_bytes);
        round_to(SKEW_STEP, bytes.flatten());
        for op in ops.values_mut() {
            let counts = op.count.iter_mut().chain(&mut op.timed);
            round_to(SKEW_STEP, counts.flatten());
            round_to(TIME_SKEW_STEP, op.micros.iter_mut().flatten());
        }
    }

    pub(super) fn restore_sums(&mut self) {
        for figures in [&mut self.cells.counts, &mut self.folded.counts] {
            figures.ops.values_mut().for_each(OpFigures::means_to_sums);
        }
    }
}

fn round_to<'a>(step: i64, skews: impl IntoIterator<Item = &'a mut i64>) {
    for skew in skews {
        let steps = skew.saturating_add(step / 2).div_euclid(step);
        *skew = steps.saturating_mul(step);
    }
}

impl OpFigures<u64> {
    /// A sum of 0, or of no timed request, has no logarithm of a mean and stays as it is.
    fn sums_to_means(&mut self) {
        let mut last = 0;
        let steps = self.micros.iter_mut().zip(&self.timed).map(|(sum, timed)| {
            let timed = timed.filter(|&timed| timed > 0)?;
            let mean = sum.take_if(|sum| *sum > 0)? as f64 / timed as f64;
            let level = (mean.ln() * STEPS_PER_E).round() as i32;
            Some(level - std::mem::replace(&mut last, level))
        });
        self.mean_steps = steps.collect();
        drop_trailing_nils(&mut self.mean_steps);
        drop_trailing_nils(&mut self.micros);
    }

    fn means_to_sums(&mut self) {
        let rows = self.micros.len().max(self.mean_steps.len());
        self.micros.resize(rows, None);
        let mut level = 0.0_f64;
        let rows = self.micros.iter_mut().zip(&self.timed);
        for ((sum, timed), step) in rows.zip(&self.mean_steps) {
            if let Some(step) = *step {
                level += f64::from(step);
                let mean = (level / STEPS_PER_E).exp();
                *sum = timed.map(|timed| (timed as f64 * mean).round() as u64);
            }
        }
    }
}

fn drop_trailing_nils<T>(column: &mut Vec<Option<T>>) {
    let last = column.iter().rposition(Option::is_some);
    column.truncate(last.map_or(0, |last| last + 1));
}

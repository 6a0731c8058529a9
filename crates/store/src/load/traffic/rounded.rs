//! Large frames of format 1 hold rounded means in place of summed times. They are only read.

use super::{OpValues, Table};

const STEPS_PER_E: f64 = 100.0;

impl Table {
    pub(super) fn restore_sums(&mut self) {
        for amounts in [&mut self.cells.counts, &mut self.folded.counts] {
            amounts.ops.values_mut().for_each(OpValues::means_to_sums);
        }
    }
}

impl OpValues<u64> {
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

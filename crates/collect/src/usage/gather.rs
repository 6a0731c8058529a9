//! Joins the servers' readings into the sample that one frame carries.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::frame::Frame;
use lltop_model::usage::{Reading, Sample};

#[derive(Default)]
pub(crate) struct Gatherer {
    /// One for each kind of owner, or none before the first server has responded.
    readings: Vec<Reading>,
    started_s: f64,
}

impl Gatherer {
    pub fn add(&mut self, readings: Vec<Reading>, now_s: f64) {
        if self.readings.is_empty() {
            (self.readings, self.started_s) = (readings, now_s);
        } else {
            for (sum, more) in self.readings.iter_mut().zip(readings) {
                // Targets that this leaves out are reported as missing.
                sum.merge(more);
            }
        }
    }

    /// The sample, once it has every target, or has waited for a quarter of the `interval`.
    pub fn take(&mut self, frame: &Frame, interval: Duration, now_s: f64) -> Option<Arc<Sample>> {
        let first = self.readings.first()?;
        let served = frame.targets.iter().map(|it| &it.target);
        let has_all =
            frame.is_complete() && served.clone().all(|it| first.targets.contains_key(it));
        let interval_s = interval.as_secs_f64();
        // Two servers may start their reads one frame apart.
        let timeout_s = (interval_s / 4.0).max(2.5 * frame.interval_s.unwrap_or(0.0));
        if !has_all && now_s - self.started_s < timeout_s {
            return None;
        }
        let mut readings = std::mem::take(&mut self.readings);
        readings.retain(|it| !it.targets.is_empty());
        for reading in &mut readings {
            (reading.expected).extend(served.clone().chain(&frame.missing_targets).cloned());
            reading.trim(Sample::IDS_PER_FS);
        }
        (!readings.is_empty()).then(|| {
            Arc::new(Sample {
                interval_s,
                readings,
            })
        })
    }
}

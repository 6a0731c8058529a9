//! Space and files by owner, from the newest sample of the quota accounting.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::target::Kind;
use lltop_model::usage::{Held, Reading, Sample};

use super::catalogue::MetricFamily;
use super::snapshot::{Labels, Snapshot};

/// A sample is no longer published once it is this many of its intervals old.
const MAX_AGE: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Usage {
    top: usize,
    /// With the time at which it arrived.
    newest: Option<(Arc<Sample>, f64)>,
}

impl Usage {
    pub fn new(top: usize) -> Self {
        Self { top, newest: None }
    }

    pub fn add(&mut self, frame: &Frame, now_s: f64) {
        if let Some(sample) = &frame.usage {
            self.newest = Some((sample.clone(), now_s));
        }
        self.newest
            .take_if(|(sample, at_s)| now_s - *at_s > MAX_AGE * sample.interval_s);
    }

    pub fn publish(&self, snapshot: &mut Snapshot) {
        for reading in self.newest.iter().flat_map(|it| &it.0.readings) {
            self.publish_reading(reading, snapshot);
        }
    }

    fn publish_reading(&self, reading: &Reading, snapshot: &mut Snapshot) {
        for (fs, usage) in &reading.file_systems {
            let labels = Labels::default()
                .with("fs", fs)
                .with("owner", reading.owner.name());
            let missing = reading.missing().filter(|it| it.fs() == &**fs).count();
            snapshot.gauge(MetricFamily::UsageMissing, &labels, Some(missing as f64));
            // A sum without a target would look like removed files.
            let has_all = |kind| {
                reading.targets_of(fs).any(|it| it.0.kind() == kind)
                    && !reading
                        .missing()
                        .any(|it| it.fs() == &**fs && it.kind() == kind)
            };
            if !has_all(Kind::Mdt) {
                continue;
            }
            let has_space = has_all(Kind::Ost);
            let time_s = reading.time().map(|time| time.as_second() as f64);
            snapshot.gauge(MetricFamily::UsageTime, &labels, time_s);
            let mut publish = |id: &str, held: Held| {
                let labels = labels.clone().with("id", id);
                snapshot.gauge(
                    MetricFamily::OwnerBytes,
                    &labels,
                    has_space.then_some(held.kib as f64 * 1024.0),
                );
                snapshot.gauge(MetricFamily::OwnerFiles, &labels, Some(held.files as f64));
            };
            let mut rest = reading.total_of(fs);
            for (id, held) in usage.largest(self.top / 2) {
                publish(&id.to_string(), held);
                rest.kib = rest.kib.saturating_sub(held.kib);
                rest.files = rest.files.saturating_sub(held.files);
            }
            publish("other", rest);
        }
    }
}

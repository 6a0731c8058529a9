//! The value of one series in one frame.

use std::sync::Arc;

use crate::load::ratio;

/// What is known of one series. An unknown series has no value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SeriesValue {
    /// The latest reading of a number.
    Gauge(u64),
    /// The increase of a counter or histogram since the previous reading.
    Increase(Samples),
    /// The latest reading of a text attribute.
    Text(Arc<str>),
}

/// A number of events and the sum of their values, such as their times or sizes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Samples {
    /// How many events there were.
    pub count: u64,
    /// The sum of their values, or 0 if the series only counts.
    pub sum: u64,
    /// Adds up to `count`, or is empty. It has no zeros at the end.
    buckets: Box<[u64]>,
}

impl Samples {
    /// Events whose distribution is unknown.
    pub fn new(count: u64, sum: u64) -> Self {
        Self {
            count,
            sum,
            buckets: Box::default(),
        }
    }

    /// Adds the count in each bucket. Buckets that do not add up to the count are ignored.
    #[must_use]
    pub fn with_buckets(mut self, buckets: &[u64]) -> Self {
        let total = (buckets.iter()).try_fold(0_u64, |total, &count| total.checked_add(count));
        if total == Some(self.count) {
            let last = buckets.iter().rposition(|&count| count > 0);
            self.buckets = buckets[..last.map_or(0, |last| last + 1)].into();
        }
        self
    }

    /// The count in each bucket, up to the last one that is not empty. `None` if the distribution
    /// is unknown, as in a recording of format 2.
    pub fn buckets(&self) -> Option<&[u64]> {
        (self.count == 0 || !self.buckets.is_empty()).then_some(&self.buckets)
    }

    /// The count in one bucket.
    pub fn bucket(&self, index: usize) -> u64 {
        self.buckets.get(index).copied().unwrap_or(0)
    }

    /// The mean value. `None` if there were no events.
    pub fn mean(&self) -> Option<f64> {
        ratio(self.sum as f64, self.count as f64)
    }

    /// The events of both.
    #[must_use]
    pub fn plus(&self, other: &Self) -> Self {
        let indexes = 0..self.buckets.len().max(other.buckets.len());
        let buckets = indexes.map(|at| self.bucket(at).saturating_add(other.bucket(at)));
        Self::new(
            self.count.saturating_add(other.count),
            self.sum.saturating_add(other.sum),
        )
        .with_buckets(&Vec::from_iter(buckets))
    }
}

impl From<u64> for SeriesValue {
    fn from(number: u64) -> Self {
        Self::Gauge(number)
    }
}

impl From<Samples> for SeriesValue {
    fn from(samples: Samples) -> Self {
        Self::Increase(samples)
    }
}

impl From<&str> for SeriesValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::Samples;

    #[test]
    fn a_sum_has_buckets_only_if_both_parts_do() {
        let histogram = Samples::new(3, 30).with_buckets(&[1, 2, 0]);
        let longer = Samples::new(1, 90).with_buckets(&[0, 0, 1]);
        assert_eq!(histogram.plus(&longer).buckets(), Some(&[1, 2, 1][..]));
        assert_eq!(histogram.plus(&Samples::default()), histogram);
        let mixed = histogram.plus(&Samples::new(1, 10));
        assert_eq!((mixed.buckets(), mixed.mean()), (None, Some(10.0)));
    }
}

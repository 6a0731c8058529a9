//! The values of all series of one target or service.

use super::catalogue::Series;
use super::value::{Samples, SeriesValue};

/// The known values of one owner. A series that is absent is unknown, which is not zero.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SeriesSet(Vec<(Series, SeriesValue)>);

impl SeriesSet {
    /// Sets a value, or replaces it.
    pub fn insert(&mut self, series: Series, value: impl Into<SeriesValue>) {
        match self.0.binary_search_by_key(&series, |entry| entry.0) {
            Ok(at) => self.0[at].1 = value.into(),
            Err(at) => self.0.insert(at, (series, value.into())),
        }
    }

    /// The same set with one more value.
    #[must_use]
    pub fn with(mut self, series: Series, value: impl Into<SeriesValue>) -> Self {
        self.insert(series, value);
        self
    }

    /// The value of a series of any kind.
    pub fn get(&self, series: Series) -> Option<&SeriesValue> {
        let at = self.0.binary_search_by_key(&series, |entry| entry.0);
        Some(&self.0[at.ok()?].1)
    }

    /// The value of a gauge.
    pub fn gauge(&self, series: Series) -> Option<u64> {
        match self.get(series)? {
            SeriesValue::Gauge(number) => Some(*number),
            _ => None,
        }
    }

    /// The increase of a counter or histogram.
    pub fn increase(&self, series: Series) -> Option<&Samples> {
        match self.get(series)? {
            SeriesValue::Increase(samples) => Some(samples),
            _ => None,
        }
    }

    /// The value of a text attribute.
    pub fn text(&self, series: Series) -> Option<&str> {
        match self.get(series)? {
            SeriesValue::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Every known value, in the order of the catalogue.
    pub fn iter(&self) -> impl Iterator<Item = (Series, &SeriesValue)> {
        self.0.iter().map(|(series, value)| (*series, value))
    }

    /// The known increases of counters and histograms.
    pub fn increases(&self) -> impl Iterator<Item = (Series, &Samples)> {
        self.iter().filter_map(|(series, value)| match value {
            SeriesValue::Increase(samples) => Some((series, samples)),
            _ => None,
        })
    }

    /// Keeps only gauges and text, for a reading whose increases an earlier frame has counted.
    pub fn remove_increases(&mut self) {
        self.0
            .retain(|entry| !matches!(entry.1, SeriesValue::Increase(_)));
    }

    /// Adds the increases of an earlier period. Gauges and text stay as they are.
    pub fn add_increases(&mut self, earlier: &Self) {
        for (series, samples) in earlier.increases() {
            let sum = self.increase(series).map(|own| own.plus(samples));
            self.insert(series, sum.unwrap_or_else(|| samples.clone()));
        }
    }

    /// The memory that it has allocated.
    pub(crate) fn size_bytes(&self) -> usize {
        let buckets = self
            .increases()
            .filter_map(|(_, samples)| samples.buckets());
        self.0.capacity() * size_of::<(Series, SeriesValue)>()
            + buckets.map(size_of_val).sum::<usize>()
    }
}

impl Extend<(Series, SeriesValue)> for SeriesSet {
    fn extend<T: IntoIterator<Item = (Series, SeriesValue)>>(&mut self, values: T) {
        for (series, value) in values {
            self.insert(series, value);
        }
    }
}

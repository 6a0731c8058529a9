//! The series of a frame's targets or services, as columns under the series' names.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_model::series::{Owner, Param, Samples, Series, SeriesSet, SeriesValue};
use serde::{Deserialize, Serialize};

/// A reader skips the names that it does not know. A series that no row has is left out.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SeriesTable(BTreeMap<Box<str>, Columns>);

/// One series. Each column ends at its last known value.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Columns {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    value: Vec<Option<u64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    text: Vec<Option<Arc<str>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    count: Vec<Option<u64>>,
    /// It ends at its last value that is not 0, and so does each of `buckets`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sum: Vec<u64>,
    /// A column for each bucket. Neighbouring targets are alike, so this order compresses best.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    buckets: Vec<Vec<u64>>,
}

impl SeriesTable {
    /// One row for each set.
    pub fn of<'a>(sets: impl IntoIterator<Item = &'a SeriesSet>) -> Self {
        let mut table: BTreeMap<Series, Columns> = BTreeMap::new();
        for (row, set) in sets.into_iter().enumerate() {
            for (series, value) in set.iter() {
                table.entry(series).or_default().set(row, value);
            }
        }
        let named = |(series, columns): (Series, _)| (series.definition().name.into(), columns);
        Self(table.into_iter().map(named).collect())
    }

    /// Adds the values of one row to `set`.
    pub fn read_row(&self, owner: Owner, row: usize, set: &mut SeriesSet) {
        set.extend(Series::of(owner).filter_map(|series| {
            let definition = series.definition();
            Some((
                series,
                self.0.get(definition.name)?.get(row, definition.param)?,
            ))
        }));
    }
}

impl Columns {
    fn set(&mut self, row: usize, value: &SeriesValue) {
        match value {
            SeriesValue::Gauge(number) => put(&mut self.value, row, Some(*number)),
            SeriesValue::Text(text) => put(&mut self.text, row, Some(text.clone())),
            SeriesValue::Increase(samples) => {
                put(&mut self.count, row, Some(samples.count));
                put(&mut self.sum, row, samples.sum);
                let buckets = samples.buckets().unwrap_or_default();
                (self.buckets).resize_with(self.buckets.len().max(buckets.len()), Vec::new);
                for (column, &count) in self.buckets.iter_mut().zip(buckets) {
                    put(column, row, count);
                }
            }
        }
    }

    fn get(&self, row: usize, param: Param) -> Option<SeriesValue> {
        let number = |column: &Vec<u64>| column.get(row).copied().unwrap_or(0);
        let samples = || Some(Samples::new((*self.count.get(row)?)?, number(&self.sum)));
        Some(match param {
            Param::Status(_) | Param::Number(_) => SeriesValue::Gauge((*self.value.get(row)?)?),
            Param::Text(_) => SeriesValue::Text(self.text.get(row)?.clone()?),
            Param::Count(_) | Param::Sum(_) | Param::TimedRequests => samples()?.into(),
            Param::Histogram(_, scale) => {
                let buckets = self.buckets.iter().take(scale.bounds().len() + 1);
                (samples()?.with_buckets(&Vec::from_iter(buckets.map(number)))).into()
            }
        })
    }
}

/// Rows come in order, and a default value is only written where a later row needs its place.
fn put<T: Default + PartialEq>(column: &mut Vec<T>, row: usize, value: T) {
    if value != T::default() {
        column.resize_with(row, T::default);
        column.push(value);
    }
}

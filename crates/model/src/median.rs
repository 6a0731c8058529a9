//! Medians that are always one of the measured values, never the mean of two.

/// The median, or the lower middle value of an even number. `None` if there are no values.
pub fn lower(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    middle_pair(values).map(|[lower, _]| lower)
}

/// The median, or the upper middle value of an even number. `None` if there are no values.
pub fn upper(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    middle_pair(values).map(|[_, upper]| upper)
}

/// The two middle values. For an odd number of values, both are the median.
pub fn middle_pair(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some([values[last / 2], values[values.len() / 2]])
}

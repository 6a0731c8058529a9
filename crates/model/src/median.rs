//! The middle of some figures. Of an even number it is one of the two, so that it was measured.

pub fn lower(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    middle_pair(figures).map(|[lower, _]| lower)
}

pub fn upper(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    middle_pair(figures).map(|[_, upper]| upper)
}

/// The same figure twice where their number is odd.
pub fn middle_pair(figures: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let mut figures = Vec::from_iter(figures);
    figures.sort_unstable_by(f64::total_cmp);
    let last = figures.len().checked_sub(1)?;
    Some([figures[last / 2], figures[figures.len() / 2]])
}

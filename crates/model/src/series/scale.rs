//! What the rows of Lustre's histograms mean, and the buckets in which lltop keeps them.
//!
//! Recordings and metrics rely on the bounds. A series that needs other bounds needs a new name.

use super::value::Samples;
use crate::units;

const KIB: u64 = 1024;
/// Lustre counts every greater depth in this row too.
const LAST_DEPTH_ROW: u64 = 31;

/// How Lustre sorts the events of a histogram into rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scale {
    /// Times are truncated to milliseconds and counted under the next power of two. So row 1 is
    /// from 0 to 2 ms, and any other row N is from N/2 + 1 to N + 1 ms. Values are microseconds.
    Time,
    /// Row N has the sizes above N/2 and up to N bytes.
    Size,
    /// Row N has the depth N.
    Depth,
}

impl Scale {
    /// The upper bound of each bucket. One more bucket takes everything above the last bound.
    pub fn bounds(self) -> &'static [u64] {
        match self {
            Self::Time => &[
                2_000, 5_000, 9_000, 17_000, 33_000, 65_000, 129_000, 257_000, 513_000, 1_025_000,
                2_049_000, 8_193_000,
            ],
            Self::Size => &[
                4 * KIB,
                16 * KIB,
                64 * KIB,
                256 * KIB,
                512 * KIB,
                1024 * KIB,
                4096 * KIB,
            ],
            Self::Depth => &[1, 2, 4, 8, 16, LAST_DEPTH_ROW - 1],
        }
    }

    /// A value in seconds, bytes or requests.
    pub fn in_base_unit(self, value: u64) -> f64 {
        match self {
            Self::Time => value as f64 / 1e6,
            Self::Size | Self::Depth => value as f64,
        }
    }

    /// The value that represents each event of a row. `None` for a row that this scale cannot have.
    fn value_of(self, row: u64) -> Option<u64> {
        match self {
            Self::Depth => Some(row).filter(|&row| row <= LAST_DEPTH_ROW),
            _ if !row.is_power_of_two() || row > u64::from(u32::MAX) => None,
            // The middle of the row is off by at most a third, or by 1 ms in the first row.
            Self::Time if row == 1 => Some(1000),
            Self::Time => Some(750 * row + 1000),
            // Most disk I/O has a size that is a power of two.
            Self::Size => Some(row),
        }
    }

    /// Sorts rows, each a label and a count, into buckets. `None` if a label does not fit the scale.
    pub fn samples(self, rows: impl IntoIterator<Item = (u64, u64)>) -> Option<Samples> {
        let bounds = self.bounds();
        let (mut total, mut sum, mut buckets) = (0_u64, 0_u64, vec![0; bounds.len() + 1]);
        for (row, count) in rows {
            let value = self.value_of(row)?;
            total = total.checked_add(count)?;
            sum = sum.saturating_add(count.saturating_mul(value));
            buckets[bounds.partition_point(|&bound| bound < value)] += count;
        }
        Some(Samples::new(total, sum).with_buckets(&buckets))
    }

    /// The mean for display, marked where the rows make it inexact. `None` without events.
    pub fn show_mean(self, samples: &Samples) -> Option<String> {
        let mean = samples.mean()?;
        Some(match self {
            Self::Time => Self::show_time(mean),
            Self::Size => format!("~{}", units::bytes(mean)),
            Self::Depth if samples.bucket(self.bounds().len()) > 0 => {
                format!(">{}", units::rate(mean))
            }
            Self::Depth => units::rate(mean),
        })
    }

    /// Formats a mean time from a histogram. A mean below 2 ms is shown as an upper bound.
    pub(crate) fn show_time(mean_us: f64) -> String {
        if mean_us < 2000.0 {
            format!("<{} ms", ((mean_us * 4.0 + 2000.0) / 3000.0).ceil())
        } else {
            format!("~{}", units::micros(mean_us))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Scale;

    #[test]
    fn each_io_counts_as_the_middle_of_its_row() {
        // 0-2 ms, 2-3 ms, 257-513 ms and 1025-2049 ms.
        let samples = Scale::Time.samples([(1, 4), (2, 1), (512, 10), (2048, 1)]);
        let samples = samples.unwrap();
        let sum = 4 * 1000 + 2500 + 10 * 385_000 + 1_537_000;
        assert_eq!((samples.count, samples.sum), (16, sum));
        let buckets = [4, 1, 0, 0, 0, 0, 0, 0, 10, 0, 1];
        assert_eq!(samples.buckets(), Some(&buckets[..]));
    }

    #[test]
    fn a_row_that_lustre_cannot_print_makes_the_histogram_unknown() {
        assert_eq!(Scale::Time.samples([(7, 1)]), None);
        assert_eq!(Scale::Time.samples([(1 << 32, 1)]), None);
        assert_eq!(Scale::Depth.samples([(32, 1)]), None);
    }

    #[test]
    fn a_depth_in_the_last_row_is_a_lower_bound() {
        let show = |rows: [(u64, u64); 2]| Scale::Depth.show_mean(&Scale::Depth.samples(rows)?);
        assert_eq!(show([(10, 1), (30, 1)]).unwrap(), "20");
        assert_eq!(show([(9, 1), (31, 1)]).unwrap(), ">20");
        assert_eq!(show([(1, 0), (2, 0)]), None);
    }
}

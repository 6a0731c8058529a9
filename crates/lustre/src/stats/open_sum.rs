//! Detects a sum that has lost digits.
//!
//! Most versions print a sum of squares after the sum. A line that ends at its sum still parses if
//! it was truncated or wrapped in the middle of that number, so it needs a plausibility check.

use super::record::{Record, Unit};

/// The minimum, maximum and sum of a counter line that ends at its sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpenSum {
    min: u64,
    max: u64,
    sum: u64,
}

impl OpenSum {
    pub(super) fn of_last_line(text: &[u8]) -> Option<Self> {
        let text = text.strip_suffix(b"\n")?;
        let line = &text[memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)..];
        let numbers = std::str::from_utf8(&line[memchr::memrchr(b']', line)? + 1..]).ok()?;
        let mut numbers = numbers
            .split_ascii_whitespace()
            .map(|word| word.parse().ok());
        let (min, max, sum) = (numbers.next()??, numbers.next()??, numbers.next()??);
        numbers.next().is_none().then_some(Self { min, max, sum })
    }

    /// Whether the sum is far too small for the count and the minimum.
    ///
    /// Losing a digit divides the sum by ten. The test leaves a margin, because in a valid line the
    /// count can be updated slightly before the sum.
    pub fn has_lost_digits(self, record: &Record) -> bool {
        self.smallest_possible_sum(record)
            .is_some_and(|min| self.sum < min / 4)
    }

    /// A stricter test than [`OpenSum::has_lost_digits`], for a line that also lacks its newline.
    pub fn may_be_cut(self, record: &Record) -> bool {
        // Versions that print a `start_time` also print a sum of squares.
        self.smallest_possible_sum(record)
            .is_some_and(|min| record.start_ns != 0 || self.sum < min.max(self.max))
    }

    /// The count multiplied by the minimum, if the last counter is in bytes.
    fn smallest_possible_sum(self, record: &Record) -> Option<u64> {
        let counter = record.counters.last().filter(|it| it.unit == Unit::Bytes)?;
        Some(counter.count.saturating_mul(self.min))
    }
}

/// Whether the first line of `text` has only numbers, which happens when a terminal wrapped the
/// previous line.
pub fn starts_with_digits(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = line.trim_ascii();
    !line.is_empty()
        && line
            .iter()
            .all(|&byte| byte.is_ascii_digit() || byte == b' ')
}

//! A line that ends in its sum may have lost digits, and still reads as a whole line.

use super::{Record, Unit};

/// The figures of such a line. Most versions print a sum of squares after them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpenSum {
    least: u64,
    most: u64,
    sum: u64,
}

impl OpenSum {
    pub(super) fn of_last_line(text: &[u8]) -> Option<Self> {
        let text = text.strip_suffix(b"\n")?;
        let line = &text[memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)..];
        let figures = std::str::from_utf8(&line[memchr::memrchr(b']', line)? + 1..]).ok()?;
        let mut figures = figures
            .split_ascii_whitespace()
            .map(|word| word.parse().ok());
        let (least, most, sum) = (figures.next()??, figures.next()??, figures.next()??);
        figures
            .next()
            .is_none()
            .then_some(Self { least, most, sum })
    }

    /// A lost digit takes nine tenths. The count may run a little ahead of the sum in a sound line.
    pub fn has_lost_digits(self, record: &Record) -> bool {
        self.least_bytes(record)
            .is_some_and(|least| self.sum < least / 4)
    }

    /// The stricter test, for a line that also lacks its newline.
    pub fn may_be_cut(self, record: &Record) -> bool {
        // Versions that print a `start_time` also print a sum of squares.
        self.least_bytes(record)
            .is_some_and(|least| record.start_ns != 0 || self.sum < least.max(self.most))
    }

    /// What the line's count and minimum come to, if it counts bytes.
    fn least_bytes(self, record: &Record) -> Option<u64> {
        let counter = record.counters.last().filter(|it| it.unit == Unit::Bytes)?;
        Some(counter.count.saturating_mul(self.least))
    }
}

/// Whether the first line is only figures, as where a terminal has wrapped the line before.
pub fn starts_with_figures(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = line.trim_ascii();
    !line.is_empty()
        && line
            .iter()
            .all(|&byte| byte.is_ascii_digit() || byte == b' ')
}

//! A line that ends in its sum may have lost digits, and still reads as a whole line.

use super::{Record, Unit};

/// The figures of such a line. Most versions print a sum of squares after them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpenSum {
    pub least: u64,
    pub most: u64,
    pub sum: u64,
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
        record.counters.last().is_some_and(|counter| {
            counter.unit == Unit::Bytes && self.sum < counter.count.saturating_mul(self.least) / 4
        })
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

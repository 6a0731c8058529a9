//! Counter files: `<name> <count> samples [<unit>] <min> <max> <sum> <sumsq>`, below their times.

pub(crate) mod line;
mod open_sum;
mod scanner;
#[cfg(test)]
mod tests;

pub use self::open_sum::{OpenSum, starts_with_figures};
pub use self::scanner::Scanner;
use crate::cursor::Cursor;

/// Clocks below this count from boot; above it they are dates (September 2001).
const FIRST_DATE_NS: u64 = 1_000_000_000 * 1_000_000_000;

pub fn is_date(time_ns: u64) -> bool {
    time_ns >= FIRST_DATE_NS
}

/// What a counter's sum measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Unit {
    /// The line has no sum.
    Count,
    Bytes,
    Micros,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counter {
    /// See [`Scanner::name`].
    pub name: u8,
    pub unit: Unit,
    pub count: u64,
    pub sum: u64,
}

/// One export's, job's or service's counters. Those at zero are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record {
    pub snapshot_ns: Option<u64>,
    /// When it was made or last cleared. 0 where Lustre doesn't say.
    pub start_ns: u64,
    pub elapsed_ns: u64,
    pub counters: Vec<Counter>,
    /// Lines that began as counters or times and could not be read.
    pub damaged_lines: u32,
    /// Counter lines that were read as zero.
    pub zero_lines: u32,
    pub ending: Ending,
}

/// Whether a record may have lost its last lines with the end of a saved file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Ending {
    #[default]
    Whole,
    /// Nothing follows it in its file.
    Last,
    /// It is last, and lacks lines that an earlier reading had.
    Short,
}

impl Record {
    pub fn clear(&mut self) {
        self.counters.clear();
        (
            self.snapshot_ns,
            self.start_ns,
            self.elapsed_ns,
            self.damaged_lines,
        ) = (None, 0, 0, 0);
        (self.zero_lines, self.ending) = (0, Ending::Whole);
    }

    pub fn counter_lines(&self) -> usize {
        self.counters.len() + self.zero_lines as usize
    }

    /// Without root, `lctl` of 2.17.0 prints counters under wrong names, and this is the sign.
    /// Builds whose `start_time` counts from boot have such an `elapsed_time` too, and are sound.
    pub fn is_garbled(&self) -> bool {
        is_date(self.elapsed_ns) && is_date(self.start_ns)
    }
}

/// A whole small file, such as `llite.*.stats`, for callers that are in no hurry.
#[derive(Debug, Clone, Default)]
pub struct Stats {
    pub record: Record,
    scanner: Scanner,
}

impl Stats {
    pub fn parse(body: &str) -> Self {
        let mut stats = Self::default();
        let mut cursor = Cursor::new(body.as_bytes());
        while !cursor.rest().is_empty() {
            cursor = Cursor::new(stats.scanner.scan(cursor.rest(), &mut stats.record));
            cursor.line();
        }
        stats
    }

    pub fn counters(&self) -> impl Iterator<Item = (&str, &Counter)> {
        self.record
            .counters
            .iter()
            .map(|counter| (self.scanner.name(counter.name), counter))
    }

    /// `None` stands for zero: Lustre prints no line then.
    pub fn get(&self, name: &str) -> Option<&Counter> {
        self.counters()
            .find(|(known, _)| *known == name)
            .map(|(_, counter)| counter)
    }
}

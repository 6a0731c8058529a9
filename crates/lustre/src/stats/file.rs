//! Parses one small counter file in a single call.

use super::record::{Counter, Record};
use super::scanner::Scanner;
use crate::cursor::Cursor;

/// A small counter file, such as `llite.*.stats`, parsed in one call. For many records, reusing a
/// [`Scanner`] is faster.
#[derive(Debug, Clone, Default)]
pub struct Stats {
    /// The file's times and counters.
    pub record: Record,
    scanner: Scanner,
}

impl Stats {
    /// Parses a parameter's value, and skips lines that are not counters or times.
    pub fn parse(body: &str) -> Self {
        let mut stats = Self::default();
        let mut cursor = Cursor::new(body.as_bytes());
        while !cursor.rest().is_empty() {
            cursor = Cursor::new(stats.scanner.scan(cursor.rest(), &mut stats.record));
            cursor.line();
        }
        stats
    }

    /// The counters that are not zero, with their names.
    pub fn counters(&self) -> impl Iterator<Item = (&str, &Counter)> {
        self.record
            .counters
            .iter()
            .map(|counter| (self.scanner.name(counter.name), counter))
    }

    /// Looks up a counter. `None` means zero, because Lustre prints no line for such a counter.
    pub fn get(&self, name: &str) -> Option<&Counter> {
        self.counters()
            .find(|(known, _)| *known == name)
            .map(|(_, counter)| counter)
    }
}

//! A file's last line, which had no newline: either an editor dropped it, or the file was cut.

use lltop_lustre::stats::Unit;

use super::Block;
use crate::ledger::Ledger;

impl Ledger {
    /// Marks the open record as damaged if the line shows signs of a cut.
    pub fn feed_unterminated(&mut self, line: &[u8]) {
        self.feed(line);
        let (Block::Export { book, .. } | Block::Jobs { book, .. }) = self.reader.block else {
            return;
        };
        let record = &mut self.reader.record;
        let numbers: Vec<u64> = line
            .rsplit(|&b| b == b']')
            .next()
            .map_or_else(Vec::new, |tail| {
                String::from_utf8_lossy(tail)
                    .split_whitespace()
                    .filter_map(|word| word.parse().ok())
                    .collect()
            });
        let sum_is_cut = record
            .counters
            .last()
            .zip(numbers.first_chunk())
            .is_some_and(|(counter, &[least, most, sum])| {
                // Versions that print a `start_time` also print a sum of squares.
                let lacks_squares = numbers.len() == 3 && record.start_ns != 0;
                counter.unit == Unit::Bytes
                    && (lacks_squares || sum < most || sum < counter.count.saturating_mul(least))
            });
        let is_part_of_a_name = !line.contains(&b' ') && !line.trim_ascii().ends_with(b":");
        let has_lost_lines =
            record.snapshot_ns.is_none() && matches!(self.reader.block, Block::Export { .. });
        if sum_is_cut || is_part_of_a_name || has_lost_lines || record.damaged_lines > 0 {
            record.damaged_lines = record.damaged_lines.max(1);
            record.snapshot_ns.get_or_insert(0);
            self.books[book].draft.is_cut = true;
            self.draft.is_cut = true;
        }
    }
}

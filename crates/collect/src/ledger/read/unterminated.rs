//! A file's last line, which may have been cut. Editors both drop and add a last newline.

use super::Block;
use crate::ledger::Ledger;

impl Ledger {
    /// Marks the open record as damaged if the line shows signs of a cut.
    pub fn feed_unterminated(&mut self, line: &[u8]) {
        self.feed(line);
        let (Block::Export { book, .. } | Block::Jobs { book, .. }) = self.reader.block else {
            return;
        };
        let record = &self.reader.record;
        let is_export = matches!(self.reader.block, Block::Export { .. });
        let open_sum = self.scanner.open_sum();
        let sum_is_cut = is_export && open_sum.is_some_and(|sum| sum.may_be_cut(record));
        let is_part_of_a_name = !line.contains(&b' ') && !line.trim_ascii().ends_with(b":");
        let has_lost_lines = record.snapshot_ns.is_none() && is_export;
        if sum_is_cut || is_part_of_a_name || has_lost_lines || record.damaged_lines > 0 {
            self.mark_cut(book);
        }
    }

    /// Call it at the end of each file, so that the next starts afresh.
    pub fn end_file(&mut self) {
        let open_sum = self.scanner.open_sum();
        if let Block::Export { book, .. } = self.reader.block
            && open_sum.is_some_and(|sum| sum.has_lost_digits(&self.reader.record))
        {
            self.mark_cut(book);
        }
        self.end_block();
    }

    fn mark_cut(&mut self, book: usize) {
        let record = &mut self.reader.record;
        record.damaged_lines = record.damaged_lines.max(1);
        record.snapshot_ns.get_or_insert(0);
        self.books[book].draft.is_cut = true;
        self.draft.is_cut = true;
    }
}

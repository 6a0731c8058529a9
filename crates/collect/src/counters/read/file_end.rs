//! Detects a truncated saved file. The last newline proves nothing, since editors drop and add it.

use lltop_lustre::stats::Ending;

use super::block::Block;
use crate::counters::ServerCounters;

/// Servers list every counter of each job, and have more than this. Shorter lists were edited.
const MIN_JOB_LINES: usize = 10;

impl ServerCounters {
    /// Feeds a last line that had no newline, and marks the open record as damaged if it seems
    /// truncated.
    pub fn feed_unterminated(&mut self, line: &[u8]) {
        self.feed(line);
        let (Block::Export {
            target_counters, ..
        }
        | Block::Jobs {
            target_counters, ..
        }) = self.reader.block
        else {
            return;
        };
        let record = &self.reader.record;
        let is_export = matches!(self.reader.block, Block::Export { .. });
        let open_sum = self.scanner.open_sum();
        let sum_is_cut = is_export && open_sum.is_some_and(|sum| sum.may_be_cut(record));
        let is_part_of_a_name = !line.contains(&b' ') && !line.trim_ascii().ends_with(b":");
        let has_lost_lines = record.snapshot_ns.is_none() && is_export;
        if sum_is_cut || is_part_of_a_name || has_lost_lines || record.damaged_lines > 0 {
            self.mark_cut(target_counters);
        }
    }

    /// Call it at the end of each saved file, so that no record continues into the next file.
    pub fn end_file(&mut self) {
        let (record, usual_lines) = (&self.reader.record, self.reader.job_lines);
        let open_sum = self.scanner.open_sum();
        match self.reader.block {
            Block::Export {
                target_counters, ..
            } => self.targets[target_counters].draft.exports_end_file = true,
            Block::Jobs {
                target_counters, ..
            } => self.targets[target_counters].draft.jobs_end_file = true,
            _ => {}
        }
        match self.reader.block {
            Block::Export {
                target_counters, ..
            } if open_sum.is_some_and(|it| it.has_lost_digits(record)) => {
                self.mark_cut(target_counters);
            }
            Block::Jobs {
                target_counters,
                job: Some(_),
            } if usual_lines >= MIN_JOB_LINES => {
                if record.counter_lines() < usual_lines {
                    self.mark_cut(target_counters);
                }
            }
            _ => self.reader.record.ending = Ending::Last,
        }
        self.end_block();
    }

    fn mark_cut(&mut self, target_counters: usize) {
        let record = &mut self.reader.record;
        record.damaged_lines = record.damaged_lines.max(1);
        record.snapshot_ns.get_or_insert(0);
        self.targets[target_counters].draft.is_cut = true;
        self.draft.is_cut = true;
    }
}

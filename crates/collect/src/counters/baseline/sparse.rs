//! Baseline updates for responses that come through the filter, and list only the changed rows.

use lltop_lustre::stats::Record;

use super::{Baseline, Row, RowState};
use crate::counters::delay::Delay;
use crate::counters::packed;

impl Baseline {
    /// Sets `record` as the baseline of `row` from the last response, read with `delay`.
    pub fn recall(
        &mut self,
        row: usize,
        record: &Record,
        delay: Option<Delay>,
        scratch: &mut Vec<u8>,
    ) {
        if row >= self.rows.len() {
            self.rows.resize(row + 1, Row::default());
        }
        let known = &mut self.rows[row];
        let packed = packed::pack(record, scratch);
        let place = u32::try_from(self.arena.len())
            .ok()
            .zip(u16::try_from(packed.len()).ok());
        match place.filter(|_| record.damaged_lines == 0) {
            // After one damaged response the older reading is kept; persistent damage replaces it.
            Some((at, length)) if known.length == 0 || known.missed_responses > 1 => {
                *known = Row::default();
                (known.at, known.length) = (at, length);
                self.arena.extend_from_slice(packed);
                self.committed_bytes = self.arena.len();
            }
            None if known.length == 0 => {
                if let Err(at) = self.unknown.binary_search(&(row as u32)) {
                    self.unknown.insert(at, row as u32);
                }
            }
            _ => {}
        }
        if let Some(delay) = delay.filter(|_| known.missed_responses == 0) {
            known.set_delay(delay);
        }
    }

    /// Treats the rows that the staged response leaves out as unchanged.
    pub fn keep_unlisted(&mut self) {
        self.lists_only_changes = true;
    }

    /// Call it after [`Baseline::keep_unlisted`], for a row that the server no longer has.
    pub fn note_gone(&mut self, row: usize) {
        let row = self.rows.get_mut(row);
        if let Some(row) = row.filter(|it| self.lists_only_changes && it.state == RowState::None) {
            row.state = RowState::Gone;
        }
    }

    /// Frees the rows that the staged response leaves out. The filter sends them when they change.
    pub fn release_unlisted(&mut self) {
        for row in &mut self.rows {
            if row.state == RowState::None && row.missed_responses == 0 {
                *row = Row::default();
            }
        }
    }
}

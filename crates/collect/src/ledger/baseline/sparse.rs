//! A baseline that holds only the rows that move, because the server keeps the others.

use lltop_lustre::stats::Record;

use super::{Baseline, Row, Sighting};
use crate::ledger::packed;

impl Baseline {
    /// Takes `record` as what the last answer had for `row`.
    pub fn recall(&mut self, row: usize, record: &Record, scratch: &mut Vec<u8>) {
        if row >= self.rows.len() {
            self.rows.resize(row + 1, Row::default());
        }
        let known = &mut self.rows[row];
        let packed = packed::pack(record, scratch);
        let place = u32::try_from(self.arena.len())
            .ok()
            .zip(u16::try_from(packed.len()).ok());
        match place.filter(|_| record.damaged_lines == 0) {
            // After one damaged answer the older reading stands; damage that lasted replaces it.
            Some((at, length)) if known.length == 0 || known.missed_answers > 1 => {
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
    }

    /// Lets go of the rows that the staged answer leaves out, so that they do not seem to vanish.
    pub fn release_unlisted(&mut self) {
        for row in &mut self.rows {
            if row.sighting == Sighting::None && row.missed_answers == 0 {
                *row = Row::default();
            }
        }
    }
}

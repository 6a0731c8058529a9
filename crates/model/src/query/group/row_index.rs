//! Finds the row of a combination of key values.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::query::row::Row;

/// What distinguishes one row from another.
#[derive(Debug, Default, Hash)]
pub(super) struct RowId<'a> {
    pub key: Vec<Option<&'a str>>,
    pub loopback_server: Option<&'a str>,
    pub shared: bool,
    pub summed: bool,
}

struct Entry {
    hash: u64,
    position: usize,
    shared: bool,
    summed: bool,
}

/// The positions of rows. It compares with the keys in the rows themselves, because a copy would
/// cost an allocation for each of 100,000 jobs.
#[derive(Default)]
pub(super) struct RowIndex {
    entries: HashTable<Entry>,
    hasher: RandomState,
}

impl RowIndex {
    /// The position of the row `id`. If that is the end of `rows`, the caller must add it there.
    pub fn position(&mut self, id: &RowId, rows: &[Row]) -> usize {
        let hash = self.hasher.hash_one(id);
        let is_same = |entry: &Entry| {
            let row = &rows[entry.position];
            (entry.hash, entry.shared, entry.summed) == (hash, id.shared, id.summed)
                && row.server.as_deref() == id.loopback_server
                && row
                    .key
                    .iter()
                    .map(Option::as_deref)
                    .eq(id.key.iter().copied())
        };
        let new = Entry {
            hash,
            position: rows.len(),
            shared: id.shared,
            summed: id.summed,
        };
        self.entries
            .entry(hash, is_same, |entry| entry.hash)
            .or_insert(new)
            .get()
            .position
    }
}

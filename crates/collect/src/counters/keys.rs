//! Small ids for NIDs and job ids, which every response lists in the same order.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;

#[derive(Debug, Default)]
pub(super) struct Keys {
    texts: Vec<Arc<str>>,
    /// Each id with its hash, so that growing the table does not hash the text again.
    ids: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
    last: usize,
}

impl Keys {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn texts(&self) -> &[Arc<str>] {
        &self.texts
    }

    pub fn text(&self, id: usize) -> &Arc<str> {
        &self.texts[id]
    }

    /// Finds the key after the last one, or the last one again, without hashing.
    #[inline]
    pub fn predict(&mut self, text: &[u8]) -> Option<usize> {
        let is_at = |id: &usize| {
            self.texts
                .get(*id)
                .is_some_and(|known| known.as_bytes() == text)
        };
        self.last = [self.last + 1, self.last].into_iter().find(is_at)?;
        Some(self.last)
    }

    pub fn intern(&mut self, text: &str) -> usize {
        self.intern_as(text, || text.into())
    }

    fn intern_as(&mut self, text: &str, owned: impl FnOnce() -> Arc<str>) -> usize {
        let hash = self.hasher.hash_one(text) as u32;
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same =
            |&(id, known): &(u32, u32)| known == hash && *self.texts[id as usize] == *text;
        let entry = self
            .ids
            .entry(widen(hash), is_same, |&(_, hash)| widen(hash));
        self.last = entry.or_insert((self.texts.len() as u32, hash)).get().0 as usize;
        if self.last == self.texts.len() {
            self.texts.push(owned());
        }
        self.last
    }

    /// Keeps the marked keys, in order, and renumbers them without gaps.
    pub fn retain(&mut self, kept: &[bool]) {
        let texts = std::mem::take(self).texts.into_iter().zip(kept);
        for (text, _) in texts.filter(|(_, is_kept)| **is_kept) {
            self.intern_as(&text, || text.clone());
        }
    }
}

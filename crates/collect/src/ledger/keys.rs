//! Small ids for NIDs and job ids, which every answer lists in the same order.

use std::sync::Arc;

use foldhash::HashMap;

#[derive(Debug, Default)]
pub(super) struct Keys {
    texts: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, u32>,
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
        self.last = match self.ids.get(text) {
            Some(&id) => id as usize,
            None => {
                let text = Arc::<str>::from(text);
                self.ids.insert(text.clone(), self.texts.len() as u32);
                self.texts.push(text);
                self.texts.len() - 1
            }
        };
        self.last
    }

    /// Keeps the keys that `keep` accepts, in order. The others' ids close up.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept = self.texts.drain(..).enumerate().filter(|(id, _)| keep(*id));
        self.texts = kept.map(|(_, text)| text).collect();
        self.ids = self.texts.iter().cloned().zip(0..).collect();
    }
}

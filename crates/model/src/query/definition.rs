//! What a view asks of a frame.

use super::key::{Filter, Key};
use super::row::Sort;
use crate::target::Kind;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    /// With no key, there is only the total.
    pub by: Vec<Key>,
    /// All must hold.
    pub filters: Vec<Filter>,
    /// Only OSTs or only MDTs.
    pub kind: Option<Kind>,
    pub sort: Sort,
    pub reverse: bool,
    /// 0 hides nothing.
    pub limit: usize,
    /// Rows that moved no bytes, and no operation this often in an interval, are hidden.
    pub threshold: u64,
    /// Also list targets and servers whose load is unknown, in views by those keys alone.
    pub list_unknown: bool,
    /// Leave out job statistics that are not [current](crate::frame::Frame::is_current).
    pub only_current_jobs: bool,
}

impl Query {
    /// Every row, busiest first.
    pub fn by(keys: impl Into<Vec<Key>>) -> Self {
        Self {
            by: keys.into(),
            ..Self::default()
        }
    }

    pub fn filtered(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// Whether it groups or filters by a key for which `test` holds.
    pub fn uses(&self, test: impl Fn(Key) -> bool) -> bool {
        self.by
            .iter()
            .copied()
            .chain(self.filters.iter().map(|filter| filter.key))
            .any(test)
    }
}

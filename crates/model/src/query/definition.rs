//! The parameters of a query on a frame.

use super::key::{Filter, Key};
use super::row::Sort;
use crate::target::Kind;

/// How to group, filter and sort a frame's traffic.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    /// The keys to group by. With no key, there is only the total.
    pub by: Vec<Key>,
    /// Traffic is counted only if it passes all of these.
    pub filters: Vec<Filter>,
    /// Only OSTs or only MDTs.
    pub kind: Option<Kind>,
    /// The value that rows are sorted by.
    pub sort: Sort,
    /// Reverses the order. Unknown values stay last.
    pub reverse: bool,
    /// The maximum number of rows, or 0 for no limit.
    pub limit: usize,
    /// Hides rows that moved no bytes and had no operation at least this many times per interval.
    pub threshold: u64,
    /// Also list targets and servers whose load is unknown, in views by those keys alone.
    pub list_unknown: bool,
    /// Leave out job statistics that are not [current](crate::frame::Frame::is_current).
    pub only_current_jobs: bool,
}

impl Query {
    /// A query that groups by `keys` and shows every row, busiest first.
    pub fn by(keys: impl Into<Vec<Key>>) -> Self {
        Self {
            by: keys.into(),
            ..Self::default()
        }
    }

    /// Adds a filter.
    pub fn filtered(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// Whether a pattern selects some clients, which leaves out traffic whose client is unknown.
    pub(crate) fn names_clients(&self) -> bool {
        (self.filters.iter()).any(|filter| filter.key == Key::Client && filter.is_inclusion())
    }

    /// Whether it groups or filters by a key that `test` accepts.
    pub fn uses(&self, test: impl Fn(Key) -> bool) -> bool {
        self.by
            .iter()
            .copied()
            .chain(self.filters.iter().map(|filter| filter.key))
            .any(test)
    }
}

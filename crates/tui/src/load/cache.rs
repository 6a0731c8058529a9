//! The tables of the current frame, kept so that returning to a view or sorting it groups nothing
//! again.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::query::Query;

use super::listing::Listing;

/// The most recently used is last.
#[derive(Default)]
pub(super) struct ListingCache(Vec<Listing>);

impl ListingCache {
    const MAX_LISTINGS: usize = 12;
    /// A row takes some hundred bytes. The newest listing is kept whatever its size.
    const MAX_ROWS: usize = 150_000;

    /// Takes the rows of `query`. The caller puts them back.
    pub fn take(&mut self, frame: &Arc<Frame>, query: Query) -> Listing {
        self.0.retain(|it| Arc::ptr_eq(&it.frame, frame));
        match self.0.iter().position(|it| it.has_rows_of(&query)) {
            Some(at) => self.0.remove(at).sorted_as(query),
            None => Listing::new(frame.clone(), query),
        }
    }

    /// It may exceed its limit until [`Self::trim`], because freeing many rows delays a key.
    pub fn put_back(&mut self, listing: Listing) {
        self.0.push(listing);
        self.trim_to(2 * Self::MAX_ROWS);
    }

    /// Drops the oldest listings until the cache is within its limit.
    pub fn trim(&mut self) {
        self.trim_to(Self::MAX_ROWS);
    }

    fn trim_to(&mut self, max_rows: usize) {
        let rows = |all: &[Listing]| all.iter().map(|it| it.view.rows.len()).sum::<usize>();
        while self.0.len() > 1 && (self.0.len() > Self::MAX_LISTINGS || rows(&self.0) > max_rows) {
            self.0.remove(0);
        }
    }

    /// The listing that was put back last.
    pub fn newest(&mut self) -> Option<&mut Listing> {
        self.0.last_mut()
    }
}

/// Whether a query on this frame takes long enough to be felt. What is drawn beside the table is
/// then computed after the table is on the screen.
pub(super) fn is_large(frame: &Frame) -> bool {
    const MAX_QUICK_CELLS: usize = 10_000;
    let deltas = frame.clients.deltas.iter().chain(&frame.jobs.deltas);
    let cells: usize = deltas.map(|entry| entry.delta.cells.len()).sum();
    cells + frame.clients.folded.len() + frame.jobs.folded.len() > MAX_QUICK_CELLS
}

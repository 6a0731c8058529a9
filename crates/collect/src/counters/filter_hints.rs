//! What the awk filter reports about a record, besides its text in the last response.

use super::timeline::Position;

#[derive(Debug, Clone, Copy)]
pub(crate) struct FilterHints {
    /// Its position in the last response, if that is known.
    pub mark: Option<Position>,
    pub is_gone: bool,
}

//! The selected row, and the choice of the sort column.

use std::sync::Arc;

use lltop_model::node::{NodeQuery, RankedRow, Subsystem};

use crate::keys::Action;

/// Identifies a row across frames.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct RowId {
    pub node: Arc<str>,
    pub source: Option<Subsystem>,
    pub item: Option<String>,
}

impl RowId {
    pub(super) fn of(row: &RankedRow) -> Self {
        Self {
            node: row.node.name.clone(),
            source: row.source,
            item: row.item().map(str::to_owned),
        }
    }

    pub(super) fn matches(&self, row: &RankedRow) -> bool {
        self.node == row.node.name
            && self.source == row.source
            && self.item.as_deref() == row.item()
    }
}

pub(super) fn choose_column(query: &mut NodeQuery, action: Action) {
    let now = query
        .columns
        .iter()
        .position(|column| *column == query.sort);
    let chosen = match action {
        Action::SortColumn(by) => now.and_then(|now| now.checked_add_signed(by)),
        Action::Own(digit) => "1234567890".find(digit),
        _ => None,
    };
    query.sort = chosen
        .and_then(|at| query.columns.get(at).copied())
        .unwrap_or(query.sort);
}

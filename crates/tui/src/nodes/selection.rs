//! The selected row, and the choice of the sort column.

use std::sync::Arc;

use lltop_model::node::{NodeQuery, RankedRow, Subsystem};

use crate::keys::{self, Action};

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

/// Handles a key that chooses the sort column. Where the table `has_names`, they are the column
/// left of the first metric.
pub(super) fn choose_column(query: &mut NodeQuery, action: Action, has_names: bool) {
    let metrics = query.columns.iter().copied().map(Some);
    let all = Vec::from_iter(has_names.then_some(None).into_iter().chain(metrics));
    let now = Some(query.sort).filter(|_| !query.by_name);
    let chosen = match action {
        Action::SortColumn(by) => {
            let at = all.iter().position(|it| *it == now).unwrap_or(0);
            all.get(keys::cycle(at, by, all.len())).copied()
        }
        Action::Chosen(digit) => keys::sort_choice(digit, &query.columns).ok().map(Some),
        _ => None,
    };
    if let Some(column) = chosen {
        query.sort = column.unwrap_or(query.sort);
        (query.by_name, query.reverse) = (column.is_none(), false);
    }
}

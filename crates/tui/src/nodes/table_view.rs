//! Draws a table of metrics, with the columns that fit.

use lltop_model::table::{self as model, Unit};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::table::{self, Column, Cursor, Fit, Table};

/// `sorted` is a column's name, and whether it is ascending. If not all columns fit, those nearest
/// to it are kept.
pub(super) fn draw_table<K>(
    shown: &model::Table,
    sorted: Option<(&str, bool)>,
    cursor: &mut Cursor<K>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let at_sort = shown
        .columns
        .iter()
        .position(|column| Some(&*column.name) == sorted.map(|(name, _)| name));
    let column = |(at, column): (usize, &model::Column)| {
        let distance = u8::try_from(at.abs_diff(at_sort.unwrap_or(0))).unwrap_or(u8::MAX);
        let (priority, fit) = match column.unit {
            Unit::Text => (0, Fit::Text(24)),
            Unit::Bytes | Unit::Micros => (distance.saturating_add(1), Fit::Number(8)),
            _ => (distance.saturating_add(1), Fit::Number(4)),
        };
        let sorted = sorted
            .filter(|_| at_sort == Some(at))
            .map(|(_, ascends)| ascends);
        Column {
            title: column.title.clone(),
            fit,
            priority,
            sorted,
        }
    };
    let table = Table {
        columns: &Vec::from_iter(shown.columns.iter().enumerate().map(column)),
        rows: shown.rows.len(),
        cell: &|row, at, _| {
            row.map(|row| table::cell(&shown.rows[row][at], shown.columns[at].unit))
                .unwrap_or_default()
        },
        heading: true,
        total: false,
        selection: true,
    };
    table.draw(cursor, area, buffer);
}

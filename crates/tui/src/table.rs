//! A scrolling table. Only visible rows are formatted, and a column never narrows again once a
//! value has widened it. What does not fit is dropped or shortened, but a number never loses a
//! digit.

use std::collections::HashMap;

use lltop_model::table::{self, Unit, Value};
use lltop_model::text::width;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::keys::Movement;
use crate::style::{self, BANDWIDTH, CAUTION, FAINT, HEADING, PLAIN, SELECTED, span};

#[derive(Debug, Clone)]
pub struct Column {
    pub title: String,
    pub fit: Fit,
    /// If not all columns fit, the highest number is dropped first. 0 is for the row's name, and is
    /// never dropped.
    pub priority: u8,
    /// `Some(true)` if the rows are in its ascending order.
    pub sorted: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Right-aligned, at least this many cells wide.
    Number(usize),
    /// Left-aligned. Beyond this many cells, it is shortened before another column is dropped.
    Text(usize),
    /// The content adapts to the width. For a width of 0, the cell function returns the minimum
    /// content.
    Elastic { least: usize, most: usize },
}

impl Column {
    /// The priority of a column that shows only while the rows are sorted by it.
    pub const ONLY_IF_SORTED: u8 = u8::MAX;

    pub fn of(column: &table::Column, priority: u8) -> Self {
        let fit = match column.unit {
            Unit::Text => Fit::Text(16),
            Unit::Fraction => Fit::Number(4),
            Unit::Number | Unit::Seconds | Unit::Micros => Fit::Number(6),
            Unit::Mebibytes => Fit::Number(7),
            Unit::Bytes => Fit::Number(8),
        };
        Self {
            title: column.title.clone(),
            fit,
            priority,
            sorted: None,
        }
    }
}

/// A value in the colour of its unit.
pub fn cell(value: &Value, unit: Unit) -> Line<'static> {
    let style = match (value, unit) {
        (Value::Unknown, _) => CAUTION,
        _ if value.number() == Some(0.0) => FAINT,
        (Value::Text(text), _) if text == "-" => FAINT,
        (_, Unit::Mebibytes) => BANDWIDTH,
        _ => PLAIN,
    };
    span(value.show(unit), style).into()
}

/// The state of a table between draws. `K` is a row's identity, which the selection follows.
#[derive(Debug, Clone)]
pub struct Cursor<K> {
    /// `None` until the user moves, so that the selection stays on the top row.
    chosen: Option<K>,
    index: usize,
    top: usize,
    page: usize,
    widest: HashMap<String, usize>,
}

impl<K> Default for Cursor<K> {
    fn default() -> Self {
        Self {
            chosen: None,
            index: 0,
            top: 0,
            page: 1,
            widest: HashMap::new(),
        }
    }
}

impl<K> Cursor<K> {
    /// Finds the selected row among new rows. While it is absent, the selection stays at the same
    /// index.
    pub fn follow<R>(&mut self, rows: &[R], is: impl Fn(&R, &K) -> bool) {
        let found = self
            .chosen
            .as_ref()
            .map(|chosen| match rows.get(self.index) {
                Some(row) if is(row, chosen) => Some(self.index),
                _ => rows.iter().position(|row| is(row, chosen)),
            });
        self.index = found
            .map_or(0, |found| found.unwrap_or(self.index))
            .min(rows.len().saturating_sub(1));
    }

    pub fn go<R>(&mut self, movement: Movement, rows: &[R], identity: impl Fn(&R) -> K) {
        self.index = movement.apply(self.index, self.page, rows.len().saturating_sub(1));
        self.chosen = rows
            .get(self.index)
            .filter(|_| movement != Movement::Top)
            .map(identity);
    }

    /// Returns the selection to the top, where it no longer follows a row.
    pub fn release(&mut self) {
        (self.chosen, self.index, self.top) = (None, 0, 0);
    }

    /// Whether the user has moved the selection.
    pub fn is_chosen(&self) -> bool {
        self.chosen.is_some()
    }

    pub fn index(&self) -> usize {
        self.index
    }

    /// The rows that `height` lines show, scrolled so that the selection is among them.
    pub fn visible(&mut self, rows: usize, height: usize) -> std::ops::Range<usize> {
        self.page = height;
        self.top = self
            .top
            .max((self.index + 1).saturating_sub(height))
            .min(self.index);
        self.top = self.top.min(rows.saturating_sub(height));
        self.top..rows.min(self.top + height)
    }
}

/// The cell of a row (`None` is the total) and a column, for a width.
pub type Cells<'a> = &'a dyn Fn(Option<usize>, usize, usize) -> Line<'static>;

pub struct Table<'a> {
    pub columns: &'a [Column],
    pub rows: usize,
    pub cell: Cells<'a>,
    pub heading: bool,
    /// Whether a total row is shown below the heading.
    pub total: bool,
    /// Whether the selected row is marked.
    pub selection: bool,
}

impl Table<'_> {
    /// Returns each column's width; 0 for those that were dropped.
    pub fn draw<K>(
        &self,
        cursor: &mut Cursor<K>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) -> Vec<usize> {
        let heading = style::take_top(&mut area, self.heading.into());
        let total = style::take_top(&mut area, self.total.into());
        let visible = cursor.visible(self.rows, area.height.into());
        let shown = || visible.clone().map(Some).chain(self.total.then_some(None));
        let widest = self.columns.iter().enumerate().map(|(at, column)| {
            let now = shown().map(|row| (self.cell)(row, at, 0).width()).max();
            let widest = cursor.widest.entry(column.title.clone()).or_default();
            *widest = now.unwrap_or(0).max(*widest).max(width(&column.title));
            *widest
        });
        let (widths, gap) = lay_out(self.columns, &Vec::from_iter(widest), area.width.into());
        let line = |cell: &dyn Fn(usize) -> Line<'static>, marks: bool| {
            let mut line = Line::default();
            for (at, column) in self
                .columns
                .iter()
                .enumerate()
                .filter(|(at, _)| widths[*at] > 0)
            {
                let cell = style::shorten(cell(at), widths[at]);
                let padding = widths[at] - cell.width().min(widths[at]);
                let before = if matches!(column.fit, Fit::Number(_)) {
                    padding
                } else {
                    0
                };
                let mark = match column.sorted.filter(|_| marks) {
                    Some(true) => "▲",
                    Some(false) => "▼",
                    None => " ",
                };
                line.push_span(" ".repeat(before));
                line.extend(cell);
                line.push_span(span(mark, HEADING));
                line.push_span(" ".repeat(padding - before + gap - 1));
            }
            // The gap after the last column may lie past the edge.
            while line.width() > area.width.into() && line.spans.pop().is_some() {}
            line
        };
        let title = |at: usize| span(&self.columns[at].title, HEADING).into();
        style::put(buffer, heading, 0, line(&title, true));
        if self.total {
            style::put(
                buffer,
                total,
                0,
                line(&|at| (self.cell)(None, at, widths[at]), false),
            );
            buffer.set_style(total, PLAIN.bold());
        }
        for (y, row) in visible.enumerate() {
            style::put(
                buffer,
                area,
                y,
                line(&|at| (self.cell)(Some(row), at, widths[at]), false),
            );
            if self.selection && row == cursor.index {
                buffer.set_style(
                    Rect {
                        y: area.y + y as u16,
                        height: 1,
                        ..area
                    },
                    SELECTED,
                );
            }
        }
        widths
    }
}

/// The widths of the columns, and the gap between them.
fn lay_out(columns: &[Column], widest: &[usize], room: usize) -> (Vec<usize>, usize) {
    const MIN_NAME_WIDTH: usize = 8;
    let bounds = |at: usize| match columns[at].fit {
        Fit::Number(least) => (least.max(widest[at]), least.max(widest[at])),
        Fit::Text(guaranteed) => (
            guaranteed.max(width(&columns[at].title)).min(widest[at]),
            widest[at],
        ),
        Fit::Elastic { least, most } => (least.max(widest[at]), most.max(widest[at])),
    };
    let wanted = |at: &usize| {
        columns[*at].priority < Column::ONLY_IF_SORTED || columns[*at].sorted.is_some()
    };
    let mut order = Vec::from_iter((0..columns.len()).filter(wanted));
    order.sort_by_key(|&at| {
        (
            columns[at].priority > 0,
            columns[at].sorted.is_none(),
            columns[at].priority,
        )
    });
    // Names are shortened so that the first numeric column fits.
    let first_number_width = order
        .iter()
        .find(|&&at| columns[at].priority > 0)
        .map_or(0, |&at| bounds(at).0 + 1);
    let names = columns
        .iter()
        .filter(|column| column.priority == 0)
        .count()
        .max(1);
    let max_name_width = (room.saturating_sub(first_number_width) / names)
        .saturating_sub(1)
        .max(MIN_NAME_WIDTH);
    let mut widths = vec![0; columns.len()];
    // Each column is followed by a gap, which the last one needs only for its sort mark.
    let mut left = room
        + usize::from(
            columns
                .iter()
                .all(|column| column.sorted.is_none() || !matches!(column.fit, Fit::Number(_))),
        );
    for &at in &order {
        let least = match (columns[at].priority, columns[at].fit) {
            (0, Fit::Text(_)) => bounds(at).0.min(max_name_width).min(left.saturating_sub(1)),
            (_, Fit::Elastic { .. }) if columns[at].sorted.is_some() => {
                bounds(at).0.min(left.saturating_sub(1)).max(widest[at])
            }
            _ => bounds(at).0,
        };
        if least > 0 && least < left {
            widths[at] = least;
            left -= least + 1;
        }
    }
    order.retain(|&at| widths[at] > 0);
    // Widen names first, then the columns that need the least, so that as many as possible fit in
    // full.
    order.sort_by_key(|&at| (columns[at].priority > 0, bounds(at).1 - widths[at]));
    for &at in &order {
        let more = (bounds(at).1 - widths[at]).min(left);
        widths[at] += more;
        left -= more;
    }
    (widths, if left >= order.len() { 2 } else { 1 })
}

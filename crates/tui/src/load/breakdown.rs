//! The panel below the table that splits a row's traffic by other keys, such as a target by client.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::query::{self, Field, Key, Origin, Query, Row, Sort};
use lltop_model::table::{Unit, Value};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::columns;
use super::listing::Listing;
use crate::style::{self, ACCENT, HEADING, PLAIN, span};
use crate::table::{self, Column, Cursor, Fit, Table};

#[derive(Default)]
pub(super) struct Breakdown {
    parts: Vec<Listing>,
    /// The queries of the parts that are not computed yet, the next one last.
    pending: Vec<Query>,
}

impl Breakdown {
    const MAX_ROWS: usize = 12;

    /// Splits the traffic that the query `whole` selects by each of `keys`. Unless it `is_quick`,
    /// that is left to [`Self::work`].
    pub fn set_subject(&mut self, frame: &Arc<Frame>, whole: &Query, keys: &[Key], is_quick: bool) {
        let query = |&key| Query {
            filters: whole.filters.clone(),
            kind: whole.kind,
            sort: whole.sort.share_basis(),
            limit: Self::MAX_ROWS,
            ..Query::by([key])
        };
        let queries = Vec::from_iter(keys.iter().map(query));
        let pairs = self.parts.iter().zip(&queries);
        let known = pairs
            .take_while(|(part, query)| part.is_of(frame, query))
            .count();
        self.parts.truncate(known);
        self.pending = queries.into_iter().skip(known).rev().collect();
        while is_quick && self.work(frame) {}
    }

    /// Computes one part, and returns whether there was one.
    pub fn work(&mut self, frame: &Arc<Frame>) -> bool {
        let part = self.pending.pop().map(|query| contributors(frame, query));
        part.map(|part| self.parts.push(part)).is_some()
    }

    /// Drops the work that a draw left.
    pub fn cancel(&mut self) {
        self.pending.clear();
    }

    /// A line for each key: `16 clients  n01 7%, n02 7%`.
    pub fn draw_lines(&self, mut area: Rect, buffer: &mut Buffer) {
        let width = usize::from(area.width);
        let lines = self.parts.iter().map(|part| {
            let mut line = Line::from(span(format!("{:<12}", count(part)), HEADING));
            for row in &part.view.rows {
                let mut item = columns::key(part, row, 0, true).spans;
                item.push(span(
                    format!(
                        " {}  ",
                        Value::from(part.view.share(row)).show(Unit::Fraction)
                    ),
                    PLAIN,
                ));
                if line.width() + 1 + item.iter().map(Span::width).sum::<usize>() > width {
                    break;
                }
                line.push_span(" ");
                line.extend(item);
            }
            line
        });
        style::put_top(buffer, &mut area, lines);
    }

    /// Small tables side by side.
    pub fn draw_tables(&self, subject: &str, mut area: Rect, buffer: &mut Buffer) {
        let title = span(format!("Inside {subject} "), ACCENT.bold());
        let title = style::rule(title.into(), "", area.width);
        style::put_top(buffer, &mut area, [title]);
        let each = area.width / (self.parts.len() + self.pending.len()).max(1) as u16;
        for part in &self.parts {
            let mut own = style::take_left(&mut area, each);
            own.width = own.width.saturating_sub(2);
            draw_table(part, own, buffer);
        }
    }
}

/// Leaves out the rows whose sort value is 0; a busy lock operation would otherwise show 0
/// requests.
fn contributors(frame: &Arc<Frame>, query: Query) -> Listing {
    let mut view = query::run(frame, &query);
    view.rows
        .retain(|row| row.sort_value(view.sort) != Some(0.0));
    if view.rows.len() < Breakdown::MAX_ROWS {
        view.hidden_rows = 0;
    }
    Listing::of_view(view, frame.clone(), query)
}

/// `16 clients`.
fn count(part: &Listing) -> String {
    let view = &part.view;
    let count = view.rows.len() + view.hidden_rows;
    let key = view.by.first().map_or("", |key| key.name());
    let is_of_client = part.query.filters.iter().any(|it| it.key == Key::Client);
    // Job ids need not name their client.
    if count == 0 && (view.total.unmeasured || (is_of_client && view.origin == Origin::JobStats)) {
        return format!("? {key}s");
    }
    format!("{count} {key}{}", if count == 1 { "" } else { "s" })
}

fn draw_table(part: &Listing, area: Rect, buffer: &mut Buffer) {
    let view = &part.view;
    let column = |title: String, fit, priority| Column {
        title,
        fit,
        priority,
        sorted: None,
    };
    let columns = [
        column(count(part).to_uppercase(), Fit::Text(18), 0),
        column(columns::title(view, view.sort), Fit::Number(7), 2),
        column(Field::Latency.column(view).title, Fit::Number(0), 3),
        column("SHARE".into(), Fit::Number(0), 1),
        column(
            String::new(),
            columns::SHARE_BAR,
            if area.width < 52 {
                Column::ONLY_IF_SORTED
            } else {
                4
            },
        ),
    ];
    let cell = |row: &Row, at, width: usize| match at {
        0 => columns::key(part, row, 0, true),
        1 => {
            let is_bytes = matches!(view.sort, Sort::Write | Sort::Read | Sort::Rw);
            let unit = if is_bytes {
                Unit::Mebibytes
            } else {
                Unit::Number
            };
            table::cell(&row.sort_value(view.sort).into(), unit)
        }
        2 => columns::unmarked_cell(
            part,
            columns::Content::Field(Field::Latency),
            Some(row),
            width,
        ),
        3 => table::cell(&view.share(row).into(), Unit::Fraction),
        _ => columns::unmarked_cell(part, columns::Content::ShareBar, Some(row), width),
    };
    let table = Table {
        columns: &columns,
        rows: view.rows.len(),
        cell: &|row, at, width| {
            row.map_or_else(Line::default, |row| cell(&view.rows[row], at, width))
        },
        heading: true,
        total: false,
        selection: false,
    };
    table.draw(&mut Cursor::<()>::default(), area, buffer);
}

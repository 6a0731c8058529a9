//! One row over time: a graph of one metric, above a table of them all.

use jiff::Timestamp;
use lltop_model::node::{self, NodeFrame, NodeQuery, RankedRow};
use lltop_model::status::State;
use lltop_model::table::{Column, Table, Unit, Value};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::selection::{RowId, choose_column};
use super::table_view::draw_table;
use crate::graph::{Graph, GraphSeries, GraphWindow, Point};
use crate::keys::Action;
use crate::player::Player;
use crate::style::{self, ACCENT, STRONG, span};
use crate::table::Cursor;

pub(super) struct History {
    row: RowId,
    /// The row's own columns. The sort column is the one in the graph.
    query: NodeQuery,
    series: GraphSeries<(), Moment>,
    cursor: Cursor<Timestamp>,
}

struct Moment {
    time: Timestamp,
    state: State,
    values: Vec<Option<f64>>,
}

impl History {
    pub fn new(row: &RankedRow, ranking: &NodeQuery) -> Self {
        let mut query = NodeQuery {
            by_name: false,
            ..ranking.clone()
        };
        query.columns.retain(|column| row.has(column.source));
        if !row.has(query.sort.source) {
            choose_column(&mut query, Action::Chosen('1'), false);
        }
        Self {
            row: RowId::of(row),
            query,
            series: GraphSeries::default(),
            cursor: Cursor::default(),
        }
    }

    pub fn columns(&self) -> &[node::Column] {
        &self.query.columns
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Move(movement) => {
                let moments = Vec::from_iter(self.series.measured().rev());
                self.cursor.go(movement, &moments, |moment| moment.time);
            }
            _ => choose_column(&mut self.query, action, false),
        }
    }

    pub fn work(&mut self, player: &mut Player<NodeFrame>) -> bool {
        self.series.work(player, |frame, ()| {
            let node = frame.nodes.iter().find(|node| node.name == self.row.node);
            let rows = node
                .map(|node| self.query.display_rows_of(node))
                .unwrap_or_default();
            let row = rows.iter().find(|row| self.row.matches(row));
            Moment {
                time: frame.time,
                state: node.map_or(State::Missing, |node| node.state),
                values: self
                    .query
                    .columns
                    .iter()
                    .map(|&column| row?.get(column))
                    .collect(),
            }
        })
    }

    pub fn draw(&mut self, player: &Player<NodeFrame>, mut area: Rect, buffer: &mut Buffer) {
        let title = format!(
            "History of {} {}",
            self.row.node,
            self.row.item.as_deref().unwrap_or_default()
        );
        style::put_top(buffer, &mut area, [span(title, STRONG).into()]);
        let window = GraphWindow::new(player, area.width.into());
        self.series.set_subject(Some(()), &window);

        let (columns, metric) = (&self.query.columns, self.query.sort.metric());
        let at = columns.iter().position(|column| *column == self.query.sort);
        let point = |moment: &Moment| {
            Point::new(
                at.and_then(|at| moment.values[at]),
                moment.state == State::Ok,
            )
        };
        let graph = Graph {
            name: &self.query.sort.display_heading().title,
            points: &self.series.points(&window, point),
            style: ACCENT,
            show: &|value| metric.measure.show(value),
            period: &window.period(),
        };
        let rows = area.height / 3;
        graph.draw(style::take_top(&mut area, rows), buffer);

        let moments = Vec::from_iter(self.series.measured().rev());
        self.cursor
            .follow(&moments, |moment, time| moment.time == *time);
        let row = |moment: &&Moment| {
            let mark = if moment.state == State::Late { "*" } else { "" };
            let values = columns
                .iter()
                .zip(&moment.values)
                .map(|(column, value)| column.display_value(*value));
            Vec::from_iter(
                [Value::from(player.clock(moment.time) + mark)]
                    .into_iter()
                    .chain(values),
            )
        };
        let headings = columns.iter().map(|column| column.display_heading());
        let table = Table {
            columns: [Column::new("time", "TIME", Unit::Text)]
                .into_iter()
                .chain(headings)
                .collect(),
            rows: moments.iter().map(row).collect(),
        };
        draw_table(
            &table,
            Some((metric.name, false)),
            &mut self.cursor,
            area,
            buffer,
        );
    }
}

//! The graphs of the selected row and of the total. They show the metric that the rows are sorted
//! by.

use std::sync::{Arc, Weak};

use lltop_model::frame::{Frame, JobStats};
use lltop_model::query::{self, Key, LatencySource, Origin, Query, Row, Sort, View};
use lltop_model::timeline::Mark;
use lltop_model::units;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::listing::{Listing, RowId};
use crate::Player;
use crate::graph::{Graph, GraphSeries, GraphWindow, Point};
use crate::style::{self, ACCENT, NAME};

/// A row's point for each of [`Sort::ALL`], so that changing the sort reads no frame again.
type Points = [Point; Sort::ALL.len()];

#[derive(Default)]
pub(super) struct Graphs {
    row: GraphSeries<(Query, RowId), Points>,
    total: GraphSeries<Query, Points>,
    /// The frame last drawn and its position. It may be replaced there by a copy with newer names.
    drawn: (Weak<Frame>, usize),
}

/// Formats a value of the metric `measure`, with its unit.
pub(super) fn show(measure: Sort, value: f64, per_s: bool) -> String {
    let per_s = if per_s { "/s" } else { "" };
    match measure {
        Sort::Write | Sort::Read | Sort::Rw => format!("{}{per_s}", units::bytes(value)),
        Sort::Req | Sort::Lock | Sort::Name | Sort::Column(_) => {
            format!("{}{per_s}", units::rate(value))
        }
        Sort::Size => units::bytes(value),
        Sort::Latency => units::micros(value),
    }
}

fn points(row: &Row, complete: bool) -> Points {
    Sort::ALL.map(|measure| match measure {
        _ if row.load.has_no_span => Point::Unknown,
        Sort::Size | Sort::Latency if row.sort_value(Sort::Req) == Some(0.0) => Point::Blank,
        _ => Point::new(row.sort_value(measure), complete),
    })
}

/// Whether the view's total is known. Without job ids, an empty result of a job filter is unknown,
/// not 0.
fn is_measured(frame: &Frame, query: &Query, view: &View) -> bool {
    let by_job = query.filters.iter().any(|filter| filter.key.is_of_job());
    let has_jobs = view.origin == Origin::Scheduler || frame.job_stats == JobStats::On;
    !view.total.unmeasured && (has_jobs || !by_job || !view.rows.is_empty())
}

fn measure_row(frame: &Frame, (query, id): &(Query, RowId)) -> Points {
    let view = query::run(frame, query);
    // A row that is absent was idle, provided that its targets were measured.
    let idle = Row {
        locks_known: view.total.locks_known,
        unmeasured: !is_measured(frame, query, &view),
        ..Row::default()
    };
    let row = view.rows.iter().find(|row| id.is(row)).unwrap_or(&idle);
    let complete = if query.by == [Key::Target] {
        !row.is_stale
    } else {
        frame.is_complete()
    };
    points(row, complete && !view.partial)
}

fn measure_total(frame: &Frame, query: &Query) -> Points {
    let mut view = query::run(frame, query);
    view.total.unmeasured = !is_measured(frame, query, &view);
    points(&view.total, frame.is_complete() && !view.partial)
}

impl Graphs {
    pub fn work(&mut self, player: &mut Player<Frame>) -> bool {
        let row = self.row.work(player, measure_row);
        row || self.total.work(player, measure_total)
    }

    /// Draws the two graphs: stacked if the area is two rows high, and side by side if it is
    /// higher.
    pub fn draw(
        &mut self,
        listing: &Listing,
        selected: Option<&Row>,
        player: &Player<Frame>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let row_area = if area.height <= 2 {
            style::take_top(&mut area, 1)
        } else {
            let half = area.width.saturating_sub(2) / 2;
            let left = style::take_left(&mut area, half);
            area = Rect {
                x: area.right() - half,
                width: half,
                ..area
            };
            left
        };
        let current = (Arc::downgrade(&listing.frame), player.position());
        let (frame, position) = std::mem::replace(&mut self.drawn, current);
        if position == self.drawn.1 && !frame.ptr_eq(&self.drawn.0) {
            self.row.forget(position);
            self.total.forget(position);
        }
        let window = GraphWindow::new(player, Graph::columns(row_area));
        let query = &listing.query;
        let measure = if matches!(query.sort, Sort::Name | Sort::Column(_)) {
            Sort::Req
        } else {
            query.sort
        };
        let at = Sort::ALL
            .iter()
            .position(|&other| other == measure)
            .unwrap_or(0);

        let subject = selected.map(|row| (listing.split(row, &query.by), RowId::of(row)));
        self.row.set_subject(subject, &window);
        let unfiltered = query.filters.is_empty()
            && query.kind.is_none()
            && listing.view.origin != Origin::JobStats;
        let marked: Option<fn(Mark) -> Option<f64>> = match measure {
            Sort::Req if unfiltered => Some(|mark| mark.req_per_s),
            Sort::Rw if unfiltered => Some(|mark| mark.bytes_per_s),
            _ => None,
        };
        let all = Query {
            filters: query.filters.clone(),
            kind: query.kind,
            limit: 1,
            ..Query::by(query.by.clone())
        };
        self.total
            .set_subject(marked.is_none().then_some(all), &window);
        let total = match marked {
            Some(value) => window.points(|_, mark| Point::new(value(mark), mark.complete)),
            None => self.total.points(&window, |points| points[at]),
        };

        let (period, show) = (window.period(), |value| show(measure, value, true));
        let is_handler_time = listing.view.server_latency() == Some(LatencySource::Handler);
        let total_name = match measure {
            Sort::Latency if is_handler_time => "total handler".to_owned(),
            _ => format!("total {}", measure.name()),
        };
        let graph = Graph {
            name: &total_name,
            points: &total,
            style: ACCENT,
            show: &show,
            period: &period,
        };
        graph.draw(area, buffer);
        if let Some(row) = selected {
            let points = self.row.points(&window, |points| points[at]);
            Graph {
                name: &listing.name(row),
                points: &points,
                style: NAME,
                ..graph
            }
            .draw(row_area, buffer);
        }
    }
}

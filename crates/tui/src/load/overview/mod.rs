//! The overview: status, incidents, load over time, every server and target, and the top jobs.

mod incidents;
mod place;
mod place_grid;
mod trend;

use lltop_model::frame::Frame;
use lltop_model::query::{Key, Query};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

pub(super) use self::trend::Trend;
use super::listing::Listing;
use super::{LoadScreen, draw, words};
use crate::style::{self, HEADING, span};
use crate::{Player, header};

/// A title, two rows of bars and a peak.
const MIN_GRAPH_ROWS: u16 = 4;
/// The section's title, the column titles and three jobs.
const MIN_JOB_ROWS: u16 = 5;

impl LoadScreen {
    /// `jobs` has the rows of the top jobs. The other sections cover the whole frame.
    pub(super) fn draw_overview(
        &mut self,
        jobs: &mut Listing,
        player: &Player<Frame>,
        is_quick: bool,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let (frame, Rect { width, height, .. }) = (jobs.frame.clone(), area);
        let wording = self.wording(&frame);
        self.trend.set_window(player, width.into());

        let mut lines = vec![
            header::status("", player, draw::fields(&frame), width),
            incidents::status(
                &self.title(&frame),
                &frame,
                &words::more_on_page(jobs),
                player,
            ),
        ];
        let max_lines = usize::from(height / 4);
        let mut current = incidents::current(&frame, wording, player, width, max_lines);
        self.level.findings.shown = current.starts.len();
        if let Some(at) = self.level.findings.index(&frame) {
            style::select(&mut current.lines[current.starts[at]]);
        }
        let mut spare = max_lines.saturating_sub(current.lines.len());
        lines.extend(current.lines);
        let notices = header::notices(
            &words::header_notices(jobs, wording),
            width,
            spare.clamp(1, 3),
            ": f",
        );
        spare = spare.saturating_sub(notices.len());
        lines.extend(notices);
        lines.extend(incidents::ended(&self.trend, &frame, player).take(spare));
        style::put_top(buffer, &mut area, lines);

        let by_target = Query {
            list_unknown: true,
            ..Query::by([Key::Target])
        };
        let mut targets = self.listings.take(&frame, by_target);
        targets.search("", 0);
        let graph_rows = (area.height / 4).max(MIN_GRAPH_ROWS);
        let job_rows = (area.height / 5).max(MIN_JOB_ROWS);
        let room = area.height.saturating_sub(graph_rows + job_rows);
        let places = place_grid::lines(&place::file_systems(&targets), width, room.into());
        self.listings.put_back(targets);

        // The jobs take what they need of half the rest, and the graphs take all that remains.
        let rest = area.height.saturating_sub(places.len() as u16);
        let needed = u16::try_from(jobs.shown.len().max(2) + 2).unwrap_or(u16::MAX);
        let job_rows = needed.min(job_rows.max(rest / 2));
        let graphs = style::take_top(&mut area, rest.saturating_sub(job_rows));
        self.trend.draw(&frame, graphs, buffer);
        style::put_top(buffer, &mut area, places);

        let key = jobs.view.by.first().map_or("", |key| key.name());
        let mut title = Line::from(span(format!("Top {key}s "), HEADING));
        if let Some(filters) = self.breadcrumb(width / 2) {
            title.extend(filters);
            title.push_span(" ");
        }
        let all = jobs.view.rows.len() + jobs.view.hidden_rows;
        let remark = format!("{all} active | Sort: {}", jobs.view.sort_name());
        style::put_top(buffer, &mut area, [style::rule(title, &remark, width)]);
        self.draw_table(jobs, 0, is_quick, area, buffer);
    }
}

//! Lays out the screen: header and findings at the top, then the table, then the graphs.

use std::collections::BTreeSet;

use lltop_model::frame::Frame;
use lltop_model::query::{self, Key, Origin, Query};
use lltop_model::status::State;
use lltop_model::target::{Kind, Target};
use lltop_model::units;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::listing::Listing;
use super::{LoadScreen, columns, heat, place, words};
use crate::Player;
use crate::header::{self, StatusField};
use crate::page::Paragraph;
use crate::style::{self, ALARM, CAUTION, FAINT, PLAIN, STRONG, span};
use crate::table::Table;

/// The maximum height of each part, which depends on the height of the terminal.
struct Budget {
    notices: usize,
    findings: usize,
    graphs: u16,
    /// The height of the breakdown's tables. With 0, the breakdown has one line per key instead.
    breakdown: u16,
}

impl Budget {
    fn of(area: Rect) -> Self {
        let (notices, findings, graphs, breakdown) = match area.height {
            0..10 => (1, 0, 0, 0),
            10..16 => (1, 2, 0, 0),
            16..28 => (3, 4, 2, 0),
            28..40 => (4, 5, 5, 0),
            _ => (5, 6, 7, 8),
        };
        Self {
            notices,
            findings,
            graphs,
            breakdown: if area.width < 100 { 0 } else { breakdown },
        }
    }
}

impl LoadScreen {
    /// Unless it `is_quick`, what needs a further query is left for later.
    pub(super) fn draw_all(
        &mut self,
        listing: &mut Listing,
        player: &Player<Frame>,
        is_quick: bool,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let budget = Budget::of(area);
        let width = area.width;
        if !self.options.no_header {
            let frame = &listing.frame;
            let mut lines = vec![header::status(
                &self.title(frame),
                player,
                fields(frame),
                width,
            )];
            let notices = words::header_notices(listing, self.wording(frame));
            lines.extend(header::notices(&notices, width, budget.notices, ": f"));
            if self.level.opened.is_none() {
                lines.extend(self.finding_lines(listing, width, budget.findings));
            }
            style::put_top(buffer, &mut area, lines);
        }
        self.draw_evidence(&listing.frame, player, &mut area, buffer);
        if !self.options.no_header {
            let (views, current) = self.level.views();
            let room =
                usize::from(width).saturating_sub(views.iter().map(|name| name.len() + 2).sum());
            let tabs = header::tabs(&views, current, &self.remark(listing, room), width);
            style::put_top(buffer, &mut area, [tabs]);
        }
        style::put_top(buffer, &mut area, self.breadcrumb(width));

        let index = self.level.cursor().index();
        let has_history = player.is_live() || player.positions().len() > 1;
        let has_room = self.level.opened.is_none() || area.height >= 12;
        let graphs = style::take_bottom(
            &mut area,
            if has_history && has_room {
                budget.graphs
            } else {
                0
            },
        );
        self.graphs
            .draw(listing, listing.row(index), player, graphs, buffer);
        self.draw_breakdown(listing, budget.breakdown, is_quick, &mut area, buffer);

        if self.level.is_heat_map() {
            heat::draw(listing, self.level.cursor(), is_quick, area, buffer);
            self.explain_empty(listing, area, buffer);
        } else {
            let rows = self.detail_lines(listing, area);
            self.draw_table(listing, rows, is_quick, area, buffer);
        }
    }

    /// The names of the file systems in the frame, or else the title from the options.
    pub(super) fn title(&self, frame: &Frame) -> String {
        let targets = frame
            .targets
            .iter()
            .map(|it| &it.target)
            .chain(&frame.missing_targets);
        let names = BTreeSet::from_iter(targets.map(Target::fs).filter(|fs| !fs.is_empty()));
        match names.len() > 1 || self.options.title.is_empty() {
            true => Vec::from_iter(names).join(", "),
            false => self.options.title.clone(),
        }
    }

    fn finding_lines(
        &mut self,
        listing: &Listing,
        width: u16,
        max_lines: usize,
    ) -> Vec<Line<'static>> {
        let frame = &listing.frame;
        let (mut lines, starts) = words::findings(listing, self.wording(frame), width, max_lines);
        self.level.findings.shown = starts.len();
        if let Some(at) = self.level.findings.index(frame) {
            style::select(&mut lines[starts[at]]);
        }
        self.finding_rows = self.finding_rows.max(lines.len()).min(max_lines);
        lines.resize(self.finding_rows, Line::default());
        lines
    }

    /// Draws the opened finding in at most half of `area`. A paragraph is shown whole or not at
    /// all, so that no command is cut.
    fn draw_evidence(
        &mut self,
        frame: &Frame,
        player: &Player<Frame>,
        area: &mut Rect,
        buffer: &mut Buffer,
    ) {
        if let Some(opened) = &mut self.level.opened {
            opened.follow(frame);
        }
        let Some(opened) = &self.level.opened else {
            return;
        };
        let (mut lines, max_lines) = (Vec::new(), usize::from(area.height / 2));
        for paragraph in self.evidence(opened, player) {
            let more = paragraph.lines(area.width);
            if lines.len() + more.len() > max_lines {
                lines.push(span("Press e for the rest.", FAINT).into());
                break;
            }
            lines.extend(more);
        }
        style::put_top(buffer, area, lines);
    }

    fn explain_empty(&self, listing: &Listing, mut area: Rect, buffer: &mut Buffer) {
        if listing.shown.is_empty() {
            style::take_top(&mut area, 2);
            let lines = Paragraph::new(self.why_empty(listing), FAINT).lines(area.width);
            style::put_top(buffer, &mut area, lines);
        }
    }

    /// Draws the rows and, in the last `detail_rows` lines, what the selected one has more.
    pub(super) fn draw_table(
        &mut self,
        listing: &mut Listing,
        detail_rows: u16,
        is_quick: bool,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let mut rest = style::take_bottom(&mut area, detail_rows);
        let heading = !self.options.no_header;
        let total = heading && area.height > 3 && !self.level.is_overview();
        if columns::shows_waits(listing) {
            let height = area
                .height
                .saturating_sub(u16::from(heading) + u16::from(total));
            let visible = self
                .level
                .cursor()
                .visible(listing.shown.len(), height.into());
            listing.want_targets_of(visible);
            if is_quick {
                listing.split_by_target();
            }
        }
        let (contents, columns) = columns::columns(listing, area.width);
        let table = Table {
            columns: &columns,
            rows: listing.shown.len(),
            cell: &|row, at, width| columns::cell(listing, contents[at], row, width),
            heading,
            total,
            selection: self.level.findings.index(&listing.frame).is_none(),
        };
        let widths = table.draw(self.level.cursor(), area, buffer);
        let index = self.level.cursor().index();
        let parts = columns::hidden_parts(listing, index, &contents, &columns, &widths);
        let lines = wrap_details(&parts, area.width.into(), detail_rows.into());
        style::put_top(buffer, &mut rest, lines);
        self.explain_empty(listing, area, buffer);
    }

    /// How many lines below the table show the selected row's hidden columns. A target or server
    /// has many. They take lines from a full table only after the user has selected a row.
    fn detail_lines(&mut self, listing: &Listing, area: Rect) -> u16 {
        /// About the length of all columns of a target, with their titles.
        const PLACE_CELLS: u16 = 400;
        if area.height < 6 || !matches!(listing.view.by[..], [Key::Target | Key::Server]) {
            return u16::from(area.height >= 6);
        }
        let table_lines = u16::try_from(listing.shown.len() + 2).unwrap_or(u16::MAX);
        let room = match self.level.cursor().is_chosen() {
            true => area.height.saturating_sub(table_lines).max(area.height / 3),
            false => area.height.saturating_sub(table_lines),
        };
        (PLACE_CELLS / area.width.max(1)).min(room).max(1)
    }

    /// Draws the breakdown of the selected row if tables fit, and otherwise of the row that was
    /// drilled into.
    fn draw_breakdown(
        &mut self,
        listing: &Listing,
        rows: u16,
        is_quick: bool,
        area: &mut Rect,
        buffer: &mut Buffer,
    ) {
        let (frame, by) = (&listing.frame, &listing.view.by);
        let other_keys = |keys: &[Key]| {
            Vec::from_iter(
                place::next_keys(keys, frame)
                    .into_iter()
                    .filter(|key| !by.contains(key)),
            )
        };
        if rows > 0 {
            let panel = style::take_bottom(area, rows);
            if let Some(row) = listing.row(self.level.cursor().index()) {
                let whole = Query {
                    sort: listing.query.sort,
                    ..listing.split(row, &[])
                };
                self.breakdown.set_subject(
                    frame,
                    &whole,
                    &other_keys(&[self.level.fixed(), by].concat()),
                    is_quick,
                );
                self.breakdown
                    .draw_tables(&listing.describe(row), panel, buffer);
            }
        } else if !self.level.fixed().is_empty() && area.height >= 8 {
            let mut keys = other_keys(self.level.fixed());
            keys.truncate(2);
            self.breakdown
                .set_subject(frame, &listing.query, &keys, is_quick);
            self.breakdown
                .draw_lines(style::take_bottom(area, keys.len() as u16), buffer);
        }
    }

    /// `3/120, 8 hidden | Sort: req`, or as much of it as fits in `room`.
    fn remark(&mut self, listing: &Listing, room: usize) -> String {
        let (shown, view) = (listing.shown.len(), &listing.view);
        let sort = format!("Sort: {}", view.sort_name());
        let mut place = format!("{}/{shown}", (self.level.cursor().index() + 1).min(shown));
        match view.hidden_rows + view.rows.len() - shown {
            0 => {}
            hidden => place = format!("{place}, {hidden} hidden"),
        }
        let remarks = [format!("{place} | {sort}"), place];
        remarks
            .into_iter()
            .find(|remark| remark.len() + 2 <= room)
            .unwrap_or(sort)
    }

    /// The filters and drill-downs that restrict the view. If they do not fit, the first ones are
    /// left out.
    pub(super) fn breadcrumb(&self, width: u16) -> Option<Line<'static>> {
        let query = &self.options.query;
        let kind = query
            .kind
            .map(|kind| if kind == Kind::Mdt { "MDTs" } else { "OSTs" }.to_owned());
        let typed = Some(self.level.typed()).filter(|typed| !typed.is_empty());
        let flags = query.filters.iter().map(ToString::to_string);
        let steps = kind
            .into_iter()
            .chain(flags)
            .chain(self.level.crumbs.iter().cloned());
        let steps = Vec::from_iter(steps.chain(typed.map(|typed| format!("/{typed}"))));
        let line = |first: usize| {
            let mut line = Line::from(span(if first == 0 { "all" } else { "..." }, FAINT));
            line.extend(
                steps[first..]
                    .iter()
                    .flat_map(|step| [span(" > ", FAINT), span(step, CAUTION.bold())]),
            );
            line
        };
        let last = steps.len().checked_sub(1)?;
        (0..last)
            .map(line)
            .find(|line| line.width() <= width.into())
            .or_else(|| Some(line(last)))
    }

    fn why_empty(&self, listing: &Listing) -> String {
        let view = &listing.view;
        if !view.rows.is_empty() {
            format!(
                "No row shows \"{}\". Esc clears the filter.",
                self.level.search()
            )
        } else if view.total.unmeasured {
            "Nothing was measured for this view, so its load is unknown.".to_owned()
        } else if view.hidden_rows > 0 {
            format!(
                "Quiet: all {} rows are below the threshold; z shows them.",
                view.hidden_rows
            )
        } else if view.origin == Origin::JobStats
            && query::id_without_client(&listing.frame, &listing.query).is_some()
        {
            "Some job ids name no client, so the load of this view is unknown.".to_owned()
        } else {
            "No traffic was seen here in this frame.".to_owned()
        }
    }
}

pub(super) fn fields(frame: &Frame) -> Vec<StatusField> {
    let mut fields = vec![StatusField::responding(
        frame.measured_on.title(),
        frame.hosts_in(State::Ok).count(),
        frame.hosts.len(),
    )];
    fields.extend(frame.max_fetch_s().map(|fetch_s| {
        let style = if frame.is_fetch_too_slow() {
            ALARM
        } else {
            PLAIN
        };
        StatusField::new("Max Fetch Time", format!("{fetch_s:.2}s"), 3).styled(style)
    }));
    let interval = frame
        .interval_s
        .or(frame.span_s)
        .map_or("none".to_owned(), units::duration);
    fields.push(StatusField::new("Interval", interval, 2));
    fields
}

/// Puts whole parts on each line. The last of `max_lines` takes all that remain.
fn wrap_details(parts: &[String], width: usize, max_lines: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for part in parts {
        let (part, count) = (span(part, PLAIN), lines.len());
        match lines.last_mut() {
            Some(line) if count >= max_lines || line.width() + 3 + part.width() <= width => {
                line.extend([span(" | ", PLAIN), part]);
            }
            Some(_) => lines.push(Line::from(vec![span("  ", PLAIN), part])),
            None => lines.push(Line::from(vec![span("> ", STRONG), part])),
        }
    }
    lines
}

//! Draws a cell for each server and target, in as much detail as fits.

use lltop_model::observation::Severity;
use lltop_model::query::Field;
use lltop_model::series::Series;
use lltop_model::table::{Unit, Value};
use lltop_model::text::shorten;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::place::{FileSystem, Place, Problem, Server};
use crate::load::columns::Content;
use crate::load::concern;
use crate::style::{self, BANDWIDTH, FAINT, HEADING, HEALTHY, PLAIN, span};

/// From this used share, a target is no longer green.
const FILLING_UP: f64 = 0.75;
const GAP: usize = 2;
const MAX_NAME_CELLS: usize = 24;

/// How much is shown of a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// A line with its load.
    Line,
    /// Its name, its fill and its problem.
    Named,
    /// Its fill.
    Percent,
    /// One character, next to its server's name.
    Glyph,
    /// One character for the worst of this many, and the same for servers.
    Packed(usize),
}

/// The section with its titles, in at most `max_lines` lines.
pub(super) fn lines(all: &[FileSystem], width: u16, max_lines: usize) -> Vec<Line<'static>> {
    let packed = (0..16).map(|power| Detail::Packed(1 << power));
    for detail in [Detail::Line, Detail::Named, Detail::Percent, Detail::Glyph]
        .into_iter()
        .chain(packed)
    {
        let targets: usize = all.iter().map(|fs| targets(fs).count()).sum();
        // This spares a large site the formatting of lines that cannot fit.
        if detail == Detail::Line && targets > max_lines * usize::from(width / 64) {
            continue;
        }
        let mut lines: Vec<Line> = all
            .iter()
            .flat_map(|fs| section(fs, detail, width))
            .collect();
        if !matches!(detail, Detail::Line | Detail::Named) {
            lines.extend(problems(all));
        }
        if lines.len() <= max_lines
            && lines
                .iter()
                .all(|it| detail != Detail::Line || it.width() <= width.into())
        {
            return lines;
        }
    }
    // There are too many file systems to give each a section.
    let mut lines = vec![style::rule(
        span("File systems ", HEADING).into(),
        "",
        width,
    )];
    let summaries = all.iter().map(|fs| {
        let problems = fs
            .servers
            .iter()
            .map(|it| &it.problem)
            .chain(targets(fs).map(|it| &it.problem));
        let text = format!("{} {}", fs.name, percent(fs.fill));
        let mut line = Line::from(match problems.flatten().map(|it| it.severity).max() {
            Some(severity) => concern::marked(&text, severity),
            None => span(text, fill_style(fs.fill)),
        });
        line.push_span(" ");
        line
    });
    lines.extend(wrap(Line::default(), summaries, width.into()));
    lines.truncate(max_lines);
    lines
}

fn targets<'a>(fs: &'a FileSystem<'a>) -> impl Iterator<Item = &'a Place<'a>> + Clone {
    fs.servers.iter().flat_map(|server| &server.targets)
}

fn section(fs: &FileSystem, detail: Detail, width: u16) -> Vec<Line<'static>> {
    let count = |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let servers = fs.servers.iter().filter(|it| !it.name.is_empty());
    let mut title = format!("{} ", fs.name);
    title.extend(
        Some(servers.clone().count())
            .filter(|&n| n > 0)
            .map(|n| count(n, "server") + ", "),
    );
    title += &match targets(fs).count() {
        0 => "targets unknown".to_owned(),
        targets => count(targets, "target"),
    };
    title.extend(
        fs.fill
            .map(|fill| format!(", OSTs {} full", percent(Some(fill)))),
    );
    let legend = match detail {
        Detail::Line => String::new(),
        Detail::Named | Detail::Percent => "% of space used".to_owned(),
        Detail::Glyph | Detail::Packed(1) => "▁▄█ space used, ! X problem".to_owned(),
        Detail::Packed(each) => format!("worst of {each} a cell"),
    };
    let mut lines = vec![style::rule(
        span(format!("{} ", title.trim()), HEADING).into(),
        &legend,
        width,
    )];
    let width = usize::from(width);
    match detail {
        Detail::Line => lines.extend(tables(fs, width)),
        Detail::Packed(each) => {
            let polled = servers
                .filter(|it| it.is_polled)
                .map(|it| (&it.problem, None));
            let mut targets = Vec::from_iter(targets(fs));
            targets.sort_by_key(|it| &it.target);
            let targets = targets.into_iter().map(|it| (&it.problem, Some(it.fill)));
            for (name, cells) in [
                ("servers ", Vec::from_iter(polled)),
                ("targets ", Vec::from_iter(targets)),
            ] {
                let glyphs = cells.chunks(each).map(|group| {
                    let worst = group
                        .iter()
                        .filter_map(|it| it.0.as_ref())
                        .max_by_key(|it| it.severity);
                    let fullest = group
                        .iter()
                        .filter_map(|it| it.1)
                        .reduce(|a, b| a.zip(b).map(|(a, b)| a.max(b)));
                    match (worst, fullest) {
                        (None, None) => span("■", HEALTHY).into(),
                        _ => glyph(worst, fullest.flatten()).into(),
                    }
                });
                if !cells.is_empty() {
                    lines.extend(wrap(span(name, PLAIN).into(), glyphs, width));
                }
            }
        }
        _ => lines.extend(groups(fs, detail, width)),
    }
    lines
}

/// Each server's name followed by its targets, with as many servers side by side as fit.
fn groups(fs: &FileSystem, detail: Detail, width: usize) -> Vec<Line<'static>> {
    let names = Vec::from_iter(
        fs.servers
            .iter()
            .map(|it| server_cell(it, detail == Detail::Named)),
    );
    let name_cells = names.iter().map(Line::width).max().unwrap_or(0);
    let cell_width = targets(fs)
        .map(|it| target_cell(it, detail).width())
        .max()
        .unwrap_or(0);
    let cell_width = cell_width
        + usize::from(detail == Detail::Named) * GAP
        + usize::from(detail == Detail::Percent);
    let blocks = fs.servers.iter().zip(names).map(|(server, name)| {
        let cells = server
            .targets
            .iter()
            .map(|it| style::fit(target_cell(it, detail), cell_width));
        wrap(
            style::fit(name, name_cells + 1),
            cells,
            width + GAP.min(cell_width.saturating_sub(1)),
        )
    });
    side_by_side(blocks.flatten().collect(), None, width)
}

/// Tables side by side, whose bars take the width that remains.
fn tables(fs: &FileSystem, width: usize) -> Vec<Line<'static>> {
    const MIN_BAR_CELLS: usize = 10;
    let least = table(fs, MIN_BAR_CELLS)
        .map(|line| line.width())
        .max()
        .unwrap_or(0)
        + GAP;
    let columns = ((width + GAP) / least).clamp(1, targets(fs).count().max(1));
    let spare = ((width + GAP) / columns).saturating_sub(least);
    let mut lines = table(fs, MIN_BAR_CELLS + spare);
    let heading = lines.next();
    side_by_side(lines.collect(), heading, width)
}

/// The titles of the table by target, and then a line for each target.
fn table(fs: &FileSystem, bar_cells: usize) -> impl Iterator<Item = Line<'static>> + use<> {
    const FIELDS: [Field; 8] = [
        Field::Fill,
        Field::Inodes,
        Field::Write,
        Field::Read,
        Field::Req,
        Field::Latency,
        Field::RoundTrip,
        Field::Series(Series::QueueWait),
    ];
    const TEXT_COLUMNS: usize = 4;
    let known = |field| Some((Content::Field(field), targets(fs).next()?.title(field)?));
    let values = Vec::from_iter(FIELDS.into_iter().filter_map(known));
    let titles = ["SERVER", "TARGET", "", ""]
        .into_iter()
        .chain(values.iter().map(|it| it.1.as_str()));
    let mut rows = vec![Vec::from_iter(
        titles.map(|title| Line::from(span(title, HEADING))),
    )];
    for server in &fs.servers {
        let mut name = Some(server_cell(server, true));
        for place in &server.targets {
            let style = place
                .problem
                .as_ref()
                .map_or(HEALTHY, |it| concern::style(it.severity));
            let mut row = vec![
                name.take()
                    .unwrap_or_else(|| span(shorten(server.name, MAX_NAME_CELLS), FAINT).into()),
                span(place.target.short_name(), style).into(),
                Line::from_iter(
                    place
                        .problem
                        .iter()
                        .map(|it| concern::marked(&it.words, it.severity)),
                ),
                fill_bar(place.fill, bar_cells),
            ];
            row.extend(values.iter().map(|it| place.cell(it.0)));
            rows.push(row);
        }
        rows.extend(name.map(|name| vec![name]));
    }
    let widest = |at: usize| {
        rows.iter()
            .filter_map(|row| row.get(at))
            .map(Line::width)
            .max()
            .unwrap_or(0)
    };
    let widths = Vec::from_iter((0..TEXT_COLUMNS + values.len()).map(widest));
    rows.into_iter().map(move |row| {
        let mut line = Line::default();
        for (at, cell) in row
            .into_iter()
            .enumerate()
            .filter(|(at, _)| widths[*at] > 0)
        {
            let before = if at < TEXT_COLUMNS {
                0
            } else {
                widths[at] - cell.width()
            };
            line.push_span(" ".repeat(before + usize::from(at > 0)));
            line.extend(style::fit(cell, widths[at] - before));
        }
        line
    })
}

/// Puts lines into as many columns as fit, each below a copy of `heading`.
fn side_by_side(
    lines: Vec<Line<'static>>,
    heading: Option<Line<'static>>,
    width: usize,
) -> Vec<Line<'static>> {
    let cells = lines
        .iter()
        .chain(&heading)
        .map(Line::width)
        .max()
        .unwrap_or(0);
    let columns = ((width + GAP) / (cells + GAP)).max(1);
    let rows = lines.len().div_ceil(columns).max(1);
    let used = lines.len().div_ceil(rows).max(1);
    // Tables are spread over the whole width.
    let pitch = if heading.is_some() {
        (width + GAP) / used
    } else {
        cells + GAP
    };
    let mut joined = vec![Line::default(); rows + usize::from(heading.is_some())];
    for (at, column) in lines.chunks(rows).enumerate() {
        for (line, part) in joined.iter_mut().zip(heading.iter().chain(column)) {
            line.push_span(" ".repeat((at * pitch).saturating_sub(line.width())));
            line.extend(part.clone());
        }
    }
    for line in &mut joined {
        while line
            .spans
            .last()
            .is_some_and(|it| it.content.trim().is_empty())
        {
            line.spans.pop();
        }
    }
    joined
}

/// Lays `cells` out after `lead`, and continues below the first of them.
fn wrap(
    lead: Line<'static>,
    cells: impl Iterator<Item = Line<'static>>,
    width: usize,
) -> Vec<Line<'static>> {
    let indent = lead.width();
    let (mut lines, mut line, mut used) = (Vec::new(), lead, indent);
    for cell in cells {
        if used > indent && used + cell.width() > width {
            lines.push(std::mem::replace(&mut line, Line::from(" ".repeat(indent))));
            used = indent;
        }
        used += cell.width();
        line.extend(cell);
    }
    lines.push(line);
    lines
}

fn server_cell(server: &Server, with_words: bool) -> Line<'static> {
    let name = if server.name.is_empty() {
        "(unknown)"
    } else {
        server.name
    };
    let name = shorten(name, MAX_NAME_CELLS);
    match &server.problem {
        Some(it) if with_words => Line::from(vec![
            span(format!("{name} "), concern::style(it.severity)),
            concern::marked(&it.words, it.severity),
        ]),
        Some(it) => concern::marked(&name, it.severity).into(),
        None => span(
            name,
            if server.is_polled {
                HEALTHY.bold()
            } else {
                PLAIN
            },
        )
        .into(),
    }
}

fn target_cell(place: &Place, detail: Detail) -> Line<'static> {
    let (name, fill) = (place.target.short_name(), percent(place.fill));
    match (detail, &place.problem) {
        (Detail::Named, Some(it)) => Line::from(vec![
            span(format!("{name} {fill:>3} "), concern::style(it.severity)),
            concern::marked(&it.words, it.severity),
        ]),
        (Detail::Named, None) => span(format!("{name} {fill:>3}"), fill_style(place.fill)).into(),
        (Detail::Percent, Some(it)) => concern::marked(&fill, it.severity).into(),
        (Detail::Percent, None) => span(format!("{fill:>3}"), fill_style(place.fill)).into(),
        (_, problem) => glyph(problem.as_ref(), place.fill).into(),
    }
}

fn glyph(problem: Option<&Problem>, fill: Option<f64>) -> Span<'static> {
    const EIGHTHS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
    match (problem.map(|it| it.severity), fill) {
        (Some(Severity::Critical), _) => span("X", concern::style(Severity::Critical)),
        (Some(severity), _) => concern::marked("", severity),
        (None, Some(used)) => span(EIGHTHS[((used * 8.0) as usize).min(7)], fill_style(fill)),
        (None, None) => span("?", PLAIN),
    }
}

fn fill_bar(fill: Option<f64>, cells: usize) -> Line<'static> {
    let Some(used) = fill else {
        return Line::default();
    };
    let used = ((used * cells as f64).round() as usize).min(cells);
    Line::from(vec![
        span("■".repeat(used), fill_style(fill)),
        span("·".repeat(cells - used), FAINT),
    ])
}

fn fill_style(fill: Option<f64>) -> Style {
    match fill {
        None => PLAIN,
        Some(..FILLING_UP) => HEALTHY,
        Some(used) => concern::of_used_share(used).map_or(BANDWIDTH, concern::style),
    }
}

fn percent(fill: Option<f64>) -> String {
    Value::from(fill).show(Unit::Fraction)
}

/// Names the servers and targets with a problem, the worst first, for cells that have no room to.
fn problems(all: &[FileSystem]) -> Option<Line<'static>> {
    const MAX_NAMED: usize = 40;
    let servers = all.iter().flat_map(|fs| &fs.servers);
    let targets = servers.clone().flat_map(|it| &it.targets).map(|it| {
        let name = if all.len() > 1 {
            it.target.name()
        } else {
            it.target.short_name()
        };
        (name, &it.problem)
    });
    let places = servers.map(|it| (it.name, &it.problem)).chain(targets);
    let mut named =
        Vec::from_iter(places.filter_map(|(name, problem)| Some((name, problem.as_ref()?))));
    named.sort_by_key(|(_, it)| std::cmp::Reverse(it.severity));
    let spans = named.iter().take(MAX_NAMED).flat_map(|(name, it)| {
        [
            concern::marked(&format!("{name} {}", it.words), it.severity),
            Span::raw("  "),
        ]
    });
    (!named.is_empty()).then(|| Line::from_iter(spans))
}

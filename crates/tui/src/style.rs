//! The palette of the Python lltop, drawing helpers, and the fallback for terminals without colour
//! or Unicode.

use std::borrow::Cow;

use lltop_model::text;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

pub(crate) const PLAIN: Style = Style::new();
/// Bold in the default colour. The Python lltop uses white, which is invisible on a light
/// background.
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().fg(Color::DarkGray);
pub(crate) const HEADING: Style = Style::new().fg(Color::Cyan).bold();
pub(crate) const ALARM: Style = Style::new().fg(Color::Red).bold();
pub(crate) const CAUTION: Style = Style::new().fg(Color::Yellow);
pub(crate) const HEALTHY: Style = Style::new().fg(Color::Green);
pub(crate) const NAME: Style = Style::new().fg(Color::LightGreen);
pub(crate) const BANDWIDTH: Style = Style::new().fg(Color::LightYellow);
pub(crate) const ACCENT: Style = Style::new().fg(Color::Cyan);
pub(crate) const SELECTED: Style = Style::new().fg(Color::Reset).reversed();

/// A span of untrusted text, with control characters escaped.
pub(crate) fn span(words: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(text::printable(words.as_ref()).into_owned(), style)
}

/// Shows a line in reverse video.
pub(crate) fn select(line: &mut Line<'_>) {
    line.spans.iter_mut().for_each(|span| span.style = SELECTED);
}

/// Shortens or pads a line to exactly `cells`.
pub(crate) fn fit(line: Line<'_>, cells: usize) -> Line<'_> {
    let mut line = shorten(line, cells);
    line.push_span(" ".repeat(cells.saturating_sub(line.width())));
    line
}

/// A section's title, a rule, and a remark at the right if it fits.
pub(crate) fn rule<'a>(mut title: Line<'a>, remark: &str, width: u16) -> Line<'a> {
    let remark = span(format!(" {remark}"), FAINT);
    let room = usize::from(width).saturating_sub(title.width());
    let remark = Some(remark)
        .filter(|remark| (2..room).contains(&remark.width()))
        .unwrap_or_default();
    title.push_span(Span::styled("─".repeat(room - remark.width()), FAINT));
    title.push_span(remark);
    title
}

/// Cuts a line to `cells`, ending it with `~` if anything was lost.
pub(crate) fn shorten(mut line: Line<'_>, cells: usize) -> Line<'_> {
    if line.width() <= cells {
        return line;
    }
    let mut room = cells;
    let whole = line.spans.iter().take_while(|span| {
        let fits = span.width() < room;
        room -= if fits { span.width() } else { 0 };
        fits
    });
    let cut = whole.count();
    line.spans.truncate(cut + 1);
    if let Some(span) = line.spans.get_mut(cut) {
        let longer = format!("{} ", span.content);
        span.content = Cow::Owned(text::shorten(&longer, room).into_owned());
    }
    line
}

/// Writes a line in row `y` of `area`, if it has one.
pub(crate) fn put(buffer: &mut Buffer, area: Rect, y: usize, line: Line<'_>) {
    let area = area.intersection(buffer.area);
    if y < area.height.into() && area.width > 0 {
        let line = shorten(line, area.width.into());
        buffer.set_line(area.x, area.y + y as u16, &line, area.width);
    }
}

/// Writes lines at the top of `area`, and removes their rows from it.
pub(crate) fn put_top<'a>(
    buffer: &mut Buffer,
    area: &mut Rect,
    lines: impl IntoIterator<Item = Line<'a>>,
) {
    for line in lines {
        put(buffer, take_top(area, 1), 0, line);
    }
}

pub(crate) fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect {
        height: rows.min(area.height),
        ..*area
    };
    area.y += taken.height;
    area.height -= taken.height;
    taken
}

pub(crate) fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect {
        y: area.bottom(),
        height,
        ..*area
    }
}

pub(crate) fn take_left(area: &mut Rect, cells: u16) -> Rect {
    let taken = Rect {
        width: cells.min(area.width),
        ..*area
    };
    area.x += taken.width;
    area.width -= taken.width;
    taken
}

/// What the terminal can show. Screens always draw in colour and Unicode, and what is unsupported
/// is replaced afterwards.
#[derive(Debug, Clone, Copy)]
pub struct TerminalStyle {
    /// Whether to keep colours. Bold and reverse video are always kept.
    pub color: bool,
    /// Whether to keep non-ASCII characters, instead of replacing them with ASCII.
    pub unicode: bool,
}

impl TerminalStyle {
    pub(crate) fn of_locale(color: bool) -> Self {
        let set = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
        let unicode =
            locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"));
        Self { color, unicode }
    }

    pub(crate) fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if !self.color {
                cell.set_fg(Color::Reset);
            }
            if !self.unicode && !cell.symbol().is_ascii() {
                cell.set_char(match cell.symbol() {
                    "▁" => '_',
                    "▂" | "▃" | "·" => '.',
                    "▄" | "▅" | "░" => ':',
                    "▒" => '+',
                    "▆" | "▇" | "▓" => '*',
                    "█" | "■" => '#',
                    "─" => '-',
                    "▼" => 'v',
                    "▲" => '^',
                    _ => '?',
                });
            }
        }
    }
}

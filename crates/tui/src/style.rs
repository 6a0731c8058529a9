//! The palette, which is the Python lltop's, and what a plain terminal makes of it.

use std::borrow::Cow;

use lltop_model::text;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

pub const PLAIN: Style = Style::new();
/// The default colour where the original has white, which a light background would hide.
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().fg(Color::DarkGray);
pub const HEADING: Style = Style::new().fg(Color::Cyan).bold();
pub const ALARM: Style = Style::new().fg(Color::Red).bold();
pub const CAUTION: Style = Style::new().fg(Color::Yellow);
pub const NAME: Style = Style::new().fg(Color::LightGreen);
pub const BANDWIDTH: Style = Style::new().fg(Color::LightYellow);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const SELECTED: Style = Style::new().fg(Color::Reset).reversed();

/// Anyone's text, made harmless.
pub fn span(words: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(text::printable(words.as_ref()).into_owned(), style)
}

/// Cuts a line to `cells`, ending it with `~` if anything was lost.
pub fn shorten(mut line: Line<'_>, cells: usize) -> Line<'_> {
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
pub fn put(buffer: &mut Buffer, area: Rect, y: usize, line: Line<'_>) {
    let area = area.intersection(buffer.area);
    if y < area.height.into() && area.width > 0 {
        let line = shorten(line, area.width.into());
        buffer.set_line(area.x, area.y + y as u16, &line, area.width);
    }
}

/// Writes lines at the top of `area`, and takes their rows from it.
pub fn put_top<'a>(
    buffer: &mut Buffer,
    area: &mut Rect,
    lines: impl IntoIterator<Item = Line<'a>>,
) {
    for line in lines {
        put(buffer, take_top(area, 1), 0, line);
    }
}

pub fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect {
        height: rows.min(area.height),
        ..*area
    };
    area.y += taken.height;
    area.height -= taken.height;
    taken
}

pub fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect {
        y: area.bottom(),
        height,
        ..*area
    }
}

pub fn take_left(area: &mut Rect, cells: u16) -> Rect {
    let taken = Rect {
        width: cells.min(area.width),
        ..*area
    };
    area.x += taken.width;
    area.width -= taken.width;
    taken
}

/// What the terminal can show. Screens draw in colour and Unicode; this takes the rest out.
#[derive(Debug, Clone, Copy)]
pub struct TerminalStyle {
    pub color: bool,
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

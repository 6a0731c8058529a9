//! The lines above a table: status, notices and the names of the views.

use lltop_model::observation::Severity;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::page::Paragraph;
use crate::player::Player;
use crate::style::{self, ALARM, CAUTION, FAINT, HEADING, PLAIN, STRONG, span};

/// One field of the status line, such as `Interval: 10s`.
#[derive(Debug, Clone)]
pub struct StatusField {
    pub label: &'static str,
    pub value: String,
    pub style: Style,
    /// If the line is too long, the field with the highest number is dropped first.
    pub priority: u8,
}

impl StatusField {
    pub fn new(label: &'static str, value: impl Into<String>, priority: u8) -> Self {
        Self {
            label,
            value: value.into(),
            style: PLAIN,
            priority,
        }
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// `Servers: 4/5`, in red unless all respond.
    pub fn responding(label: &'static str, responding: usize, all: usize) -> Self {
        let style = if responding < all { ALARM } else { PLAIN };
        Self::new(label, format!("{responding}/{all}"), 1).styled(style)
    }
}

/// The status line: the title, the time, the fields, and the pause or replay state.
pub fn status<F>(
    title: &str,
    player: &Player<F>,
    fields: Vec<StatusField>,
    width: u16,
) -> Line<'static> {
    let mut all = vec![
        StatusField::new("", title, u8::MAX).styled(STRONG),
        StatusField::new("", player.time_text(), 0).styled(STRONG),
    ];
    all.extend(fields);
    all.extend(
        player
            .state_text()
            .map(|state| StatusField::new("", state, 0).styled(CAUTION.bold())),
    );
    all.retain(|field| !field.value.is_empty());
    loop {
        let mut line = Line::default();
        for field in &all {
            if !line.spans.is_empty() {
                line.push_span(Span::styled(" | ", FAINT));
            }
            if !field.label.is_empty() {
                line.push_span(span(format!("{}: ", field.label), FAINT));
            }
            line.push_span(span(&field.value, field.style));
        }
        match (0..all.len()).max_by_key(|&at| all[at].priority) {
            Some(least) if line.width() > width.into() && all.len() > 1 => all.remove(least),
            _ => return line,
        };
    }
}

/// A line of the header, in the colour of its severity.
pub fn notice(severity: Severity, text: impl Into<String>) -> Paragraph {
    let style = match severity {
        Severity::Critical => ALARM,
        Severity::Warning | Severity::Unknown => CAUTION,
        Severity::Info => FAINT,
    };
    Paragraph::new(text, style)
}

/// Lays out notices in at most `max_lines` lines. Each gets one line before any gets two. The last
/// line counts those that got none, followed by `where_to_read`.
pub fn notices(
    all: &[Paragraph],
    width: u16,
    max_lines: usize,
    where_to_read: &str,
) -> Vec<Line<'static>> {
    let mut spare = max_lines.saturating_sub(all.len());
    let mut lines = Vec::new();
    for one in all.iter().take(max_lines) {
        let own = one.first_lines(width, 1 + spare);
        spare -= own.len().saturating_sub(1);
        lines.extend(own);
    }
    if all.len() > max_lines
        && let Some(last) = lines.pop()
    {
        let more = span(
            format!(" (+{} more{where_to_read})", all.len() - max_lines),
            STRONG,
        );
        let mut last = style::shorten(last, usize::from(width).saturating_sub(more.width()));
        last.push_span(more);
        lines.push(last);
    }
    lines
}

/// The names of the views, with the current one in brackets, and a remark at the right if it fits.
pub fn tabs(names: &[String], current: usize, remark: &str, width: u16) -> Line<'static> {
    let tab = |(at, name): (usize, &String)| match at == current {
        true => span(format!("[{name}]"), HEADING),
        false => span(format!(" {name} "), PLAIN),
    };
    let mut tabs = Vec::from_iter(names.iter().enumerate().map(tab));
    let mut before = current.min(tabs.len());
    while before > 0 && tabs.iter().take(before + 1).map(Span::width).sum::<usize>() >= width.into()
    {
        tabs.remove(0);
        before -= 1;
    }
    style::rule(Line::from(tabs), remark, width)
}

//! The overall status, the findings of this frame, and those of earlier frames that have ended.

use lltop_model::frame::Frame;
use lltop_model::observation::{Observation, Severity};
use lltop_output::wording::{self, Wording};
use ratatui::text::Line;

use super::trend::Trend;
use crate::Player;
use crate::load::{concern, finding};
use crate::page::Paragraph;
use crate::style::{self, ALARM, CAUTION, FAINT, HEALTHY, PLAIN, STRONG, span};

/// The first lines of a message have the culprit and the harm.
const MAX_LINES_EACH: usize = 3;

/// `WARNING  scratch: 2 incidents`, followed by `more`.
pub(super) fn status(
    title: &str,
    frame: &Frame,
    more: &str,
    player: &Player<Frame>,
) -> Line<'static> {
    let (status, text) = match (frame.status(), frame.results.findings.len()) {
        _ if player.is_recorder_silent() => (
            Severity::Unknown,
            "The recorder is silent; this is its last frame.".to_owned(),
        ),
        (Severity::Unknown, _) if frame.is_complete() => (
            Severity::Unknown,
            "Nothing was found, but too little could be checked.".to_owned(),
        ),
        (status, 0) => (status, wording::all_clear(frame).to_owned()),
        (status, 1) => (status, "1 incident".to_owned()),
        (status, count) => (status, format!("{count} incidents")),
    };
    let style = match status {
        Severity::Info => HEALTHY,
        Severity::Unknown | Severity::Warning => CAUTION,
        Severity::Critical => ALARM,
    };
    let unchecked = wording::unchecked(frame).filter(|_| frame.results.findings.is_empty());
    Line::from(vec![
        span(
            format!(" {} ", status.status_name().to_uppercase()),
            style.bold().reversed(),
        ),
        span(
            format!(" {title}{} ", if title.is_empty() { "" } else { ":" }),
            STRONG,
        ),
        span(text, PLAIN),
        span(more, FAINT),
        span(
            unchecked.map_or(String::new(), |text| format!(" {text}")),
            FAINT,
        ),
    ])
}

/// The lines of some findings.
#[derive(Default)]
pub(super) struct Incidents {
    pub lines: Vec<Line<'static>>,
    /// The line on which each one starts.
    pub starts: Vec<usize>,
}

/// The frame's findings in at most `max_lines` lines. Each gets one line before any gets two.
pub(super) fn current(
    frame: &Frame,
    wording: Wording,
    player: &Player<Frame>,
    width: u16,
    max_lines: usize,
) -> Incidents {
    let findings = &frame.results.findings;
    let (mut shown, mut spare) = (
        Incidents::default(),
        max_lines.saturating_sub(findings.len()),
    );
    for finding in findings.iter().take(max_lines) {
        let mark = concern::marked("", finding.severity);
        let since = finding.since().map(|time| player.short_time(time) + " ");
        let lines = Paragraph::new(wording.message(finding), STRONG)
            .with_prefix(
                format!("{:<3}{}", mark.content, since.unwrap_or_default()),
                mark.style,
            )
            .first_lines(width, (1 + spare).min(MAX_LINES_EACH));
        spare -= lines.len().saturating_sub(1);
        shown.starts.push(shown.lines.len());
        shown.lines.extend(lines);
    }
    if findings.len() > max_lines
        && let Some(last) = shown.lines.pop()
    {
        let more = span(format!(" (f: {} more)", findings.len() - max_lines), PLAIN);
        let mut last = style::shorten(last, usize::from(width).saturating_sub(more.width()));
        last.push_span(more);
        shown.lines.push(last);
    }
    shown
}

/// A line for each incident in the graphs' period that is over, the latest first.
pub(super) fn ended<'a>(
    trend: &'a Trend,
    frame: &'a Frame,
    player: &'a Player<Frame>,
) -> impl Iterator<Item = Line<'static>> + 'a {
    let mut listed: Vec<&Observation> = frame.results.findings.iter().collect();
    trend.past_findings().filter_map(move |(time, past)| {
        if listed.iter().any(|it| finding::is_same(it, past)) {
            return None;
        }
        listed.push(past);
        let places = Vec::from_iter(past.places.iter().take(3).map(|it| frame.names.label(it)));
        let mut text = format!("   Earlier: {}", wording::title(past.kind));
        text.extend((!places.is_empty()).then(|| format!(" on {}", places.join(", "))));
        text.extend((past.places.len() > places.len()).then_some(" and others"));
        text.extend(time.map(|time| format!(", last seen {}", player.short_time(time))));
        Some(span(text, FAINT).into())
    })
}

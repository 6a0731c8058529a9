//! Values over time, as bars. An unknown value is drawn as `?`, never as an empty bar.

use std::collections::BTreeMap;

use lltop_model::timeline::Mark;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::player::Player;
use crate::style::{self, CAUTION, FAINT, PLAIN, span};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Point {
    /// Not loaded yet, or before the first frame.
    Blank,
    Unknown,
    Known(f64),
    /// A value that may be too low, because some server or target was missing.
    Partial(f64),
}

impl Point {
    pub fn new(value: Option<f64>, complete: bool) -> Self {
        match value {
            None => Self::Unknown,
            Some(value) if complete => Self::Known(value),
            Some(value) => Self::Partial(value),
        }
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Known(value) | Self::Partial(value) => Some(value),
            Self::Blank | Self::Unknown => None,
        }
    }
}

pub fn peak(points: &[Point]) -> Option<f64> {
    points
        .iter()
        .filter_map(|point| point.value())
        .reduce(f64::max)
}

/// Draws one column per point, scaled from zero to the peak and ending at the right edge.
pub fn bars(points: &[Point], style: Style, area: Rect, buffer: &mut Buffer) {
    const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
    let points = &points[points.len().saturating_sub(area.width.into())..];
    let (peak, rows) = (peak(points).unwrap_or(0.0), usize::from(area.height));
    for row in 0..rows {
        let bar = |value: f64, style| {
            let eighths = (value / peak * (rows * 8) as f64).round() as usize;
            Span::styled(
                EIGHTHS[eighths.max(1).saturating_sub(row * 8).min(8)],
                style,
            )
        };
        let mut line = Line::from(" ".repeat(usize::from(area.width) - points.len()));
        line.extend(points.iter().map(|point| match *point {
            Point::Unknown if row == 0 => Span::styled("?", FAINT),
            Point::Known(0.0) if row == 0 => Span::styled("·", FAINT),
            Point::Partial(0.0) if row == 0 => Span::styled("?", CAUTION),
            Point::Known(value) if value > 0.0 => bar(value, style),
            Point::Partial(value) if value > 0.0 => bar(value, CAUTION),
            _ => Span::raw(" "),
        }));
        style::put(buffer, area, rows - 1 - row, line);
    }
}

/// A named graph. If it is one row high, its name is left of the bars; otherwise it is above them.
pub struct Graph<'a> {
    pub name: &'a str,
    pub points: &'a [Point],
    pub style: Style,
    pub show: &'a dyn Fn(f64) -> String,
    /// The period that it covers, as text.
    pub period: &'a str,
}

impl Graph<'_> {
    const NAME_CELLS: u16 = 16;
    const PEAK_CELLS: u16 = 23;

    /// How many points fit.
    pub fn columns(area: Rect) -> usize {
        match area.height {
            0 => 0,
            1 => area
                .width
                .saturating_sub(Self::NAME_CELLS + Self::PEAK_CELLS)
                .into(),
            _ => area.width.into(),
        }
    }

    pub fn draw(&self, mut area: Rect, buffer: &mut Buffer) {
        let peak = peak(self.points).map_or("?".to_owned(), self.show);
        let name = span(self.name, self.style.bold());
        let mut scale = Line::from(vec![span(" peak ", FAINT), span(peak, PLAIN)]);
        let period = span(format!(" {}", self.period), FAINT);
        if area.height == 1 {
            let left = style::take_left(&mut area, Self::NAME_CELLS - 1);
            style::put(buffer, left, 0, name.into());
            let cells = area.width.saturating_sub(Self::PEAK_CELLS);
            bars(
                self.points,
                self.style,
                style::take_left(&mut area, cells),
                buffer,
            );
            if scale.width() + period.width() <= area.width.into() {
                scale.push_span(period);
            }
            style::put(buffer, area, 0, scale);
        } else {
            scale.push_span(period);
            let mut title = style::shorten(
                name.into(),
                usize::from(area.width).saturating_sub(scale.width() + 1),
            );
            title.extend(scale);
            let rule = usize::from(area.width).saturating_sub(title.width() + 1);
            title.push_span(span(format!(" {}", "─".repeat(rule)), FAINT));
            style::put_top(buffer, &mut area, [title]);
            bars(self.points, self.style, area, buffer);
        }
    }
}

/// Whether there is unrecorded time between two adjacent frames.
pub(crate) fn is_gap(earlier: Mark, later: Mark) -> bool {
    earlier.time.is_some_and(|time| later.has_gap_since(time))
}

/// The frames of a graph that ends at the current frame, oldest first. `None` is a gap in time.
#[derive(Debug, Default)]
pub struct GraphWindow(Vec<Option<(usize, Mark)>>);

impl GraphWindow {
    pub fn new<F>(player: &Player<F>, columns: usize) -> Self {
        Self::ending_at(player.position(), columns, |position| player.mark(position))
    }

    /// The window that ends at `last`, and begins where `mark` knows no more frames.
    pub fn ending_at(last: usize, columns: usize, mark: impl Fn(usize) -> Option<Mark>) -> Self {
        let mut slots: Vec<Option<(usize, Mark)>> = Vec::new();
        for position in (0..=last).rev().take(columns) {
            let Some(mark) = mark(position) else {
                break;
            };
            if matches!(slots.last(), Some(&Some((_, later))) if is_gap(mark, later)) {
                slots.push(None);
            }
            slots.push(Some((position, mark)));
        }
        slots.truncate(columns);
        slots.reverse();
        Self(slots)
    }

    /// The period that the window covers: `in 7m20s`.
    pub fn period(&self) -> String {
        let marks = || self.0.iter().flatten().map(|(_, mark)| mark);
        let seconds = || {
            let (first, last) = (marks().next()?, marks().next_back()?);
            Some(last.time?.duration_since(first.time?).as_secs_f64() + first.span_s?)
        };
        let seconds = seconds().filter(|&seconds| seconds >= 1.0);
        seconds.map_or(String::new(), |seconds| {
            format!("in {}", lltop_model::units::duration(seconds.round()))
        })
    }

    pub fn points(&self, point: impl Fn(usize, Mark) -> Point) -> Vec<Point> {
        let slots = self.0.iter();
        slots
            .map(|slot| slot.map_or(Point::Unknown, |(position, mark)| point(position, mark)))
            .collect()
    }

    pub fn positions(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.0.iter().flatten().map(|&(position, _)| position)
    }
}

/// The values of one subject in the frames of a window, computed one frame at a time.
#[derive(Debug)]
pub struct GraphSeries<K, T> {
    subject: Option<K>,
    /// `None` for a frame that cannot be read.
    measured: BTreeMap<usize, Option<T>>,
    wanted: Vec<usize>,
}

impl<K, T> Default for GraphSeries<K, T> {
    fn default() -> Self {
        Self {
            subject: None,
            measured: BTreeMap::new(),
            wanted: Vec::new(),
        }
    }
}

impl<K: PartialEq, T> GraphSeries<K, T> {
    /// Sets the subject and the window. Values of the same subject that are still in the window are
    /// kept.
    pub fn set_subject(&mut self, subject: Option<K>, window: &GraphWindow) {
        if self.subject != subject {
            self.measured.clear();
            self.subject = subject;
        }
        let kept =
            window.positions().next().unwrap_or(0)..=window.positions().next_back().unwrap_or(0);
        self.measured.retain(|position, _| kept.contains(position));
        self.wanted = window
            .positions()
            .filter(|position| !self.measured.contains_key(position))
            .collect();
    }

    /// Measures the newest frame that has no value yet. Returns whether there was one.
    pub fn work<F>(&mut self, player: &mut Player<F>, measure: impl FnOnce(&F, &K) -> T) -> bool {
        let (Some(subject), Some(position)) = (&self.subject, self.wanted.pop()) else {
            return false;
        };
        let measured = player.load(position).map(|frame| measure(&frame, subject));
        self.measured.insert(position, measured);
        true
    }

    /// Discards the value of a frame that has changed, so that it is measured again.
    pub fn forget(&mut self, position: usize) {
        self.measured.remove(&position);
    }

    /// What has been measured so far, oldest first.
    pub fn measured(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.measured.values().flatten()
    }

    pub fn points(&self, window: &GraphWindow, point: impl Fn(&T) -> Point) -> Vec<Point> {
        window.points(|position, _| match self.measured.get(&position) {
            None => Point::Blank,
            Some(measured) => measured.as_ref().map_or(Point::Unknown, &point),
        })
    }
}

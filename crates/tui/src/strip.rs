//! The whole timeline in one strip, which shows the spikes, the gaps and the current position.

use std::ops::Range;

use jiff::Timestamp;
use lltop_model::timeline::Mark;
use lltop_model::units;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::graph::{self, Point};
use crate::player::Player;
use crate::style::{self, ACCENT, FAINT, STRONG, span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Requests,
    Bytes,
}

impl Measure {
    fn of(self, mark: Mark) -> Option<f64> {
        match self {
            Self::Requests => mark.req_per_s,
            Self::Bytes => mark.bytes_per_s,
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Requests => format!("{} req/s", units::rate(value)),
            Self::Bytes => format!("{}/s", units::bytes(value)),
        }
    }

    /// The position of the busiest frame.
    pub fn peak<F>(self, player: &Player<F>) -> Option<usize> {
        let values = player
            .positions()
            .filter_map(|position| Some((position, self.of(player.mark(position)?)?)));
        values
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(position, _)| position)
    }
}

/// The timeline strip. Its columns are cached, since a long recording has many marks.
#[derive(Debug, Default)]
pub(crate) struct Strip {
    made_for: Option<(Range<usize>, Measure, u16)>,
    columns: Vec<Point>,
    /// `None` if the frames have no dates, in which case they are evenly spaced.
    period: Option<(Timestamp, Timestamp)>,
}

impl Strip {
    pub fn draw<F>(
        &mut self,
        player: &Player<F>,
        measure: Measure,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let wanted = Some((player.positions(), measure, area.width));
        if self.made_for != wanted {
            self.made_for = wanted;
            self.fill(player, measure, area.width.into());
        }
        let axis = style::take_bottom(&mut area, 1);
        graph::bars(&self.columns, ACCENT, area, buffer);
        style::put(buffer, axis, 0, self.axis(player, measure));
    }

    /// The columns that the frame at a position covers.
    fn columns_of<F>(&self, player: &Player<F>, position: usize, mark: Mark) -> Range<usize> {
        let (from, to) = match self.period.zip(mark.time) {
            Some(((start, end), time)) => {
                let whole_s = end.duration_since(start).as_secs_f64();
                let to_s = time.duration_since(start).as_secs_f64();
                let earlier = position
                    .checked_sub(1)
                    .and_then(|earlier| player.mark(earlier));
                let joined = earlier
                    .filter(|&earlier| !graph::is_gap(earlier, mark))
                    .and_then(|earlier| earlier.time);
                let from_s = joined.map_or(to_s - mark.span_s.unwrap_or(0.0), |from| {
                    from.duration_since(start).as_secs_f64()
                });
                (from_s.min(to_s) / whole_s, to_s / whole_s)
            }
            None => {
                let positions = player.positions();
                let (at, all) = (
                    position.saturating_sub(positions.start) as f64,
                    positions.len() as f64,
                );
                (at / all, (at + 1.0) / all)
            }
        };
        let width = self.columns.len();
        let column = |fraction: f64| ((fraction * width as f64).round() as usize).min(width);
        let middle = ((from + to) / 2.0 * width as f64) as usize;
        let first = column(from).min(middle).min(width.saturating_sub(1));
        first..column(to).max(first + 1).min(width)
    }

    /// A column shows the highest of its frames, so that no spike is averaged away.
    fn fill<F>(&mut self, player: &Player<F>, measure: Measure, width: usize) {
        let marks = || {
            player
                .positions()
                .filter_map(|position| Some((position, player.mark(position)?)))
        };
        let starts = marks().filter_map(|(_, mark)| mark.start());
        let end = marks().filter_map(|(_, mark)| mark.time).max();
        self.period = starts.min().zip(end).filter(|(start, end)| start < end);
        self.columns = vec![Point::Unknown; width];
        for (position, mark) in marks() {
            let Some(value) = measure.of(mark) else {
                continue;
            };
            for at in self.columns_of(player, position, mark) {
                let column = &mut self.columns[at];
                let complete = mark.complete && !matches!(column, Point::Partial(_));
                *column = Point::new(Some(value.max(column.value().unwrap_or(0.0))), complete);
            }
        }
    }

    /// The marker of the current frame, with text on the side that has more room.
    fn axis<F>(&self, player: &Player<F>, measure: Measure) -> Line<'static> {
        let (position, positions) = (player.position(), player.positions());
        let here = self.columns_of(player, position, player.mark(position).unwrap_or_default());
        let at = here.end.saturating_sub(1);
        let after = self.columns.len().saturating_sub(at + 1);
        let period = self.period.map(|(start, end)| {
            let long = end.duration_since(start).as_hours() >= 12;
            let show = |time| {
                player.zone().to_datetime(time).strftime(if long {
                    "%b %d %H:%M"
                } else {
                    "%H:%M:%S"
                })
            };
            format!("{} to {}", show(start), show(end))
        });
        let fields = [
            period,
            graph::peak(&self.columns).map(|peak| format!("peak {}", measure.show(peak))),
            Some(format!(
                "frame {} of {}",
                (position + 1).saturating_sub(positions.start),
                positions.len()
            )),
        ];
        let mut words = String::new();
        for field in fields.into_iter().flatten() {
            let longer = if words.is_empty() {
                field
            } else {
                format!("{words}, {field}")
            };
            if longer.len() + 2 <= at.max(after) {
                words = longer;
            }
        }
        let words = format!(" {words} ");
        let (left, right) = if at > after {
            (words.as_str(), "")
        } else {
            ("", words.as_str())
        };
        Line::from(vec![
            span(format!("{left:─<at$}"), FAINT),
            span("▲", STRONG),
            span(format!("{right:─>after$}"), FAINT),
        ])
    }
}

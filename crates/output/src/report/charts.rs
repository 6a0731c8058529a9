//! The geometry of the report's charts. The template draws them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::load::ratio;
use lltop_model::text::{natural_order, printable};
use lltop_model::units;

use super::digest::{Column, Stack};

/// The plot's size, in the units of the SVG.
const WIDTH: f64 = 880.0;
const HEIGHT: f64 = 150.0;
const HEAT_ROW: usize = 13;
const MAX_HEAT_ROWS: usize = 64;
const HEAT_LEVELS: usize = 7;

pub struct Tick {
    pub at: String,
    pub label: String,
}

impl Tick {
    fn new(at: f64, label: String) -> Self {
        Self {
            at: format!("{at:.1}"),
            label,
        }
    }
}

pub struct Shape {
    pub class: String,
    pub title: String,
    pub path: String,
}

pub struct Chart {
    pub title: String,
    pub height: usize,
    pub levels: Vec<Tick>,
    /// Whether the levels are values, with a line each, or the names of rows.
    pub has_grid: bool,
    pub shapes: Vec<Shape>,
}

/// Formats a rate. `measure` is an index into a [`super::digest::Pair`].
fn format_rate(measure: usize, rate: f64) -> String {
    match measure {
        0 => format!("{}/s", units::bytes(rate)),
        _ => format!("{}/s", units::rate(rate)),
    }
}

pub struct Plot<'a> {
    columns: &'a [Column],
    from_s: f64,
    to_s: f64,
}

impl<'a> Plot<'a> {
    pub fn new(columns: &'a [Column]) -> Option<Self> {
        let from_s = columns
            .iter()
            .map(|column| column.from_s)
            .reduce(f64::min)?;
        let to_s = columns.iter().map(|column| column.to_s).reduce(f64::max)?;
        (to_s > from_s).then_some(Self {
            columns,
            from_s,
            to_s,
        })
    }

    fn x(&self, second: f64) -> f64 {
        (second - self.from_s) / (self.to_s - self.from_s) * WIDTH
    }

    fn rectangle(&self, column: &Column, top: f64, bottom: f64) -> String {
        let (left, right) = (self.x(column.from_s), self.x(column.to_s));
        format!(
            "M{left:.1} {top:.1}H{:.1}V{bottom:.1}H{left:.1}z",
            right.max(left + 1.0)
        )
    }

    /// Without a zone the frames have no dates, and times count from the first.
    pub fn times(&self, zone: Option<&TimeZone>) -> Vec<Tick> {
        const STEPS: [f64; 16] = [
            1., 2., 5., 10., 30., 60., 120., 300., 600., 1800., 3600., 10_800., 21_600., 43_200.,
            86_400., 172_800.,
        ];
        const WEEK: f64 = 604_800.0;
        let least = (self.to_s - self.from_s) / 9.0;
        let step = STEPS
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or((least / WEEK).ceil() * WEEK);
        let moment = |second: f64| Timestamp::from_second(second as i64).unwrap_or_default();
        let offset = zone.map_or(0.0, |zone| {
            zone.to_offset(moment(self.from_s)).seconds().into()
        });
        let first = ((self.from_s + offset) / step).ceil() * step - offset;
        let format = match step {
            ..60.0 => "%H:%M:%S",
            ..10_800.0 => "%H:%M",
            _ => "%b %-d %H:%M",
        };
        let seconds = (0..10)
            .map(|n| first + f64::from(n) * step)
            .filter(|&second| second <= self.to_s);
        let label = |second| match zone {
            Some(zone) => zone
                .to_datetime(moment(second))
                .strftime(format)
                .to_string(),
            None => format!("+{}", units::duration(second)),
        };
        seconds
            .map(|second| Tick::new(self.x(second), label(second)))
            .collect()
    }

    /// A stacked chart. `series` are row identities with their labels; all other rows form the top
    /// layer.
    pub fn stacked(
        &self,
        stack: fn(&Column) -> &Stack,
        series: &[(String, String)],
        measure: usize,
    ) -> Chart {
        let known = Vec::from_iter(
            self.columns
                .iter()
                .filter(|column| stack(column).seconds > 0.0),
        );
        let total = |column: &Column| stack(column).total[measure] / stack(column).seconds;
        let peak = known.iter().map(|column| total(column)).fold(4.0, f64::max);
        let step = match measure {
            0 => (peak / 4.0).log2().ceil().exp2(),
            _ => {
                let power = 10f64.powf((peak / 4.0).log10().floor());
                let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
                steps
                    .find(|step| step * 4.0 >= peak)
                    .unwrap_or(10.0 * power)
            }
        };
        let steps = (peak / step).ceil();
        let y = |rate: f64| HEIGHT * (1.0 - rate / (steps * step));

        let mut shapes = vec![Shape {
            class: "measured".to_owned(),
            title: String::new(),
            path: known
                .iter()
                .map(|column| self.rectangle(column, 0.0, HEIGHT))
                .collect(),
        }];
        let mut heights = vec![0.0; known.len()];
        for (at, layer) in series.iter().map(Some).chain([None]).enumerate() {
            let mut path = String::new();
            for (column, below) in known.iter().zip(&mut heights) {
                let stack = stack(column);
                let top = match layer {
                    Some((id, _)) => {
                        *below
                            + stack.parts.get(id).map_or(0.0, |pair| pair[measure]) / stack.seconds
                    }
                    None => total(column),
                };
                if y(*below) - y(top) >= 0.05 {
                    path.push_str(&self.rectangle(column, y(top), y(*below)));
                }
                *below = top;
            }
            shapes.push(Shape {
                class: layer.map_or("others".to_owned(), |_| format!("s{at}")),
                title: layer.map_or("all others", |(_, label)| label).to_owned(),
                path,
            });
        }
        let levels = (0..=steps as u32).map(|n| f64::from(n) * step);
        Chart {
            title: ["Bytes read and written", "Requests"][measure].to_owned(),
            height: HEIGHT as usize,
            levels: levels
                .map(|rate| Tick::new(y(rate), format_rate(measure, rate)))
                .collect(),
            has_grid: true,
            shapes,
        }
    }

    /// A heat map of targets over time. `targets` must be sorted with the busiest first.
    pub fn heat(&self, what: &str, mut targets: Vec<String>, measure: usize) -> Option<Chart> {
        let all = targets.len();
        targets.truncate(MAX_HEAT_ROWS);
        targets.sort_by(|a, b| natural_order(a, b));
        let cells = || {
            targets.iter().enumerate().flat_map(|(row, target)| {
                self.columns.iter().filter_map(move |column| {
                    let (sum, seconds) = column.targets.get(target)?;
                    Some((row, column, ratio(sum[measure], *seconds)?))
                })
            })
        };
        let peak = cells().map(|(.., rate)| rate).reduce(f64::max)?;
        let mut paths = vec![String::new(); HEAT_LEVELS + 1];
        for (row, column, rate) in cells() {
            let level = (ratio(rate, peak).unwrap_or(0.0) * HEAT_LEVELS as f64).ceil() as usize;
            let top = (row * HEAT_ROW) as f64;
            paths[level.min(HEAT_LEVELS)].push_str(&self.rectangle(
                column,
                top,
                top + HEAT_ROW as f64,
            ));
        }
        let shape = |(level, path): (usize, String)| Shape {
            class: format!("h{level}"),
            title: format!(
                "up to {}",
                format_rate(measure, peak * level as f64 / HEAT_LEVELS as f64)
            ),
            path,
        };
        let name = |(row, target): (usize, &String)| {
            Tick::new(
                (row as f64 + 0.5) * HEAT_ROW as f64,
                printable(target).into_owned(),
            )
        };
        let cut =
            (all > targets.len()).then(|| format!(" (the busiest {} of {all})", targets.len()));
        Some(Chart {
            title: format!(
                "{what}{}: darkest is {}",
                cut.unwrap_or_default(),
                format_rate(measure, peak)
            ),
            height: targets.len() * HEAT_ROW,
            levels: targets.iter().enumerate().map(name).collect(),
            has_grid: false,
            shapes: paths.into_iter().enumerate().map(shape).collect(),
        })
    }
}

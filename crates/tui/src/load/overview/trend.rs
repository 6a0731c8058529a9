//! The whole frame's load and latency over time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::load::{Amount, Load};
use lltop_model::observation::{Observation, RecordedEvidence};
use lltop_model::query::{self, Key, Query, Row, Sort};
use lltop_model::target::Kind;
use lltop_model::timeline::Mark;
use lltop_model::units;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::Player;
use crate::graph::{self, GraphWindow, Point};
use crate::load::concern::Wait;
use crate::style::{self, ACCENT, BANDWIDTH, FAINT, HEADING, NAME, STRONG, span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Metric {
    Bandwidth,
    Write,
    Read,
    Requests,
    IoLatency,
    MetadataLatency,
    Wait,
}

impl Metric {
    fn title(self, only: Option<Kind>) -> &'static str {
        match self {
            Self::Requests if only == Some(Kind::Ost) => "OST req.",
            Self::Requests if only == Some(Kind::Mdt) => "MDT req.",
            Self::Wait if only == Some(Kind::Ost) => "OST wait",
            Self::Wait if only == Some(Kind::Mdt) => "MDT wait",
            Self::Bandwidth => "Bandwidth",
            Self::Write => "Write",
            Self::Read => "Read",
            Self::Requests => "Requests",
            Self::IoLatency => "OST latency",
            Self::MetadataLatency => "MDT latency",
            Self::Wait => "Worst wait",
        }
    }

    fn short_title(self, only: Option<Kind>) -> &'static str {
        match self {
            Self::Bandwidth => "Data",
            Self::IoLatency => "OST lat.",
            Self::MetadataLatency => "MDT lat.",
            Self::Wait if only.is_none() => "Wait",
            _ => self.title(only),
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Bandwidth | Self::Write | Self::Read => format!("{}/s", units::bytes(value)),
            Self::Requests => format!("{}/s", units::rate(value)),
            Self::IoLatency | Self::MetadataLatency | Self::Wait => units::micros(value),
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Bandwidth | Self::Write | Self::Read => BANDWIDTH,
            Self::Requests => NAME,
            Self::IoLatency | Self::MetadataLatency | Self::Wait => ACCENT,
        }
    }

    /// The rows of graphs for an area of this size.
    fn grid(frame: &Frame, area: Rect) -> Vec<Vec<Self>> {
        let has = |kind| frame.known_targets().any(|it| it.kind() == kind);
        let mut times = Vec::new();
        times.extend((has(Kind::Ost) || !has(Kind::Mdt)).then_some(Self::IoLatency));
        times.extend(has(Kind::Mdt).then_some(Self::MetadataLatency));
        times.extend((frame.measured_on == HostRole::Servers).then_some(Self::Wait));
        if area.height >= 10 {
            return vec![vec![Self::Write, Self::Read, Self::Requests], times];
        }
        if area.width < 100 && times.len() > 2 {
            times.remove(1);
        }
        let mut row = [vec![Self::Bandwidth, Self::Requests], times].concat();
        row.truncate(usize::from(area.width / 19).max(1));
        vec![row]
    }
}

/// What the overview keeps of one frame.
struct Sample {
    mark: Mark,
    /// In the order of [`Metric`].
    points: [Point; 7],
    /// Only their kinds and places.
    findings: Vec<Observation>,
}

impl Sample {
    fn of(mark: Mark, frame: &Frame) -> Self {
        // By server, the time of a read or write includes the disk on every backing file system.
        let total = |kind| {
            let query = Query {
                kind: Some(kind),
                limit: 1,
                ..Query::by([Key::Server])
            };
            query::run(frame, &query).total
        };
        let (osts, mdts) = (total(Kind::Ost), total(Kind::Mdt));
        let point = |value| Point::new(value, frame.is_complete());
        let rate = |amount: fn(&Load) -> Amount| {
            let measured = [&osts, &mdts].into_iter().filter(|it| !it.unmeasured);
            let rates =
                Option::<Vec<f64>>::from_iter(measured.map(|it| it.load.per_s(amount(&it.load))));
            let sum = rates.and_then(|rates| rates.into_iter().reduce(|a, b| a + b));
            // All of the load may be on the targets that were not seen.
            point(sum.filter(|&sum| sum > 0.0 || frame.is_complete()))
        };
        let bytes = |amount: fn(&Load) -> Amount| match osts.unmeasured {
            true => Point::Unknown,
            false => rate(amount),
        };
        let latency = |row: &Row| match row.sort_value(Sort::Req) {
            Some(0.0) => Point::Blank,
            _ => point(row.sort_value(Sort::Latency)),
        };
        let outline = |it: &Observation| {
            Observation::new(it.kind, it.severity, RecordedEvidence::Unknown).at(it
                .places
                .iter()
                .take(16)
                .cloned())
        };
        Self {
            mark,
            points: [
                bytes(Load::bytes),
                bytes(|it| it.write_bytes),
                bytes(|it| it.read_bytes),
                rate(Load::requests),
                latency(&osts),
                latency(&mdts),
                point(Wait::worst_in(frame).map(|it| it.mean_us)),
            ],
            findings: frame.results.findings.iter().map(outline).collect(),
        }
    }

    fn unreadable(mark: Mark) -> Self {
        Self {
            mark,
            points: [Point::Unknown; 7],
            findings: Vec::new(),
        }
    }
}

/// The samples of recent frames, by position. They outlast the frames themselves.
#[derive(Default)]
pub(in crate::load) struct Trend {
    samples: BTreeMap<usize, Sample>,
    /// The position of the current frame.
    position: usize,
    /// The frames in the period of the graphs that have no sample yet, the newest last.
    wanted: Vec<usize>,
}

impl Trend {
    /// More than the widest graph has columns.
    const MAX_SAMPLES: usize = 1000;

    /// Takes the sample of a frame.
    pub fn add(&mut self, position: usize, mark: Option<Mark>, frame: &Frame) {
        self.samples
            .insert(position, Sample::of(mark.unwrap_or_default(), frame));
        self.samples
            .retain(|at, _| at.abs_diff(position) < Self::MAX_SAMPLES);
    }

    /// Ends the graphs at the current frame, and notes which frames they lack.
    pub(super) fn set_window(&mut self, player: &Player<Frame>, width: usize) {
        self.position = player.position();
        if let Some(frame) = player
            .frame()
            .filter(|_| !self.samples.contains_key(&self.position))
        {
            self.add(self.position, player.mark(self.position), frame);
        }
        // A row has at least two graphs.
        let window = GraphWindow::new(player, (width / 2).min(Self::MAX_SAMPLES));
        self.wanted = window
            .positions()
            .filter(|at| !self.samples.contains_key(at))
            .collect();
    }

    /// Takes one sample that is lacking, and returns whether there was one.
    pub fn work(&mut self, player: &mut Player<Frame>) -> bool {
        let Some(position) = self.wanted.pop() else {
            return false;
        };
        let mark = player.mark(position).unwrap_or_default();
        let sample = player.load(position).map(|frame| Sample::of(mark, &frame));
        self.samples
            .insert(position, sample.unwrap_or_else(|| Sample::unreadable(mark)));
        true
    }

    /// The findings of earlier frames with their frame's time, the latest first.
    pub(super) fn past_findings(&self) -> impl Iterator<Item = (Option<Timestamp>, &Observation)> {
        let earlier = self.samples.range(..self.position).rev();
        earlier.flat_map(|(_, sample)| sample.findings.iter().map(|it| (sample.mark.time, it)))
    }

    pub(super) fn draw(&self, frame: &Frame, mut area: Rect, buffer: &mut Buffer) {
        let grid = Metric::grid(frame, area);
        for (done, row) in grid.iter().enumerate() {
            let height = area.height.div_ceil((grid.len() - done) as u16);
            let mut band = style::take_top(&mut area, height);
            let gap = if band.width >= 100 { 2 } else { 1 };
            for (done, &metric) in row.iter().enumerate() {
                let width = band.width.saturating_add(gap) / (row.len() - done) as u16;
                let own = style::take_left(&mut band, width.saturating_sub(gap));
                self.draw_graph(metric, frame.only_kind(), own, buffer);
                style::take_left(&mut band, gap);
            }
        }
    }

    /// Draws the name and the current value, the bars, and then the peak and the period.
    fn draw_graph(&self, metric: Metric, only: Option<Kind>, mut area: Rect, buffer: &mut Buffer) {
        let width = usize::from(area.width);
        let window =
            GraphWindow::ending_at(self.position, width, |at| Some(self.samples.get(&at)?.mark));
        let points = window.points(|at, _| self.samples[&at].points[metric as usize]);
        let now = match points.last() {
            Some(Point::Known(value)) => metric.show(*value),
            Some(Point::Partial(value)) => format!("~{}", metric.show(*value)),
            Some(Point::Blank) => "-".to_owned(),
            Some(Point::Unknown) | None => "?".to_owned(),
        };
        let now = span(format!(" {now}"), STRONG);
        let name = match metric.title(only) {
            name if name.len() + now.width() <= width => name,
            _ => metric.short_title(only),
        };
        let name = Line::from(span(name, HEADING));
        let mut title = style::shorten(name, width.saturating_sub(now.width()));
        title.push_span(now);
        style::put_top(buffer, &mut area, [title]);
        if area.height >= 2 {
            let peak = graph::peak(&points).map(|peak| format!("peak {} ", metric.show(peak)));
            let scale = span(peak.unwrap_or_default(), FAINT).into();
            let scale = style::rule(scale, &window.period(), area.width);
            style::put(buffer, style::take_bottom(&mut area, 1), 0, scale);
        }
        graph::bars(&points, metric.style(), area, buffer);
    }
}

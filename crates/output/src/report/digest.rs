//! The summary of frames from which the report is made. Its size does not grow with their number.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use lltop_model::episode::Episodes;
use lltop_model::frame::Frame;
use lltop_model::merge::Merger;
use lltop_model::query::{self, Key, Query, Row, View};
use lltop_model::status::{State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::timeline::Mark;

const COLUMNS: f64 = 180.0;
/// How many jobs or clients a column keeps, by bytes and by requests. The others would be too thin
/// to see.
const KEPT_IN_COLUMN: usize = 64;
/// While a column fills, it is cut back to the first number whenever it reaches the second.
const KEPT_WHILE_FILLING: usize = 10_000;
const MAX_PARTS: usize = 50_000;
const MAX_GAPS: usize = 200;

/// Bytes, then requests.
pub type Pair = [f64; 2];

/// Rates times seconds, over some neighbouring frames.
#[derive(Default)]
pub struct Column {
    pub from_s: f64,
    pub to_s: f64,
    pub jobs: Stack,
    pub clients: Stack,
    /// The sums of each target, with the seconds for which it was measured.
    pub targets: HashMap<String, (Pair, f64)>,
}

#[derive(Default)]
pub struct Stack {
    pub seconds: f64,
    pub total: Pair,
    pub parts: HashMap<String, Pair>,
}

pub struct Gap {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub what: String,
}

/// Accumulates the frames of a period for [`render`](super::render).
pub struct Digest {
    column_s: f64,
    pub(super) frames: u64,
    pub(super) from: Option<Timestamp>,
    pub(super) to: Option<Timestamp>,
    pub(super) peak: Option<Pair>,
    pub(super) columns: Vec<Column>,
    pub(super) merger: Merger,
    pub(super) episodes: Episodes,
    pub(super) first_fill: BTreeMap<Target, f64>,
    pub(super) gaps: Vec<Gap>,
    pub(super) more_gaps: usize,
    pub(super) problems: Vec<String>,
    last: Option<Timestamp>,
}

impl Digest {
    /// Creates an empty digest. `length_s` is roughly the seconds from the first frame to the last.
    pub fn new(length_s: f64) -> Self {
        Self {
            column_s: length_s / COLUMNS,
            frames: 0,
            from: None,
            to: None,
            peak: None,
            columns: Vec::new(),
            merger: Merger::default(),
            episodes: Episodes::default(),
            first_fill: BTreeMap::new(),
            gaps: Vec::new(),
            more_gaps: 0,
            problems: Vec::new(),
            last: None,
        }
    }

    /// Whether no frame has been added.
    pub fn is_empty(&self) -> bool {
        self.frames == 0
    }

    /// Adds a line to the list of gaps in coverage, for example about a damaged file.
    pub fn add_problem(&mut self, problem: String) {
        if self.problems.len() < MAX_GAPS {
            self.problems.push(problem);
        } else {
            self.more_gaps += 1;
        }
    }

    /// Adds the next frame, in time order.
    pub fn add(&mut self, frame: &Frame) {
        let mark = frame.timing();
        self.frames += 1;
        self.merger.add(frame);
        self.episodes.add(frame, &frame.results.findings);
        for status in &frame.targets {
            if let Some(fill) = TargetStatus::fill([status]) {
                self.first_fill.entry(status.target.clone()).or_insert(fill);
            }
        }
        self.add_gaps(frame, mark);
        self.add_load(frame, mark);
        self.from = self.from.into_iter().chain(mark.start()).min();
        self.to = self.to.max(frame.time);
        self.last = frame.time;
    }

    fn add_gaps(&mut self, frame: &Frame, mark: Mark) {
        let hole = self.last.filter(|&last| mark.has_gap_since(last));
        if hole.is_some() {
            self.add_gap(hole, mark.start(), "Nothing was recorded".to_owned());
        }
        let from = if hole.is_some() {
            mark.start()
        } else {
            self.last.or(mark.start())
        };
        let servers = frame
            .hosts
            .iter()
            .filter(|server| server.state != State::Ok);
        let servers = servers.map(|server| (&server.name, server.state, server.error.as_deref()));
        for (name, state, error) in servers {
            // A late server's error includes the seconds waited, so it would prevent gaps from
            // merging.
            let why = error
                .filter(|_| state == State::Missing)
                .map(|why| format!(": {why}"));
            self.add_gap(
                from,
                frame.time,
                format!("{name} was {}{}", state.name(), why.unwrap_or_default()),
            );
        }
        for (targets, what) in [
            (&frame.missing_targets, "Load unknown"),
            (&frame.gaps, "Counters reset or first seen"),
        ] {
            if !targets.is_empty() {
                let list = lltop_model::notice::list_targets(targets);
                self.add_gap(from, frame.time, format!("{what}: {list}"));
            }
        }
    }

    fn add_gap(&mut self, from: Option<Timestamp>, to: Option<Timestamp>, what: String) {
        let has_room = self.gaps.len() < MAX_GAPS;
        match self
            .gaps
            .iter_mut()
            .rev()
            .find(|gap| gap.to == from && gap.what == what)
        {
            Some(gap) => gap.to = to,
            None if has_room => self.gaps.push(Gap { from, to, what }),
            None => self.more_gaps += 1,
        }
    }

    fn add_load(&mut self, frame: &Frame, mark: Mark) {
        let Some(span_s) = frame.span_s else { return };
        let reached_s = self.columns.last().map(|column| column.to_s);
        let to_s = match frame.time {
            Some(time) => time.as_duration().as_secs_f64(),
            None => reached_s.unwrap_or(0.0) + span_s,
        };
        let follows = !self.last.is_some_and(|last| mark.has_gap_since(last));
        let from_s = reached_s
            .filter(|&reached_s| follows && reached_s < to_s)
            .unwrap_or(to_s - span_s);
        let has_room = |column: &Column| (0.0..self.column_s).contains(&(from_s - column.from_s));
        if !self.columns.last().is_some_and(has_room) {
            if let Some(full) = self.columns.last_mut() {
                full.jobs.prune(KEPT_IN_COLUMN);
                full.clients.prune(KEPT_IN_COLUMN);
            }
            self.columns.push(Column {
                from_s,
                ..Column::default()
            });
        }
        let Some(column) = self.columns.last_mut() else {
            return;
        };
        column.to_s = column.to_s.max(to_s);

        let [jobs, clients, targets] =
            [Key::Job, Key::Client, Key::Target].map(|key| query::run(frame, &Query::by([key])));
        column.jobs.add(&jobs, span_s);
        column.clients.add(&clients, span_s);
        for row in targets.rows.iter().filter(|row| !row.load.has_no_span) {
            let (sum, seconds) = column.targets.entry(targets.key_text(row, 0)).or_default();
            add(sum, row, span_s);
            *seconds += span_s;
        }
        if !targets.total.load.has_no_span {
            let (now, peak) = (rates(&targets.total), self.peak.unwrap_or_default());
            self.peak = Some([now[0].max(peak[0]), now[1].max(peak[1])]);
        }
    }
}

/// Identifies a row across frames. The key's text is not enough: each server has a `0@lo`, and a
/// job may be named `(unknown)`.
pub fn identity(view: &View, row: &Row) -> String {
    format!("{:?}{:?}{}", row.key, row.server, view.key_text(row, 0))
}

fn rates(row: &Row) -> Pair {
    [row.load.bytes().rate, row.load.requests().rate]
}

fn add(sum: &mut Pair, row: &Row, seconds: f64) {
    sum.iter_mut()
        .zip(rates(row))
        .for_each(|(sum, rate)| *sum += rate * seconds);
}

impl Stack {
    fn add(&mut self, view: &View, seconds: f64) {
        if view.total.load.has_no_span {
            return;
        }
        self.seconds += seconds;
        add(&mut self.total, &view.total, seconds);
        for row in &view.rows {
            add(
                self.parts.entry(identity(view, row)).or_default(),
                row,
                seconds,
            );
            if self.parts.len() >= MAX_PARTS {
                self.prune(KEPT_WHILE_FILLING);
            }
        }
    }

    fn prune(&mut self, kept: usize) {
        let least = [0, 1].map(|measure| {
            let mut sums = Vec::from_iter(self.parts.values().map(|pair| pair[measure]));
            sums.sort_by(|a, b| b.total_cmp(a));
            sums.get(kept).copied().unwrap_or(0.0)
        });
        self.parts
            .retain(|_, pair| pair[0] > least[0] || pair[1] > least[1]);
        self.parts.shrink_to_fit();
    }
}

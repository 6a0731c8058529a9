//! Which values show a problem, and how they are marked with and without colour.

use lltop_model::frame::Frame;
use lltop_model::observation::{ObservationKind, Severity};
use lltop_model::series::Series;
use lltop_model::status::{Service, TargetStatus};
use ratatui::style::Style;
use ratatui::text::Span;

use crate::style::{ALARM, CAUTION, span};

/// The used shares of space or inodes that are a warning, and critical.
const USED_SHARE: [f64; 2] = [0.9, 0.99];
/// The same for the mean wait for a thread, in microseconds.
const WAIT_US: [f64; 2] = [10_000.0, 100_000.0];
/// Less waiting than this in a frame is a few slow requests, and not a queue.
const MIN_TOTAL_WAIT_US: f64 = 300_000.0;

fn grade(value: f64, [warning, critical]: [f64; 2]) -> Option<Severity> {
    if value >= critical {
        Some(Severity::Critical)
    } else {
        (value >= warning).then_some(Severity::Warning)
    }
}

/// How much a used share of space or inodes matters by itself.
pub(super) fn of_used_share(used: f64) -> Option<Severity> {
    grade(used, USED_SHARE)
}

/// The severity of the worst finding of these kinds that names `place`.
pub(super) fn of_findings(
    frame: &Frame,
    kinds: &[ObservationKind],
    place: &str,
) -> Option<Severity> {
    let findings = frame
        .results
        .findings
        .iter()
        .filter(|it| kinds.contains(&it.kind));
    let named = findings.filter(|it| it.places.iter().any(|other| other.id() == place));
    named.map(|it| it.severity).max()
}

/// How much the used space of a target, or of the server `place`, matters.
pub(super) fn of_space(frame: &Frame, place: &str, used: Option<f64>) -> Option<Severity> {
    let kinds = [ObservationKind::TargetFull, ObservationKind::Filling];
    of_used_share(used?).max(of_findings(frame, &kinds, place))
}

/// The same for its inodes.
pub(super) fn of_inodes(frame: &Frame, place: &str, used: Option<f64>) -> Option<Severity> {
    of_used_share(used?).max(of_findings(frame, &[ObservationKind::InodesFull], place))
}

/// The mean wait of RPCs for a thread.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Wait {
    pub concern: Option<Severity>,
    pub mean_us: f64,
}

impl Wait {
    /// `None` if no RPC of these services was timed.
    pub fn of<'a>(services: impl IntoIterator<Item = &'a Service>) -> Option<Self> {
        let waits = services
            .into_iter()
            .filter_map(|it| it.series.increase(Series::QueueWait));
        let waits = waits.cloned().reduce(|sum, more| sum.plus(&more))?;
        let mean_us = waits.mean()?;
        let is_queue = mean_us * waits.count as f64 >= MIN_TOTAL_WAIT_US;
        Some(Self {
            concern: grade(mean_us, WAIT_US).filter(|_| is_queue),
            mean_us,
        })
    }

    /// The wait in the queues that a target shares with others of its kind on its server.
    pub fn on(frame: &Frame, status: &TargetStatus) -> Option<Self> {
        Self::of(frame.services(&status.server, Some(status.target.kind())))
    }

    /// The wait of most concern, and among equals the longest.
    pub fn worst(waits: impl IntoIterator<Item = Self>) -> Option<Self> {
        waits.into_iter().reduce(|a, b| if b > a { b } else { a })
    }

    /// The worst wait on any target.
    pub fn worst_in(frame: &Frame) -> Option<Self> {
        Self::worst(
            frame
                .targets
                .iter()
                .filter_map(|status| Self::on(frame, status)),
        )
    }
}

pub(super) fn style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => ALARM,
        _ => CAUTION.bold(),
    }
}

/// `!96%` in yellow for a warning, and `!!99%` in red if it is critical.
pub(super) fn marked(text: &str, severity: Severity) -> Span<'static> {
    let mark = if severity == Severity::Critical {
        "!!"
    } else {
        "!"
    };
    span(format!("{mark}{text}"), style(severity))
}

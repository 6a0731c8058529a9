//! Frames that wait for the scheduler to confirm which jobs ran on their nodes.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use lltop_model::frame::Frame;
use tokio::time::Instant;

/// A late host's last delta is shown again for up to this many of its spans.
const STALE_SPANS: f64 = 3.0;

/// A frame that has no names or findings yet.
pub struct PendingFrame {
    pub frame: Box<Frame>,
    /// All of its clients' traffic happened within this time.
    pub period: Range<Instant>,
    pub needs_scheduler: bool,
}

/// The queue of pending frames.
pub struct PendingFrames {
    /// Oldest first.
    pub frames: VecDeque<PendingFrame>,
    /// No counter was read before this.
    origin: Instant,
    /// The first response since the last frame.
    first_response: Option<Instant>,
}

impl PendingFrames {
    pub fn new() -> Self {
        Self {
            frames: VecDeque::new(),
            origin: Instant::now(),
            first_response: None,
        }
    }

    /// Records that a host has just responded.
    pub fn note_response(&mut self) {
        self.first_response.get_or_insert_with(Instant::now);
    }

    /// Queues a frame, with the period in which its traffic happened.
    pub fn push(&mut self, frame: Box<Frame>, shows_jobs: bool) -> &PendingFrame {
        let now = Instant::now();
        let responded = self.first_response.take().unwrap_or(now);
        let fetch_s = frame.max_fetch_s().unwrap_or(0.0);
        let busy = frame
            .clients
            .deltas
            .iter()
            .filter(|it| !it.delta.cells.is_empty());
        let ages_s = busy.map(|entry| {
            let extra_s = entry
                .delta
                .cells
                .iter()
                .map(|cell| f64::from(cell.extra_span_s));
            let span_s = entry.delta.span_s.unwrap_or(f64::INFINITY);
            let stale_s = match entry.fresh {
                true => 0.0,
                false => STALE_SPANS * span_s.max(frame.interval_s.unwrap_or(0.0)),
            };
            fetch_s + stale_s + span_s + extra_s.fold(0.0, f64::max)
        });
        let age_s = ages_s.reduce(f64::max);
        let age = Duration::try_from_secs_f64(age_s.unwrap_or(0.0)).ok();
        let start = age.and_then(|age| responded.checked_sub(age));
        let start = start.unwrap_or(self.origin).max(self.origin);
        self.frames.push_back(PendingFrame {
            frame,
            period: start..now,
            needs_scheduler: shows_jobs && age_s.is_some(),
        });
        &self.frames[self.frames.len() - 1]
    }
}

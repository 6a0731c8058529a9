//! Load or node frames in order of time, which a screen can step and jump through.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

/// What is known of a frame without loading it, enough to draw load over time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mark {
    /// The end of the frame's period. `None` for saved text that has no date.
    pub time: Option<Timestamp>,
    /// The length of the period, in seconds, if it was measured.
    pub span_s: Option<f64>,
    /// The total data rate, if known.
    pub bytes_per_s: Option<f64>,
    /// The total request rate, without lock operations. `None` if unknown, as for node frames.
    pub req_per_s: Option<f64>,
    /// Whether every host responded in time and no target is missing.
    pub complete: bool,
}

impl Mark {
    /// The start of the period, or its end if the span is unknown.
    pub fn start(&self) -> Option<Timestamp> {
        let span = jiff::SignedDuration::try_from_secs_f64(self.span_s.unwrap_or(0.0)).ok()?;
        self.time?.checked_sub(span).ok()
    }

    /// Whether about a frame's worth of time is missing between `earlier` and this frame's start.
    pub fn has_gap_since(&self, earlier: Timestamp) -> bool {
        let slack_s = 0.75 * self.span_s.unwrap_or(f64::INFINITY) + 0.5;
        self.start()
            .is_some_and(|start| start.duration_since(earlier).as_secs_f64() > slack_s)
    }
}

/// Why a [`Timeline`] cannot give a frame.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The frame was dropped from memory or deleted, or never existed.
    #[error("that frame is no longer available")]
    Expired,
    /// The frame is stored, but cannot be read.
    #[error(transparent)]
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
}

/// Frames that can be loaded in any order: recent live frames, or a recording.
pub trait Timeline<F>: Send {
    /// Adds the frames that have arrived since the last call, without blocking for long. Returns
    /// whether there were any.
    fn refresh(&mut self) -> bool;

    /// The positions that can be loaded. A frame keeps its position; old ones may drop off.
    fn positions(&self) -> Range<usize>;

    /// The summary of the frame at this position, without loading it. `None` if there is no such
    /// frame.
    fn mark(&self, position: usize) -> Option<Mark>;

    /// The frame at this position. It may read a file.
    fn load(&mut self, position: usize) -> Result<Arc<F>, LoadError>;

    /// Whether a new frame is overdue. Without this, a viewer that follows the timeline would take
    /// the newest frame to be current.
    fn is_stalled(&self) -> bool {
        false
    }

    /// The first frame at or after `time`, else the last.
    fn seek(&self, time: Timestamp) -> Option<usize> {
        let reached =
            |&position: &usize| self.mark(position).and_then(|mark| mark.time) >= Some(time);
        self.positions().find(reached).or(self.positions().last())
    }
}

/// What [`History`] needs to know of a frame.
pub trait HistoryItem {
    /// The frame's time and totals.
    fn mark(&self) -> Mark;

    /// Roughly the memory that it holds.
    fn size_bytes(&self) -> usize;

    /// Like `size_bytes`, plus any normally shared data that this frame does not share with
    /// `_earlier`.
    fn size_after(&self, _earlier: &Self) -> usize {
        self.size_bytes()
    }
}

/// The recent frames of a live view, within a budget. The newest is always kept.
#[derive(Debug)]
pub struct History<F> {
    frames: VecDeque<(Mark, usize, Arc<F>)>,
    dropped: usize,
    size_bytes: usize,
}

impl<F> Default for History<F> {
    fn default() -> Self {
        Self {
            frames: VecDeque::new(),
            dropped: 0,
            size_bytes: 0,
        }
    }
}

impl<F: HistoryItem> History<F> {
    const MAX_FRAMES: usize = 720;
    const MAX_BYTES: usize = 96 << 20;

    /// Appends a frame, and drops the oldest ones while the count or the memory is over its limit.
    pub fn push(&mut self, frame: Arc<F>) {
        self.push_marked(frame.mark(), frame);
    }

    fn push_marked(&mut self, mark: Mark, frame: Arc<F>) {
        let size = match self.frames.back() {
            Some((_, _, earlier)) => frame.size_after(earlier),
            None => frame.size_bytes(),
        };
        self.size_bytes += size;
        self.frames.push_back((mark, size, frame));
        while self.frames.len() > 1
            && (self.frames.len() > Self::MAX_FRAMES || self.size_bytes > Self::MAX_BYTES)
        {
            self.size_bytes -= self.frames.pop_front().map_or(0, |(_, size, _)| size);
            self.dropped += 1;
        }
    }

    /// Replaces the newest frame by one with the same load, such as when names have arrived.
    pub fn amend(&mut self, frame: Arc<F>) {
        if let Some((mark, size, _)) = self.frames.pop_back() {
            self.size_bytes -= size;
            self.push_marked(mark, frame);
        }
    }
}

impl<F: Send + Sync> Timeline<F> for History<F> {
    fn refresh(&mut self) -> bool {
        false
    }

    fn positions(&self) -> Range<usize> {
        self.dropped..self.dropped + self.frames.len()
    }

    fn mark(&self, position: usize) -> Option<Mark> {
        Some(self.frames.get(position.checked_sub(self.dropped)?)?.0)
    }

    fn load(&mut self, position: usize) -> Result<Arc<F>, LoadError> {
        let kept = position
            .checked_sub(self.dropped)
            .and_then(|at| self.frames.get(at));
        kept.map(|(_, _, frame)| frame.clone())
            .ok_or(LoadError::Expired)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Sized(usize);

    impl HistoryItem for Sized {
        fn mark(&self) -> Mark {
            Mark::default()
        }

        fn size_bytes(&self) -> usize {
            self.0
        }
    }

    #[test]
    fn names_count_once_while_shared_and_again_when_they_change() {
        use crate::frame::Frame;
        use crate::names::{Job, Names};

        // At 16 bytes for each node alone, 200 such copies hold 153 MiB.
        let job = Job {
            nodes: vec!["n1".into(); 50_000],
            ..Job::default()
        };
        let names = Arc::new(Names {
            jobs: [("1".into(), Arc::new(job))].into(),
            ..Names::default()
        });
        let frame = |names| {
            Arc::new(Frame {
                names,
                ..Frame::default()
            })
        };
        let (mut steady, mut changing) = (History::default(), History::default());
        for _ in 0..200 {
            steady.push(frame(names.clone()));
            let renamed = Arc::new(Names::clone(&names));
            changing.push(frame(renamed.clone()));
            changing.amend(frame(Arc::new(Names::clone(&renamed))));
        }
        assert_eq!(steady.positions(), 0..200);
        assert!(changing.positions().len() * 50_000 * 16 <= 96 << 20);
        assert_eq!(changing.positions().end, 200);
    }

    #[test]
    fn old_frames_drop_off_and_positions_stay() {
        let mut history = History::default();
        for mib in [40, 41, 42, 500] {
            history.push(Arc::new(Sized(mib << 20)));
            assert_eq!(
                history.load(history.positions().end - 1).unwrap().0,
                mib << 20
            );
        }
        assert_eq!(history.positions(), 3..4);
        assert!(history.load(2).is_err());
    }
}

//! Finished frames: as they come from real or simulated hosts, or from the past.

pub mod clients;
mod collector;
pub mod demo;
mod finish;
mod frames;
pub mod nodes;
pub mod past;
pub mod recorded;
pub mod recorder;
pub mod saved;
pub mod servers;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use lltop_collect::live::JobUse;
use lltop_collect::pace::Start;

pub use self::frames::Frames;

/// What the frames are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Screen,
    Batch {
        shows_jobs: bool,
    },
    /// Batch output whose rows come from job statistics.
    BatchByJob,
}

struct SchedulerLimits {
    /// The least time between two calls.
    min_gap: Duration,
    /// The longest wait before the baseline reading.
    first_answer: Duration,
    /// The longest wait of a frame.
    confirmation: Duration,
}

impl Purpose {
    fn start(self) -> Start {
        if self == Self::Screen {
            Start::Early
        } else {
            Start::Whole
        }
    }

    fn reads_jobs(self) -> bool {
        self.job_use() != JobUse::None
    }

    fn job_use(self) -> JobUse {
        match self {
            Self::Batch { shows_jobs: false } => JobUse::None,
            Self::Batch { shows_jobs: true } | Self::Screen => JobUse::Extra,
            Self::BatchByJob => JobUse::Rows,
        }
    }

    /// Someone is watching a screen, so it waits less for the scheduler.
    fn scheduler_limits(self) -> SchedulerLimits {
        let [min_gap, first_answer, confirmation] = match self {
            Self::Screen => [2, 1, 3],
            Self::Batch { .. } | Self::BatchByJob => [5, 3, 15],
        }
        .map(Duration::from_secs);
        SchedulerLimits {
            min_gap,
            first_answer,
            confirmation,
        }
    }
}

pub enum Update<F> {
    Frame(Arc<F>),
    /// The last frame again, with names that came since. Only a screen gets these.
    Renamed(Arc<F>),
    /// Before the first frame. Only a screen gets these.
    Progress(String),
}

/// Live frames of either subject.
pub trait Feed<F> {
    /// Fails if the run begins with nothing to read. Later, that is only an empty frame.
    async fn next_update(&mut self) -> anyhow::Result<Update<F>>;

    async fn next_frame(&mut self) -> anyhow::Result<Arc<F>> {
        loop {
            if let Update::Frame(frame) = self.next_update().await? {
                return Ok(frame);
            }
        }
    }
}

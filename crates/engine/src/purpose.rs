//! What the frames of a live run are for. It decides what is read, and how long a frame may wait.

use std::time::Duration;

use lltop_collect::driver::FirstFrame;
use lltop_collect::live::JobUse;

/// What the frames are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Someone is watching, so frames come early and are updated when names arrive.
    Screen,
    /// Frames that are printed or recorded one after another.
    Batch {
        /// Whether job statistics must be read.
        shows_jobs: bool,
    },
    /// Batch output whose rows come from job statistics.
    BatchByJob,
    /// A service that keeps running even if no host responds at its start.
    Exporter,
    /// `lltop why`, which no slow host may hold up.
    Diagnosis,
}

pub(crate) struct SchedulerLimits {
    /// The least time between two calls.
    pub min_gap: Duration,
    /// The longest wait before the baseline reading.
    pub first_response: Duration,
    /// The longest wait of a frame.
    pub confirmation: Duration,
}

impl Purpose {
    pub(crate) fn first_frame(self) -> FirstFrame {
        if matches!(self, Self::Screen | Self::Diagnosis) {
            FirstFrame::Early
        } else {
            FirstFrame::Complete
        }
    }

    pub(crate) fn reads_jobs(self) -> bool {
        self.job_use() != JobUse::None
    }

    pub(crate) fn job_use(self) -> JobUse {
        match self {
            Self::Batch { shows_jobs: false } => JobUse::None,
            Self::Batch { shows_jobs: true } | Self::Screen | Self::Exporter | Self::Diagnosis => {
                JobUse::Extra
            }
            Self::BatchByJob => JobUse::Rows,
        }
    }

    /// Someone is watching a screen, so it waits less for the scheduler.
    pub(crate) fn scheduler_limits(self) -> SchedulerLimits {
        let [min_gap, first_response, confirmation] = match self {
            Self::Screen | Self::Diagnosis => [2, 1, 3],
            Self::Batch { .. } | Self::BatchByJob | Self::Exporter => [5, 3, 15],
        }
        .map(Duration::from_secs);
        SchedulerLimits {
            min_gap,
            first_response,
            confirmation,
        }
    }
}

//! Prints frames one after another: live, recorded or saved.

use std::io;
use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lltop_model::timeline::Timeline;
use tokio::task::spawn_blocking;

use crate::error::Error;
use crate::run::{Consumer, Update};
use crate::warning::warn_of_changes;

const FOLLOW_PERIOD: Duration = Duration::from_millis(250);

/// Whether to wait for more frames at the end, and where printing then starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FollowMode {
    /// Stop at the end of the recording.
    No,
    /// Start at the first frame of the period.
    FromFirst,
    /// Start at the newest frame.
    FromNewest,
}

type Print<F> = dyn FnMut(&F) -> io::Result<()> + Send;

/// Output without a screen.
pub struct Batch<F> {
    print: Arc<Mutex<Print<F>>>,
}

impl<F: Send + Sync + 'static> Consumer<F> for Batch<F> {
    async fn accept(&mut self, update: Update<F>) -> io::Result<()> {
        let Update::Frame(frame, _) = update else {
            return Ok(());
        };
        let batch = Self {
            print: self.print.clone(),
        };
        // On another thread, so that a signal is noticed while the reader of a pipe stalls.
        spawn_blocking(move || batch.print(&frame)).await?
    }
}

impl<F> Batch<F> {
    /// `print` writes and flushes one frame.
    pub fn new(print: impl FnMut(&F) -> io::Result<()> + Send + 'static) -> Self {
        Self {
            print: Arc::new(Mutex::new(print)),
        }
    }

    fn print(&self, frame: &F) -> io::Result<()> {
        self.print.lock().unwrap_or_else(PoisonError::into_inner)(frame)
    }

    /// Prints up to `count` frames that can only be read in order. The first error ends them.
    pub fn print_each(
        self,
        frames: impl IntoIterator<Item = Result<Arc<F>, Error>>,
        count: Option<NonZeroU64>,
    ) -> Result<(), Error> {
        let mut counted = (0..count.map_or(u64::MAX, NonZeroU64::get)).zip(frames);
        counted.try_for_each(|(_, frame)| Ok(self.print(&*frame?)?))
    }

    /// Prints up to `count` frames. One that cannot be read is reported and skipped.
    pub fn print_timeline(
        self,
        mut timeline: impl Timeline<F>,
        following: FollowMode,
        count: Option<NonZeroU64>,
    ) -> Result<(), Error> {
        let mut next = match following {
            FollowMode::FromNewest => timeline.positions().end.saturating_sub(1),
            FollowMode::No | FollowMode::FromFirst => 0,
        };
        let (mut printed, mut warn) = (0, warn_of_changes());
        loop {
            let positions = timeline.positions();
            let frames = (positions.start.max(next)..positions.end).filter_map(|position| {
                timeline
                    .load(position)
                    .map_err(|why| warn(why.to_string()))
                    .ok()
            });
            for frame in frames {
                self.print(&frame)?;
                printed += 1;
                if NonZeroU64::new(printed) == count {
                    return Ok(());
                }
            }
            if following == FollowMode::No {
                return match printed {
                    0 => Err(Error::UnreadableFrames(None)),
                    _ => Ok(()),
                };
            }
            next = positions.end;
            std::thread::sleep(FOLLOW_PERIOD);
            timeline.refresh();
        }
    }
}

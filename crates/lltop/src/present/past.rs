//! Frames that were recorded or saved.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use lltop_model::timeline::{History, Remembered, Timeline};
use lltop_tui::Source;

use super::{Batch, Presenter};
use crate::failure::warn_of_changes;

const FOLLOW_PERIOD: Duration = Duration::from_millis(250);

/// Whether to wait for more frames at the end, and where printing then starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Following {
    No,
    FromFirst,
    FromNewest,
}

impl<F: Remembered + Send + Sync + 'static> Presenter<F> {
    /// A frame that cannot be read is reported, and the rest are shown.
    pub fn show_timeline(
        self,
        timeline: impl Timeline<F> + 'static,
        following: Following,
    ) -> anyhow::Result<()> {
        match (self, following) {
            (Self::Screen(screen), Following::No) => screen(Source::replay(Box::new(timeline)))?,
            (Self::Screen(screen), _) => screen(Source::follow(Box::new(timeline)))?,
            (Self::Batch(batch), _) => batch.print_timeline(timeline, following)?,
        }
        Ok(())
    }

    /// Frames that can only be read in order. The first error ends them.
    pub fn show_each(
        self,
        frames: impl IntoIterator<Item = anyhow::Result<Arc<F>>>,
    ) -> anyhow::Result<()> {
        if let Self::Batch(Batch { mut print, count }) = self {
            let mut counted = (0..count).zip(frames);
            return counted.try_for_each(|(_, frame)| Ok(print(&*frame?)?));
        }
        let mut history = History::default();
        for frame in frames {
            history.push(frame?);
        }
        self.show_timeline(history, Following::No)
    }
}

impl<F> Batch<F> {
    fn print_timeline(
        mut self,
        mut timeline: impl Timeline<F>,
        following: Following,
    ) -> anyhow::Result<()> {
        let mut next = match following {
            Following::FromNewest => timeline.positions().end.saturating_sub(1),
            Following::No | Following::FromFirst => 0,
        };
        let (mut printed, mut warn) = (0, warn_of_changes());
        loop {
            let positions = timeline.positions();
            let frames = (positions.start.max(next)..positions.end)
                .filter_map(|position| timeline.load(position).map_err(&mut warn).ok());
            for frame in frames {
                (self.print)(&frame)?;
                printed += 1;
                if printed == self.count {
                    return Ok(());
                }
            }
            if following == Following::No {
                ensure!(printed > 0, "no frame of the recording could be read");
                return Ok(());
            }
            next = positions.end;
            std::thread::sleep(FOLLOW_PERIOD);
            timeline.refresh();
        }
    }
}

//! Shows frames of any kind, live or past: on a screen, or printed one after another.

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;

use lltop_engine::Error;
use lltop_engine::batch::{Batch, FollowMode};
use lltop_engine::run::{Consumer, Update};
use lltop_model::timeline::{History, HistoryItem, Timeline};
use lltop_tui::{FrameSource, Screen, Sender};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};

/// The interactive screen or batch output, before it has any frame.
pub enum Presenter<F> {
    /// Holds the terminal until the user quits, a signal arrives or the source ends.
    Screen(Box<dyn FnOnce(FrameSource<F>) -> io::Result<()> + Send>),
    /// Prints frames, up to the given number.
    Batch(Batch<F>, Option<NonZeroU64>),
}

impl<F: HistoryItem + Send + Sync + 'static> Presenter<F> {
    /// A screen, which does not take over the terminal yet.
    pub fn screen(screen: impl Screen<F> + Send + 'static, color: bool) -> Self {
        Self::Screen(Box::new(move |source| {
            lltop_tui::run(source, screen, color)
        }))
    }

    /// Batch output that calls `print` for each of up to `count` frames.
    pub fn batch(
        print: impl FnMut(&F) -> io::Result<()> + Send + 'static,
        count: Option<NonZeroU64>,
    ) -> Self {
        Self::Batch(Batch::new(print), count)
    }

    /// Whether frames go to the interactive screen.
    pub fn is_screen(&self) -> bool {
        matches!(self, Self::Screen(_))
    }

    /// Opens the screen, if there is one. Call it inside the runtime.
    pub fn start_live(self) -> LiveOutput<F> {
        let screen = match self {
            Self::Batch(batch, _) => return LiveOutput::Batch(batch),
            Self::Screen(screen) => screen,
        };
        let (sender, source) = FrameSource::live();
        let (is_open, while_open) = watch::channel(());
        let thread = spawn_blocking(move || {
            let _while_open = while_open;
            screen(source)
        });
        LiveOutput::Screen {
            sender,
            is_open,
            thread,
        }
    }

    /// A frame that cannot be read is reported, and the rest are shown.
    pub fn show_timeline(
        self,
        timeline: impl Timeline<F> + 'static,
        following: FollowMode,
    ) -> Result<(), Error> {
        match (self, following) {
            (Self::Screen(screen), FollowMode::No) => {
                screen(FrameSource::replay(Box::new(timeline)))?
            }
            (Self::Screen(screen), _) => screen(FrameSource::follow(Box::new(timeline)))?,
            (Self::Batch(batch, count), _) => batch.print_timeline(timeline, following, count)?,
        }
        Ok(())
    }

    /// Frames that can only be read in order. The first error ends them.
    pub fn show_each(
        self,
        frames: impl IntoIterator<Item = Result<Arc<F>, Error>>,
    ) -> Result<(), Error> {
        if let Self::Batch(batch, count) = self {
            return batch.print_each(frames, count);
        }
        let mut history = History::default();
        for frame in frames {
            history.push(frame?);
        }
        self.show_timeline(history, FollowMode::No)
    }
}

/// A presenter during a live run.
pub enum LiveOutput<F> {
    /// The screen has a thread of its own, so that no response is ever parsed on it.
    Screen {
        sender: Sender<F>,
        /// It is closed when the thread ends.
        is_open: watch::Sender<()>,
        thread: JoinHandle<io::Result<()>>,
    },
    Batch(Batch<F>),
}

impl<F: HistoryItem + Send + Sync + 'static> Consumer<F> for LiveOutput<F> {
    async fn accept(&mut self, update: Update<F>) -> io::Result<()> {
        match (self, update) {
            (Self::Batch(batch), update) => batch.accept(update).await?,
            (Self::Screen { sender, .. }, Update::Frame(frame, _)) => sender.frame(frame),
            (Self::Screen { sender, .. }, Update::Renamed(frame)) => sender.amend(frame),
            (Self::Screen { sender, .. }, Update::Progress(text)) => sender.progress(text),
        }
        Ok(())
    }

    async fn closed(&mut self) {
        match self {
            Self::Screen { is_open, .. } => is_open.closed().await,
            Self::Batch(batch) => batch.closed().await,
        }
    }

    async fn finish(self) -> io::Result<()> {
        let Self::Screen { sender, thread, .. } = self else {
            return Ok(());
        };
        sender.end();
        thread.await?
    }
}

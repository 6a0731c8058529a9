//! Frames as they come.

use std::io;

use lltop_model::timeline::Remembered;
use lltop_tui::Source;
use tokio::task::spawn_blocking;

use super::{Batch, Presenter};
use crate::memory;
use crate::source::{Feed, Update};

impl<F: Remembered + Send + Sync + 'static> Presenter<F> {
    /// Goes on until the user, `stop` or `--count` ends it.
    pub async fn show_live(
        self,
        feed: &mut impl Feed<F>,
        stop: impl Future<Output = ()>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Screen(screen) => on_screen(screen, feed, stop).await,
            Self::Batch(batch) => tokio::select! {
                result = in_batches(batch, feed) => result,
                error = memory::exhausted() => Err(error),
                () = stop => Ok(()),
            },
        }
    }
}

async fn in_batches<F: Send + Sync + 'static>(
    Batch { mut print, count }: Batch<F>,
    feed: &mut impl Feed<F>,
) -> anyhow::Result<()> {
    for _ in 0..count {
        let frame = feed.next_frame().await?;
        // On another thread, so that a signal is heard while the reader of a pipe stalls.
        print = spawn_blocking(move || print(&frame).map(|()| print)).await??;
    }
    Ok(())
}

/// The screen has a thread of its own, so that no answer is ever parsed on it.
async fn on_screen<F: Remembered + Send + Sync + 'static>(
    screen: impl FnOnce(Source<F>) -> io::Result<()> + Send + 'static,
    feed: &mut impl Feed<F>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let (sender, source) = Source::live();
    let mut shown = spawn_blocking(|| screen(source));
    let feeding = async {
        loop {
            match feed.next_update().await {
                Ok(Update::Frame(frame)) => sender.frame(frame),
                Ok(Update::Renamed(frame)) => sender.amend(frame),
                Ok(Update::Progress(text)) => sender.progress(text),
                Err(error) => return error,
            }
        }
    };
    let result = tokio::select! {
        closed = &mut shown => return Ok(closed??),
        error = feeding => Err(error),
        error = memory::exhausted() => Err(error),
        () = stop => Ok(()),
    };
    sender.end();
    shown.await??;
    result
}

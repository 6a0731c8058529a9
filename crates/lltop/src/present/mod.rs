//! Shows frames of load: on the screen, or printed one after another.

pub mod batch;
pub mod screen;

use std::ops::ControlFlow;

use lltop_model::query::Query;

use self::batch::Printer;
use crate::cli::record::RecordArgs;
use crate::cli::view::ViewArgs;
use crate::runtime;
use crate::source::{Frames, Purpose, Update};

/// Shows live frames until the user, a signal or `--count` ends it. `open` runs in the runtime.
pub fn live(
    view: &ViewArgs,
    record: &RecordArgs,
    query: Query,
    open: impl AsyncFnOnce(Purpose) -> anyhow::Result<Frames>,
) -> anyhow::Result<()> {
    let purpose = if view.is_batch() {
        Purpose::Batch {
            shows_jobs: view.shows_jobs() || record.record.is_some(),
        }
    } else {
        Purpose::Screen
    };
    runtime::block_on(async {
        let mut stop = std::pin::pin!(runtime::stop_signal()?);
        let mut frames = tokio::select! {
            frames = open(purpose) => frames?,
            () = &mut stop => return Ok(()),
        };
        frames.recorder = record.start()?;
        let result = match purpose {
            Purpose::Screen => screen::live(&mut frames, view, query, stop).await,
            Purpose::Batch { .. } => tokio::select! {
                result = print(&mut frames, Printer::new(view, query)) => result,
                () = stop => Ok(()),
            },
        };
        frames.close().await;
        result
    })
}

async fn print(frames: &mut Frames, mut printer: Printer) -> anyhow::Result<()> {
    let mut is_first = true;
    loop {
        let Update::Frame(frame) = frames.next().await else {
            continue;
        };
        if std::mem::take(&mut is_first) {
            frames.diagnose(&frame).map_or(Ok(()), Err)?;
        }
        // On another thread, so that a signal is heard while the reader of a pipe stalls.
        let flow;
        (flow, printer) =
            tokio::task::spawn_blocking(move || (printer.print(&frame), printer)).await?;
        if flow? == ControlFlow::Break(()) {
            return Ok(());
        }
    }
}

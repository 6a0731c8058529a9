//! Lustre load, as the view's flags ask for it.

mod printer;

use lltop_model::frame::Frame;
use lltop_model::query::Query;
use lltop_tui::load::{LoadScreen, Options};

use self::printer::Printer;
use super::Presenter;
use crate::cli::record::RecordArgs;
use crate::cli::view::ViewArgs;
use crate::runtime;
use crate::source::{Frames, Purpose};

/// `title` is the file system's name, or nothing.
pub fn presenter(view: &ViewArgs, query: Query, title: String) -> Presenter<Frame> {
    if view.is_batch() {
        let mut printer = Printer::new(view, query);
        return Presenter::batch(move |frame| printer.print(frame), view.count);
    }
    let options = Options {
        query,
        title,
        no_header: view.output.style.no_header,
    };
    Presenter::screen(LoadScreen::new(options), view.output.style.uses_color())
}

/// Shows live frames until the user, a signal or `--count` ends it. `open` runs in the runtime.
pub fn live(
    view: &ViewArgs,
    record: &RecordArgs,
    query: Query,
    open: impl AsyncFnOnce(Purpose) -> anyhow::Result<Frames>,
) -> anyhow::Result<()> {
    let purpose = if view.is_batch() && query.uses(lltop_model::query::Key::is_of_job) {
        Purpose::BatchByJob
    } else if view.is_batch() {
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
        let presenter = presenter(view, query, frames.title.clone());
        let result = presenter.show_live(&mut frames, stop).await;
        frames.close().await;
        result
    })
}

//! Runs the screen of load on a thread of its own, so that no answer is ever parsed on it.

use std::pin::Pin;

use lltop_model::query::Query;
use lltop_tui::Source;
use lltop_tui::load::Options;

use crate::cli::view::ViewArgs;
use crate::source::{Frames, Update};

pub fn options(view: &ViewArgs, query: Query, title: String) -> Options {
    Options {
        query,
        title,
        color: view.output.style.uses_color(),
        no_header: view.output.style.no_header,
    }
}

pub async fn live(
    frames: &mut Frames,
    view: &ViewArgs,
    query: Query,
    mut stop: Pin<&mut impl Future<Output = ()>>,
) -> anyhow::Result<()> {
    let (sender, source) = Source::live();
    let options = options(view, query, frames.title.clone());
    let mut screen = tokio::task::spawn_blocking(|| lltop_tui::load::run(source, options));
    let mut is_first = true;
    let failure = loop {
        tokio::select! {
            closed = &mut screen => return Ok(closed??),
            () = &mut stop => break None,
            update = frames.next() => match update {
                Update::Frame(frame) => match frames.diagnose(&frame).filter(|_| is_first) {
                    Some(failure) => break Some(failure),
                    None => {
                        is_first = false;
                        sender.frame(frame);
                    }
                },
                Update::Renamed(frame) => sender.amend(frame),
                Update::Progress(text) => sender.progress(text),
            },
        }
    };
    sender.end();
    screen.await??;
    failure.map_or(Ok(()), Err)
}

//! Carries live frames to the recorder, and to the screen or the printer.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use clap::Args;
use lltop_collect::nodes::{NodeFeed, Plan};
use lltop_collect::pace::Start;
use lltop_model::node::NodeFrame;
use lltop_store::Recorder;
use lltop_transport::Connector;
use lltop_tui::nodes::NodeScreen;

use super::view::View;
use crate::cli::reading::parse_interval;
use crate::cli::record::RecordArgs;
use crate::failure::warn;
use crate::runtime;

#[derive(Debug, Args)]
pub struct LiveArgs {
    /// Time between readings, such as 0.5, 10 or 2m [default: 10; 2 in the demo]
    #[arg(short, long, value_name = "TIME", value_parser = parse_interval)]
    pub interval: Option<Duration>,

    #[command(flatten)]
    record: RecordArgs,
}

pub fn watch(
    connector: &Connector,
    plan: &Plan,
    args: &LiveArgs,
    view: View,
) -> anyhow::Result<ExitCode> {
    let recorder = args.record.start()?;
    let watched = runtime::block_on(async {
        let stop = runtime::stop_signal()?;
        let screen = view.screen();
        let start = if screen.is_some() {
            Start::Early
        } else {
            Start::Whole
        };
        let mut frames = Frames {
            feed: NodeFeed::start(connector, plan, start),
            recorder: recorder.as_ref(),
            any: false,
        };
        let result = match screen {
            Some(screen) => on_screen(&mut frames, screen, &view, stop).await,
            None => tokio::select! {
                result = in_batches(&mut frames, &view) => result,
                () = stop => Ok(()),
            },
        };
        drop(frames);
        runtime::disconnect(connector).await;
        result
    });
    let recorded = recorder.map_or(Ok(()), Recorder::finish);
    watched?;
    recorded.map_err(|lost| anyhow!(lost))?;
    Ok(ExitCode::SUCCESS)
}

struct Frames<'a> {
    feed: NodeFeed,
    recorder: Option<&'a Recorder<NodeFrame>>,
    any: bool,
}

impl Frames<'_> {
    /// Fails if the run begins with no node answering. Later, that is only a frame without rows.
    async fn next(&mut self) -> anyhow::Result<Arc<NodeFrame>> {
        let mut frame = self.feed.next().await;
        if !self.any && frame.nodes.iter().all(|node| node.sample.is_none()) {
            let causes = Vec::from_iter(frame.causes(&[]).iter().take(5).map(ToString::to_string));
            bail!(
                "no node answered; check that `ssh NODE true` works\n{}",
                causes.join("\n")
            );
        }
        self.any = true;
        frame.trouble = self.recorder.and_then(Recorder::trouble);
        let frame = Arc::new(frame);
        if let Some(recorder) = self.recorder {
            recorder.record(frame.clone());
        }
        Ok(frame)
    }
}

async fn in_batches(frames: &mut Frames<'_>, view: &View<'_>) -> anyhow::Result<()> {
    let mut print = view.printer();
    let mut said = None;
    for _ in 0..view.count() {
        let frame = frames.next().await?;
        if said != frame.trouble {
            said.clone_from(&frame.trouble);
            said.iter().for_each(warn);
        }
        // On another thread, so that a signal is heard while a reader keeps the pipe full.
        print = tokio::task::spawn_blocking(move || print(&frame).map(|()| print)).await??;
    }
    Ok(())
}

async fn on_screen(
    frames: &mut Frames<'_>,
    screen: NodeScreen,
    view: &View<'_>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let (sender, source) = lltop_tui::Source::live();
    let color = view.uses_color();
    let mut shown = tokio::task::spawn_blocking(move || lltop_tui::run(source, screen, color));
    let feeding = async {
        loop {
            match frames.next().await {
                Ok(frame) => sender.frame(frame),
                Err(error) => return error,
            }
        }
    };
    let result = tokio::select! {
        closed = &mut shown => return Ok(closed??),
        error = feeding => Err(error),
        () = stop => Ok(()),
    };
    sender.end();
    shown.await??;
    result
}

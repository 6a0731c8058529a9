//! `lltop record`: record load without a screen.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use lltop_model::frame::Frame;
use lltop_model::hostlist;
use lltop_model::notice::by_reason;
use lltop_model::status::State;

use crate::cli::record::RetentionArgs;
use crate::failure::{usage, warn};
use crate::source::recorder::Recorder;
use crate::source::servers::ServerArgs;
use crate::source::{Feed, Frames, Purpose};
use crate::{memory, runtime};

#[derive(Debug, Args)]
pub struct RecordCommandArgs {
    /// Record into this directory [default: the configuration's `recording`]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Stop after N frames
    #[arg(short, long, value_name = "N")]
    count: Option<NonZeroU64>,

    #[command(flatten)]
    servers: ServerArgs,

    #[command(flatten)]
    retention: RetentionArgs,
}

pub fn run(args: RecordCommandArgs) -> anyhow::Result<ExitCode> {
    let connection = args.servers.connection.resolve()?;
    let directory = args.output.or_else(|| connection.config.recording.clone());
    let directory = directory.ok_or_else(|| {
        usage("name a directory with -o, or set `recording` in the configuration")
    })?;
    lltop_store::check_directory(&directory)
        .with_context(|| format!("cannot record into {}", directory.display()))?;
    runtime::block_on(async {
        let mut stop = std::pin::pin!(runtime::stop_signal()?);
        let mut frames = tokio::select! {
            frames = args.servers.open(connection, Purpose::Batch { shows_jobs: true }) => frames?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        frames.recorder = Some(args.retention.start(directory)?);
        let result = tokio::select! {
            result = watch(&mut frames, args.count.map_or(u64::MAX, NonZeroU64::get)) => result,
            error = memory::exhausted() => Err(error),
            () = stop => Ok(()),
        };
        let recorder = frames.recorder.take();
        frames.close().await;
        result?;
        recorder.map_or(Ok(()), Recorder::finish)?;
        Ok(ExitCode::SUCCESS)
    })
}

/// Tells stderr when the set of missing servers changes.
async fn watch(frames: &mut Frames, count: u64) -> anyhow::Result<()> {
    let mut missing = String::new();
    for _ in 0..count {
        let frame = frames.next_frame().await?;
        let now = hostlist::fold(frame.servers_in(State::Missing).map(|server| &server.name));
        if now != missing {
            warn(coverage(&frame));
            missing = now;
        }
    }
    Ok(())
}

fn coverage(frame: &Frame) -> String {
    let missing = frame.servers_in(State::Missing);
    match by_reason(missing.map(|server| {
        (
            &*server.name,
            server.error.as_deref().unwrap_or("no answer"),
        )
    })) {
        reasons if reasons.is_empty() => "no server is missing any more".to_owned(),
        reasons => format!("recording without {}", reasons.join("; ")),
    }
}

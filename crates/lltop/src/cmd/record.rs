//! `lltop record`: record load without a screen.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use lltop_engine::Purpose;
use lltop_engine::load::{self, MissingServers};
use lltop_engine::recorder::OnLoss;
use lltop_engine::run::{self, RunOptions};

use crate::cli::record::RetentionArgs;
use crate::cli::sampling::SamplingArgs;
use crate::cli::servers::ServerArgs;
use crate::failure::usage;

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
    sampling: SamplingArgs,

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
    let mut site = args.servers.options(connection)?;
    site.usage_interval = args.sampling.interval(true);
    let options = RunOptions {
        purpose: Purpose::Batch { shows_jobs: true },
        count: args.count,
        recorder: Some(args.retention.options(directory, OnLoss::Fail)),
    };
    let open = async |purpose| load::open(site, purpose).await;
    run::run(options, open, async |_| {
        anyhow::Ok(MissingServers::default())
    })?;
    Ok(ExitCode::SUCCESS)
}

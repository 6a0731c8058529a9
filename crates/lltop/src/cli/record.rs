//! Flags of every command that can record.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use lltop_lustre::layout::size;
use lltop_model::units::parse_duration;
use lltop_store::{Options, Subject};

use crate::source::recorder::Recorder;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Recording")]
#[command(group(
    clap::ArgGroup::new("retention")
        .args(["rotate", "keep", "max_size"])
        .multiple(true)
        .requires("record")
))]
pub struct RecordArgs {
    /// Also record every frame into this directory, for `lltop replay`
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,

    #[command(flatten)]
    pub retention: RetentionArgs,
}

impl RecordArgs {
    /// Starts the recorder, if one was asked for. A bad directory shows as its trouble.
    pub fn start<F: Subject>(&self) -> anyhow::Result<Option<Recorder<F>>> {
        let directory = self.record.clone();
        directory.map(|path| self.retention.start(path)).transpose()
    }
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Recording")]
pub struct RetentionArgs {
    /// Start a new file this often [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    rotate: Option<Duration>,

    /// Delete recorded files older than this, such as 30d [default: keep all]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    keep: Option<Duration>,

    /// Delete the oldest recorded files to stay within this size, such as 20G [default: no limit]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
}

impl RetentionArgs {
    pub fn start<F: Subject>(&self, directory: PathBuf) -> anyhow::Result<Recorder<F>> {
        let defaults = Options::new(directory);
        let options = Options {
            rotate: self.rotate.unwrap_or(defaults.rotate),
            keep: self.keep,
            max_bytes: self.max_size,
            ..defaults
        };
        Recorder::start(options).context("cannot start the recorder")
    }
}

/// A forgotten unit would delete every recording.
fn parse_size(text: &str) -> Result<u64, String> {
    match size::parse(text)? {
        ..4096 => Err(format!(
            "{text} bytes hold no recording; add a unit, as in 500M or 20G"
        )),
        bytes => Ok(bytes),
    }
}

//! The flag that says how often a long run reads usage by owner.

use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use lltop_model::units::parse_duration;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(900);

/// The flag `--usage-interval`.
#[derive(Debug, Clone, Default, Args)]
pub struct SamplingArgs {
    /// How often to read space and inodes by owner from the servers; 0 never does [default: 15m when recording or exporting, otherwise 0]
    #[arg(long, value_name = "TIME", value_parser = parse_interval, help_heading = "Collection")]
    usage_interval: Option<Duration>,
}

fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = if text == "0" {
        Duration::ZERO
    } else {
        parse_duration(text)?
    };
    ensure!(
        interval.is_zero() || (1..=86_400).contains(&interval.as_secs()),
        "it must be 0, or from 1 s to 1 day"
    );
    Ok(interval)
}

impl SamplingArgs {
    /// The time between samples, if any are taken. `is_kept` says that the run records or exports.
    pub fn interval(&self, is_kept: bool) -> Option<Duration> {
        let interval = self.usage_interval.or(is_kept.then_some(DEFAULT_INTERVAL));
        interval.filter(|it| !it.is_zero())
    }
}

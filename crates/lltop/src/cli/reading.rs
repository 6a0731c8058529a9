//! Flags of every command that reads load: what is read, how often, and how names are resolved.

use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lltop_collect::counters::Selection;
use lltop_collect::lookup::Scheduler;
use lltop_engine::load::NameOptions;
use lltop_engine::past::SavedTextOptions;
use lltop_model::host_role::HostRole;
use lltop_model::jobid::Format;
use lltop_model::target::Kind;
use lltop_model::units::parse_duration;

use super::connection::SiteArgs;
use crate::config::Config;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(10);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(50);

fn role_parser() -> impl TypedValueParser<Value = HostRole> {
    let values = [
        PossibleValue::new(HostRole::Servers.name())
            .help("Servers see the traffic of every client"),
        PossibleValue::new(HostRole::Clients.name()).help(
            "Read only the named clients, or this machine; for sites without access to the servers",
        ),
    ];
    PossibleValuesParser::new(values).try_map(|name| name.parse::<HostRole>())
}

/// The flags under "Collection" in the help.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Collection")]
pub struct ReadingArgs {
    /// Which hosts' counters to read
    #[arg(long, value_name = "HOSTS", default_value = "servers", value_parser = role_parser())]
    pub source: HostRole,

    /// Time between frames, such as 10 (seconds), 0.5 or 2m [default: 10; demo: 2]
    #[arg(short, long, value_name = "TIME", value_parser = parse_interval)]
    pub interval: Option<Duration>,

    /// Show only OSTs (file data)
    #[arg(long)]
    pub ost: bool,

    /// Show only MDTs (metadata)
    #[arg(long)]
    pub mdt: bool,

    /// Do not resolve host, user or job names
    #[arg(long)]
    pub numeric: bool,

    /// Split job ids by this jobid_name pattern, such as %j:%u:%H; can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub jobid_format: Vec<Format>,

    /// Where to get the running jobs: auto (Slurm, if installed), slurm, none, or a command that prints `host job user` lines
    #[arg(long, value_name = "NAME|CMD")]
    pub scheduler: Option<Scheduler>,
}

/// Parses `--interval`, and refuses one that is too short.
pub fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = parse_duration(text)?;
    ensure!(
        interval >= SHORTEST_INTERVAL,
        "the shortest interval is {} s",
        SHORTEST_INTERVAL.as_secs_f64()
    );
    Ok(interval)
}

impl ReadingArgs {
    /// The time between frames.
    pub fn interval(&self) -> Duration {
        self.interval.unwrap_or(DEFAULT_INTERVAL)
    }

    /// The only kind of target to show, or `None` for both.
    pub fn kind(&self) -> Option<Kind> {
        match (self.ost, self.mdt) {
            (true, false) => Some(Kind::Ost),
            (false, true) => Some(Kind::Mdt),
            _ => None,
        }
    }

    /// The targets to read.
    pub fn selection(&self) -> Selection {
        Selection {
            fs: None,
            kind: self.kind(),
        }
    }

    /// For the demo and for recordings, to which the configuration does not apply.
    pub fn names_from_flags(&self) -> NameOptions {
        NameOptions {
            jobid_formats: self.jobid_format.clone(),
            scheduler: self.scheduler.clone().unwrap_or_default(),
            is_numeric: self.numeric,
        }
    }

    /// How names are resolved. The flags override the configuration.
    pub fn names(&self, config: &Config) -> anyhow::Result<NameOptions> {
        Ok(NameOptions {
            jobid_formats: self.jobid_formats(config)?,
            scheduler: self.scheduler(config)?,
            is_numeric: self.numeric,
        })
    }

    /// The options for reading saved text. It loads the configuration.
    pub fn saved_text(&self, site: &SiteArgs) -> anyhow::Result<SavedTextOptions> {
        let (config, nid_map) = site.load()?;
        Ok(SavedTextOptions {
            role: self.source,
            selection: self.selection(),
            nid_map,
            names: self.names(&config)?,
            findings: config.findings.unwrap_or_default(),
        })
    }

    fn jobid_formats(&self, config: &Config) -> anyhow::Result<Vec<Format>> {
        if !self.jobid_format.is_empty() {
            return Ok(self.jobid_format.clone());
        }
        let parsed = config
            .jobid_formats
            .iter()
            .flatten()
            .map(|pattern| pattern.parse());
        parsed
            .collect::<Result<_, _>>()
            .map_err(|error| config.invalid_value("jobid_formats", error))
    }

    fn scheduler(&self, config: &Config) -> anyhow::Result<Scheduler> {
        match (&self.scheduler, &config.scheduler) {
            (Some(scheduler), _) => Ok(scheduler.clone()),
            (None, Some(text)) => text
                .parse()
                .map_err(|error| config.invalid_value("scheduler", error)),
            (None, None) => Ok(Scheduler::Auto),
        }
    }
}

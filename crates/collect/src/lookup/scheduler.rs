//! Which jobs run where, from Slurm or from a site's own command.

use std::str::FromStr;

use super::listing::{CommandError, Listing, parse_lines, run};
use super::slurm;

/// Where the list of running jobs comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Scheduler {
    /// Slurm, where `squeue` is installed.
    #[default]
    Auto,
    /// Slurm. It is an error if `squeue` is missing.
    Slurm,
    /// Jobs are not looked up.
    None,
    /// A command that prints `host job user` lines.
    Command(Vec<String>),
}

/// A value of `--scheduler` that is empty or badly quoted.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a scheduler; give auto, slurm, none, or a command that prints `host job user` lines"
)]
pub struct InvalidScheduler(String);

#[derive(Debug, thiserror::Error)]
#[error("{program}: {cause}")]
pub(super) struct SchedulerError {
    program: String,
    cause: CommandError,
}

impl FromStr for Scheduler {
    type Err = InvalidScheduler;

    fn from_str(text: &str) -> Result<Self, InvalidScheduler> {
        Ok(match text.trim() {
            "auto" => Self::Auto,
            "slurm" => Self::Slurm,
            "none" => Self::None,
            command => {
                let words = shlex::split(command).filter(|words| !words.is_empty());
                Self::Command(words.ok_or_else(|| InvalidScheduler(command.to_owned()))?)
            }
        })
    }
}

impl Scheduler {
    /// `Ok(None)` where there is no scheduler.
    pub(super) async fn list_jobs(&self) -> Result<Option<Listing>, SchedulerError> {
        let (program, result) = match self {
            Self::None => return Ok(None),
            Self::Auto | Self::Slurm => ("squeue", slurm::list_jobs().await),
            Self::Command(words) => {
                let Some((program, args)) = words.split_first() else {
                    return Ok(None);
                };
                let listing = run(program, args).await.map(|text| Listing {
                    jobs: parse_lines(&text),
                    hides_jobs: false,
                });
                (program.as_str(), listing)
            }
        };
        match result {
            Ok(listing) => Ok(Some(listing)),
            Err(CommandError::NotInstalled) if *self == Self::Auto => Ok(None),
            Err(cause) => Err(SchedulerError {
                program: program.to_owned(),
                cause,
            }),
        }
    }
}

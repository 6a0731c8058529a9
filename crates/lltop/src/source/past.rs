//! The paths that `replay` and `report` are given.

use std::path::PathBuf;

use anyhow::bail;

use crate::cli::connection::SiteArgs;
use crate::cli::period::PeriodArgs;
use crate::failure::usage;

pub enum Past {
    Recordings(Vec<PathBuf>),
    Text(Vec<PathBuf>),
}

impl Past {
    /// With no path, the configuration's `recording`.
    pub fn at(paths: Vec<PathBuf>, site: &SiteArgs, period: &PeriodArgs) -> anyhow::Result<Self> {
        if paths.is_empty() {
            let recording = site.load()?.0.recording.ok_or_else(|| {
                usage("name a recording or saved text, or with --fs a file system whose configuration has `recording`")
            })?;
            return Ok(Self::Recordings(vec![recording]));
        }
        if let Some(absent) = paths
            .iter()
            .find(|path| !path.exists() && path.as_os_str() != "-")
        {
            bail!("{}: no such file or directory", absent.display());
        }
        let (recordings, others): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .partition(|path| lltop_store::is_recording(path));
        match (recordings.first(), others.first()) {
            (_, None) => Ok(Self::Recordings(recordings)),
            (Some(recording), Some(other)) => Err(usage(format!(
                "{} is a recording and {} is not; recordings and saved text cannot be mixed",
                recording.display(),
                other.display()
            ))),
            (None, Some(other)) if period.from.is_some() || period.to.is_some() => {
                Err(usage(format!(
                    "--from and --to need a recording, and {} is none; of saved text, name only the readings that you want",
                    other.display()
                )))
            }
            (None, Some(_)) => Ok(Self::Text(others)),
        }
    }
}

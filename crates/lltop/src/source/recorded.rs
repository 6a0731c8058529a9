//! Frames of the past: recordings, and the paths that `replay` and `report` are given.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::frame::Frame;
use lltop_model::jobid::Format;
use lltop_model::timeline::{Mark, Timeline};
use lltop_store::{Reading, Recording, Subject};

use crate::cli::connection::SiteArgs;
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::failure::{usage, warn};

const MAX_WARNINGS: usize = 20;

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
        let (recordings, others): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .partition(|path| lltop_store::is_recording(path));
        match (recordings.first(), others.first()) {
            (_, None) => Ok(Self::Recordings(recordings)),
            (_, Some(absent)) if !absent.exists() => {
                bail!("{}: no such file or directory", absent.display())
            }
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

/// A recording of load, with the flags on names applied.
pub struct Recorded {
    recording: Recording<Frame>,
    numeric: bool,
    jobid_formats: Vec<Format>,
    /// Counts the frames that are loaded. It is hidden unless a command shows it.
    pub progress: ProgressBar,
    /// For a screen, which hides stderr: put in every frame's notes.
    pub note: Option<String>,
}

impl Recorded {
    /// Says on stderr what is missing.
    pub fn open(
        paths: &[PathBuf],
        period: &PeriodArgs,
        follow: bool,
        names: &ReadingArgs,
    ) -> anyhow::Result<Self> {
        let zone = TimeZone::system();
        let reading = Reading {
            period: period.period(Timestamp::now(), &zone)?,
            follow,
            zone,
        };
        let bar = progress_bar(0);
        let recording = Recording::open(paths, reading, |done, files| {
            bar.set_length(files as u64);
            bar.set_position(done as u64);
        })?;
        drop(bar);
        let problems = recording.problems();
        problems.iter().take(MAX_WARNINGS).for_each(warn);
        if problems.len() > MAX_WARNINGS {
            warn(format_args!(
                "and {} more such; --from and --to narrow the list",
                problems.len() - MAX_WARNINGS
            ));
        }
        if recording.positions().is_empty() && !follow {
            let topics = lltop_store::topics(paths);
            match topics.first().filter(|_| !topics.contains(Frame::TOPIC)) {
                Some(topic) => {
                    bail!("this is a recording of {topic}, not of load; see `lltop {topic} --help`")
                }
                None => bail!(recording.why_empty()),
            }
        }
        Ok(Self {
            recording,
            numeric: names.numeric,
            jobid_formats: names.jobid_format.clone(),
            progress: ProgressBar::hidden(),
            note: None,
        })
    }

    pub fn problems(&self) -> Vec<String> {
        self.recording.problems()
    }
}

/// Drawn only where stderr is a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear)
}

impl Timeline<Frame> for Recorded {
    fn refresh(&mut self) -> bool {
        self.recording.refresh()
    }

    fn positions(&self) -> Range<usize> {
        self.recording.positions()
    }

    fn mark(&self, position: usize) -> Option<Mark> {
        self.recording.mark(position)
    }

    fn load(&mut self, position: usize) -> Result<Arc<Frame>, String> {
        self.progress.inc(1);
        let mut loaded = self.recording.load(position)?;
        let frame = Arc::make_mut(&mut loaded);
        frame.notes.extend(self.note.clone());
        let names = Arc::make_mut(&mut frame.names);
        if self.numeric {
            names.hosts.clear();
            names.users.clear();
            names.jobs.clear();
        }
        if !self.jobid_formats.is_empty() {
            names.jobid_formats.clone_from(&self.jobid_formats);
        }
        Ok(loaded)
    }
}

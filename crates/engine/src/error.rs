//! Why a run cannot start or continue.

use std::io;
use std::path::PathBuf;

use lltop_collect::{discover, replay};
use lltop_model::timeline::LoadError;
use lltop_transport::TooManyHosts;
use lltop_transport::memory::Limit;

use crate::job_not_found::JobNotFound;
use crate::no_data::NoData;
use crate::usage::UsageError;

/// Why there are no frames, or no more of them.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The mount point did not name its servers in time.
    #[error(
        "the mount point's servers could not be found within 10 s, so this client may hang; name the servers, as in `lltop why oss[1-4] mds1`"
    )]
    DiscoveryHangs,
    /// No host gave rates before the deadline of `lltop why`.
    #[error(
        "no host gave two readings in time; they are very slow or hung, so try a longer --duration"
    )]
    NoFrameInTime,
    /// No frame has the job that was asked for.
    #[error(transparent)]
    JobNotFound(#[from] Box<JobNotFound>),
    /// `lltop usage` has nothing to show.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// The servers of a mount point could not be found.
    #[error(transparent)]
    Discovery(#[from] discover::Error),
    /// The process may not have enough files or children for the hosts.
    #[error(transparent)]
    TooManyHosts(#[from] TooManyHosts),
    /// `--ost` or `--mdt` excludes every server of the named file system.
    #[error("{0} has no server with the chosen targets; check --ost and --mdt")]
    NoChosenServer(String),
    /// None of several file systems could be started, each for this cause.
    #[error("no file system could be read{}", String::from_iter(.0.iter().map(|(name, why)| format!("\n{name}: {why}"))))]
    NoFileSystem(Vec<(String, String)>),
    /// The first frame was empty.
    #[error(transparent)]
    NoData(#[from] NoData),
    /// The process is about to reach this limit.
    #[error("this file system needs {}", more_memory(.0))]
    MemoryExhausted(Limit),
    /// A frame has more busy jobs than the given number, which is all that fit within the limit.
    #[error("more than {} jobs are busy, which needs {}", .0, more_memory(.1))]
    TooManyJobs(usize, Limit),
    /// The table of some saved text would not fit within the memory limit.
    #[error("cannot make a table of this text")]
    TableTooLarge(#[source] io::Error),
    /// The recorder's thread could not be created.
    #[error("cannot start the recorder")]
    RecorderStart(#[source] io::Error),
    /// Frames are missing from the recording.
    #[error("{0}")]
    FramesLost(lltop_store::FramesLost),
    /// A path to replay does not exist.
    #[error("{}: no such file or directory", .0.display())]
    NoSuchPath(PathBuf),
    /// The first path is a recording, and the second is not.
    #[error("{} is a recording and {} is not; recordings and saved text cannot be mixed", .0.display(), .1.display())]
    MixedPaths(PathBuf, PathBuf),
    /// A period was given for this saved text.
    #[error("--from and --to need a recording, and {} is not one; for saved text, name only the samples that you want", .0.display())]
    PeriodOfText(PathBuf),
    /// Saved text gives no frame.
    #[error(transparent)]
    SavedText(#[from] replay::Error),
    /// The files of a recording cannot be opened.
    #[error(transparent)]
    Recording(#[from] lltop_store::Error),
    /// The recording contains another kind of frame.
    #[error("this is a recording of {found}, not of {wanted}; `lltop replay` shows it")]
    WrongTopic {
        /// What was recorded.
        found: String,
        /// What the command shows.
        wanted: &'static str,
    },
    /// The recording has no frame in the period. The text is the store's explanation.
    #[error("{0}")]
    EmptyRecording(String),
    /// Every frame is damaged. It holds the cause for the first one, unless it was reported.
    #[error("no frame of the recording could be read{}", .0.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default())]
    UnreadableFrames(Option<LoadError>),
    /// A signal arrived before a command that prints one document had its data.
    #[error("interrupted before all hosts had responded")]
    Interrupted,
    /// Output could not be written, or the system refused a thread or a signal handler.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Whether the user asked for something impossible, as opposed to a failure at run time.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::MixedPaths(..)
            | Self::PeriodOfText(_)
            | Self::Usage(UsageError::PoolOfRecording) => true,
            Self::SavedText(error) => error.is_usage(),
            _ => false,
        }
    }
}

fn more_memory(limit: &Limit) -> String {
    format!(
        "more memory than the limit of {} MiB; raise {}, or read less with --ost, --mdt or fewer servers",
        limit.bytes >> 20,
        limit.name()
    )
}

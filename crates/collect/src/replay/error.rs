//! Why saved text gives no frame.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use lltop_model::target::Target;
use lltop_transport::MAX_RESPONSE_BYTES;

use super::limits::{MAX_ENTRIES, MAX_HOSTS, MAX_NOISE_BYTES};
use crate::counters::Unusable;

const HOW_TO_SAVE: &str = "save the output of `lctl get_param '*.*.exports.*.stats' '*.*.exports.*.ldlm_stats' 'mdt.*.md_stats' 'obdfilter.*.stats' '*.*.job_stats'` as root on each server";

/// Why a reading was rejected. Each variant holds the path that it is about.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or directory could not be read.
    #[error("{}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// Its counters are garbled or over a limit.
    #[error("{}: {}", .0.display(), .1)]
    Unusable(PathBuf, Unusable),
    /// It has no Lustre parameter.
    #[error("{}: it is empty or holds no Lustre parameters; {HOW_TO_SAVE}", .0.display())]
    NoLustreData(PathBuf),
    /// One file names too many hosts.
    #[error("{}: over the limit of {MAX_HOSTS} hosts in one file; give each host a file in a directory", .0.display())]
    TooManyHosts(PathBuf),
    /// A directory has too many entries.
    #[error("{}: over the limit of {MAX_ENTRIES} entries in a directory", .0.display())]
    TooManyEntries(PathBuf),
    /// A file is too large.
    #[error("{}: over the limit of {} GiB of text for each host", .0.display(), MAX_RESPONSE_BYTES >> 30)]
    TooLong(PathBuf),
    /// A file has too much text without a parameter.
    #[error("{}: over the limit of {} MiB of text with no Lustre parameter in it", .0.display(), MAX_NOISE_BYTES >> 20)]
    Noise(PathBuf),
    /// It has parameters, but no counters of the selected targets.
    #[error("{}: no export or job counters of the chosen targets; {HOW_TO_SAVE}, or give --source clients for text from clients", .0.display())]
    NoCounters(PathBuf),
    /// None of its counter lines can be parsed.
    #[error("{}: no counter line in it can be read; if each line has a prefix, such as `> ` or a time, remove it", .0.display())]
    Illegible(PathBuf),
    /// It has no counters of a client, for the given reason.
    #[error("{}: {}; save the output of `lctl get_param 'llite.*.stats' 'osc.*.stats' 'mdc.*.stats' 'mdc.*.md_stats'` as root on each client", .0.display(), .1)]
    NoClientCounters(PathBuf, String),
    /// A directory of readings was given as one reading.
    #[error("{}: its entries are themselves readings; give them one by one, as {}", .0.display(), .0.join("*").display())]
    Nested(PathBuf),
    /// Two entries have the counters of one target.
    #[error("{}: {first} and {second} both hold counters of {target}; if they are readings at different times, give them one by one, as {}", .path.display(), .path.join("*").display())]
    Twice {
        /// The reading.
        path: PathBuf,
        /// The target.
        target: Target,
        /// One entry that has it.
        first: Arc<str>,
        /// The other entry.
        second: Arc<str>,
    },
    /// One file has two readings of this target.
    #[error("{}: one file has two different readings of {}; save each reading by itself, and give them from the oldest to the newest", .0.display(), .1)]
    Joined(PathBuf, Target),
    /// The first and the last reading have no target in common.
    #[error("{} and {} have no target in common; if they are the servers of one reading, give their directory in place of its entries", .0.display(), .1.display())]
    Unrelated(PathBuf, PathBuf),
    /// The readings are not in the order of time.
    #[error("{} was read before {}; give readings from the oldest to the newest", .later.display(), .earlier.display())]
    OutOfOrder {
        /// The reading that was named first.
        earlier: PathBuf,
        /// The next one, whose clocks are older.
        later: PathBuf,
    },
}

impl Error {
    /// Whether the files are valid, and only the command line is wrong.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Nested(_)
                | Self::Twice { .. }
                | Self::Joined(..)
                | Self::Unrelated(..)
                | Self::OutOfOrder { .. }
        )
    }
}

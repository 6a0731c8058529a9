//! Why saved text gives no frame.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use lltop_model::target::Target;
use lltop_transport::MAX_ANSWER_BYTES;

use super::file::{MAX_HOSTS, MAX_NOISE_BYTES};
use super::layout::MAX_ENTRIES;
use crate::counters::Unusable;

const HOW_TO_SAVE: &str = "save the output of `lctl get_param '*.*.exports.*.stats' '*.*.exports.*.ldlm_stats' 'mdt.*.md_stats' 'obdfilter.*.stats' '*.*.job_stats'` as root on each server";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Unusable(PathBuf, Unusable),
    #[error("{}: it is empty or holds no Lustre parameters; {HOW_TO_SAVE}", .0.display())]
    NoLustreData(PathBuf),
    #[error("{}: over the limit of {MAX_HOSTS} hosts in one file; give each host a file in a directory", .0.display())]
    TooManyHosts(PathBuf),
    #[error("{}: over the limit of {MAX_ENTRIES} entries in a directory", .0.display())]
    TooManyEntries(PathBuf),
    #[error("{}: over the limit of {} GiB of text for each host", .0.display(), MAX_ANSWER_BYTES >> 30)]
    TooLong(PathBuf),
    #[error("{}: over the limit of {} MiB of text with no Lustre parameter in it", .0.display(), MAX_NOISE_BYTES >> 20)]
    Noise(PathBuf),
    #[error("{}: no export or job counters of the chosen targets; {HOW_TO_SAVE}, or give --source clients for text from clients", .0.display())]
    NoCounters(PathBuf),
    #[error("{}: no counter line in it can be read; if something stands before each line, such as `> ` or a time, take that off", .0.display())]
    Illegible(PathBuf),
    #[error("{}: {}; save the output of `lctl get_param 'llite.*.stats' 'osc.*.stats' 'mdc.*.stats' 'mdc.*.md_stats'` as root on each client", .0.display(), .1)]
    NoClientCounters(PathBuf, String),
    #[error("{}: its entries are themselves readings; give them one by one, as {}", .0.display(), .0.join("*").display())]
    Nested(PathBuf),
    #[error("{}: {first} and {second} both hold counters of {target}; if they are readings at different times, give them one by one, as {}", .path.display(), .path.join("*").display())]
    Twice {
        path: PathBuf,
        target: Target,
        first: Arc<str>,
        second: Arc<str>,
    },
    #[error("{} was read before {}; give readings from the oldest to the newest", .later.display(), .earlier.display())]
    OutOfOrder { earlier: PathBuf, later: PathBuf },
}

impl Error {
    /// The readings are sound, and were named wrongly.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Nested(_) | Self::Twice { .. } | Self::OutOfOrder { .. }
        )
    }
}

//! The flags of the diagnostic log, which every command takes.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Args};
use tracing::Level;

/// The flags `--verbose` and `--log-file`.
#[derive(Debug, Args)]
pub struct DiagnosticArgs {
    /// Log what lltop does; repeat it for more detail
    ///
    /// The log goes to standard error. While the interactive screen is open, it goes to ~/.local/state/lltop/lltop.log.
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Diagnostics")]
    verbose: u8,

    /// Append the log to this file; implies --verbose
    #[arg(long, global = true, value_name = "PATH", help_heading = "Diagnostics")]
    pub log_file: Option<PathBuf>,
}

impl DiagnosticArgs {
    /// The most detailed level that is logged, or `None` if there is no log.
    pub fn level(&self) -> Option<Level> {
        match self.verbose {
            0 if self.log_file.is_none() => None,
            0 | 1 => Some(Level::INFO),
            2 => Some(Level::DEBUG),
            _ => Some(Level::TRACE),
        }
    }
}

/// How many of the first `words` are these flags and their values.
pub fn leading_words(words: &[OsString]) -> usize {
    let is_short =
        |word: &[u8]| matches!(word, [b'-', b'v', more @ ..] if more.iter().all(|&it| it == b'v'));
    let mut count = 0;
    while let Some(word) = words.get(count) {
        count += match word.as_encoded_bytes() {
            b"--log-file" => 2,
            b"--verbose" => 1,
            word if is_short(word) || word.starts_with(b"--log-file=") => 1,
            _ => break,
        };
    }
    count.min(words.len())
}

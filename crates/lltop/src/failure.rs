//! How a run ends badly: one message on stderr, and the exit status for its kind.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use lltop_model::text::printable;

/// A wrong command line or configuration, which exits with 2. Any other error exits with 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

pub fn usage(message: impl Display) -> anyhow::Error {
    Usage(format!("{message:#}")).into()
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    let reader_left = error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    if reader_left {
        return ExitCode::SUCCESS;
    }
    warn(format_args!("{error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

/// A diagnostic on stderr. It may quote other people's text, and stderr may be closed.
pub fn warn(message: impl Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "lltop: {}", lines.join("\n"));
}

/// As [`warn`], but silent while the message stays the same.
pub fn warn_of_changes() -> impl FnMut(String) {
    let mut last = String::new();
    move |message| {
        if message != last {
            warn(&message);
            last = message;
        }
    }
}

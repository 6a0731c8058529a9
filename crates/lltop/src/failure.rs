//! Turns an error into one message on standard error and an exit status.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use lltop_engine::logs::LogsError;
use lltop_engine::stripe::StripeError;
use lltop_engine::warning::warn;
use lltop_serve::ExportError;

/// An invalid command line or configuration, which exits with 2. Any other error exits with 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

/// An error that exits with status 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    Usage(format!("{message:#}")).into()
}

/// Prints the error. A closed standard output, as with `| head`, is a success without a message.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if io_error(error).is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    warn(format_args!("{error:#}"));
    ExitCode::from(if is_usage(error) { 2 } else { 1 })
}

fn io_error(error: &anyhow::Error) -> Option<&io::Error> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(lltop_engine::Error::Io(error)), _) | (_, Some(LogsError::Io(error))) => Some(error),
        _ => error.downcast_ref(),
    }
}

fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<Usage>()
        || error
            .downcast_ref()
            .is_some_and(lltop_engine::Error::is_usage)
        || error.downcast_ref().is_some_and(LogsError::is_usage)
        || error.downcast_ref().is_some_and(StripeError::is_usage)
        || error.downcast_ref().is_some_and(ExportError::is_usage)
}

//! Decides where `tracing` events go: warnings to the user, and the rest to the log, if any.
//!
//! While a screen is open, nothing is written to standard error.

mod log_file;
mod messages;

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Context;
use lltop_engine::warning;
use lltop_model::text::printable;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::log_file::LogFile;
use self::messages::{Messages, print};
use crate::cli::diagnostics::DiagnosticArgs;

/// What must be written out before the process ends.
pub struct Diagnostics {
    messages: Messages,
    log: Arc<LogWriter>,
}

/// Installs the subscriber of this process.
pub fn start(args: &DiagnosticArgs, has_screen: bool) -> anyhow::Result<Diagnostics> {
    let log = Arc::new(match &args.log_file {
        Some(path) => LogWriter::File(LogFile::open(path.clone(), has_screen)?),
        None if has_screen && args.level().is_some() => {
            let directory = lltop_transport::state::directory().context(
                "cannot create a private directory for the log in ~/.local/state; name a file with --log-file",
            )?;
            LogWriter::File(LogFile::open(directory.join("lltop.log"), has_screen)?)
        }
        None => LogWriter::Stderr,
    });
    let messages = Messages::new(has_screen);
    let warnings = Targets::new().with_target(warning::TARGET, Level::WARN);
    let events = args.level().map(|level| {
        // On standard error, the warnings are there already.
        let targets = match *log {
            LogWriter::File(_) => warnings.clone(),
            LogWriter::Stderr => Targets::new(),
        };
        let lines = tracing_subscriber::fmt::layer().with_writer(log.clone());
        lines
            .log_internal_errors(false)
            .with_filter(targets.with_target("lltop", level))
    });
    let subscriber = tracing_subscriber::registry()
        .with(messages.clone().with_filter(warnings))
        .with(events);
    tracing::subscriber::set_global_default(subscriber)?;
    Ok(Diagnostics { messages, log })
}

impl Diagnostics {
    /// Call it after the screen has closed.
    pub fn finish(self) {
        let had_screen = self.messages.release();
        if let LogWriter::File(file) = &*self.log {
            let path = file.path().display();
            match file.flush() {
                Err(error) => print(&format!("the log in {path} is incomplete: {error}")),
                Ok(()) if had_screen => print(&format!("the log is in {path}")),
                Ok(()) => {}
            }
        }
    }
}

enum LogWriter {
    Stderr,
    File(LogFile),
}

impl Write for &LogWriter {
    /// The formatter writes each event in one call. It becomes one line without control
    /// characters, whatever a server or a user put into its fields.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = format!("{}\n", printable(text.trim_end_matches('\n')));
        match self {
            LogWriter::Stderr => io::stderr().write_all(line.as_bytes())?,
            LogWriter::File(file) => file.append(line),
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_one_line_without_control_characters() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("log");
        let writer = LogWriter::File(LogFile::open(path.clone(), false).unwrap());
        (&writer)
            .write_all("job=a\nb\x1b[2J\u{9b}\n".as_bytes())
            .unwrap();
        let LogWriter::File(file) = writer else {
            unreachable!()
        };
        file.flush().unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        assert_eq!(text, "job=a\\x0Ab\\x1B[2J\\xC2\\x9B\n");
    }
}

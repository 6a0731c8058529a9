//! The `lltop` command: flags, configuration and wiring. The work is done in the other crates.
//!
//! It is a library below its `main` so that `fuzz/` can reach the command line and the configuration.

mod cli;
mod cmd;
mod command_line;
mod config;
mod defaults;
mod diagnostics;
mod failure;
mod help;
mod host_key_notice;
mod parse;
mod present;

use std::process::ExitCode;

pub use command_line::Cli;
pub use config::Config;

/// Runs the command line of this process, and gives its exit status.
pub fn run() -> ExitCode {
    lltop_engine::memory::restart_with_fewer_heaps();
    let words = Vec::from_iter(std::env::args_os());
    let cli = match parse::parse_with_defaults(&words) {
        Ok(cli) => cli,
        Err(error) => return parse::report(&error, &words),
    };
    let diagnostics = match diagnostics::start(&cli.diagnostics, cli.uses_screen()) {
        Ok(diagnostics) => diagnostics,
        Err(error) => {
            let message = format!("{error:#}\n");
            return parse::report(
                &clap::Error::raw(clap::error::ErrorKind::Io, message),
                &words,
            );
        }
    };
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        pid = std::process::id(),
        "lltop started"
    );
    let status =
        host_key_notice::during(|| cli.run()).unwrap_or_else(|error| failure::report(&error));
    diagnostics.finish();
    status
}

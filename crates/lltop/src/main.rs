//! The `lltop` command: flags, configuration and wiring. The work is done in the other crates.

mod cli;
mod cmd;
mod config;
mod failure;
mod present;
mod runtime;
mod source;

use std::process::ExitCode;

fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os());
    match cli::parse(&words) {
        Ok(invocation) => cmd::run(invocation).unwrap_or_else(|error| failure::report(&error)),
        Err(error) => cli::refuse(&error, &words),
    }
}

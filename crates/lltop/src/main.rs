//! The `lltop` command: flags, configuration and wiring. The work is done in the other crates.

mod cli;
mod cmd;
#[allow(dead_code)]
mod config;
mod failure;
#[allow(dead_code)]
mod runtime;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cmd::run(cli::Cli::parse()).unwrap_or_else(|error| failure::report(&error))
}

//! One module a command: its flags and its wiring.

use std::process::ExitCode;

use crate::cli::Cli;
use crate::failure::usage;

pub fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        Some(command) => match command {},
        None => Err(usage("name a command; see `lltop --help`")),
    }
}

//! The `lltop` command: flags, configuration and wiring. The work is done in the other crates.

mod cli;
mod cmd;
mod config;
mod failure;
mod present;
mod runtime;
mod source;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os());
    if let Some(args) = cmd::nodes::replay::ReplayArgs::of_command_line(&words) {
        return cmd::nodes::replay::run(&args).unwrap_or_else(|error| failure::report(&error));
    }
    match cli::Cli::try_parse() {
        Ok(cli) => cmd::run(cli).unwrap_or_else(|error| failure::report(&error)),
        Err(error) => cmd::doctor::refuse_command_line(&error).unwrap_or_else(|| error.exit()),
    }
}

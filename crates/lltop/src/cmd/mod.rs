//! One module a command: its flags and its wiring.

pub mod doctor;
pub mod logs;
pub mod map;
pub mod stand_in;
pub mod stripe;

use std::process::ExitCode;

use crate::cli::{Cli, Command};
use crate::failure::usage;

pub fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        Some(command) => match command {
            Command::Map(args) => map::run(&args),
            Command::Logs(args) => logs::run(*args),
            Command::Doctor(args) => Ok(doctor::run(&args)),
            Command::StandIn(args) => stand_in::run(args),
            Command::Stripe(args) => stripe::run(&args),
        },
        None => Err(usage("name a command; see `lltop --help`")),
    }
}

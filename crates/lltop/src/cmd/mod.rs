//! One module a command: its flags and its wiring.

pub mod completions;
pub mod demo;
pub mod doctor;
pub mod export;
pub mod live;
pub mod logs;
pub mod manual;
pub mod map;
pub mod nodes;
pub mod record;
pub mod replay;
pub mod report;
pub mod stand_in;
pub mod stripe;

use std::process::ExitCode;

use crate::cli::{Command, Invocation};

pub fn run(invocation: Invocation) -> anyhow::Result<ExitCode> {
    match invocation {
        Invocation::Live(args) => live::run(&args),
        Invocation::NodeReplay(args) => nodes::replay::run(&args),
        Invocation::Command(command) => match *command {
            Command::Demo(args) => demo::run(*args),
            Command::Record(args) => record::run(*args),
            Command::Report(args) => report::run(&args),
            Command::Replay(args) => replay::run(*args),
            Command::Export(args) => export::run(&args),
            Command::Map(args) => map::run(&args),
            Command::Logs(args) => logs::run(*args),
            Command::Doctor(args) => Ok(doctor::run(&args)),
            Command::Nodes(args) => nodes::run(&args),
            Command::StandIn(args) => stand_in::run(args),
            Command::Stripe(args) => stripe::run(&args),
            Command::Completions(args) => completions::run(&args),
            Command::Manual(document) => manual::run(&document),
        },
    }
}

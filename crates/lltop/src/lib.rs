//! The `lltop` command: flags, configuration and wiring. The work is done in the other crates.

mod cli;
mod cmd;
mod config;
mod failure;
mod host_key_notice;
mod memory;
mod present;
mod runtime;
mod source;

use std::process::ExitCode;

/// What reads other people's text here. The crate is a library so that `fuzz/` can reach these.
pub mod parsers {
    pub use crate::cli::Cli;
    pub use crate::cmd::export::http::negotiate;
    pub use crate::cmd::logs::{files, hosts::Ring, intake};
    pub use crate::cmd::stripe::saved::without_host_prefixes;
    pub use crate::config::Config;
}

pub fn run() -> ExitCode {
    memory::restart_with_fewer_heaps();
    let words = Vec::from_iter(std::env::args_os());
    match cli::parse(&words) {
        Ok(invocation) => host_key_notice::during(|| cmd::run(invocation))
            .unwrap_or_else(|error| failure::report(&error)),
        Err(error) => cli::refuse(&error, &words),
    }
}

//! `lltop manual`: the definition of the command line as documents, for packaging and tests.

mod man;
mod reference;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory, Subcommand};

use super::nodes;
use crate::cli::Cli;

const EXIT_STATUS: &str = "0 on success, also with partial data; 1 for a failure at run time; \
    2 for a wrong command line or configuration. lltop doctor follows Nagios instead: 0 ok, \
    1 warning, 2 critical, 3 unknown or a wrong command line.";

#[derive(Debug, Subcommand)]
pub enum Document {
    /// Write a man page for each command into this directory
    Man { directory: PathBuf },
    /// Print docs/reference.md
    Reference,
    /// Print every command, flag and fixed value that a script may use, one a line
    Words,
}

pub fn run(document: &Document) -> anyhow::Result<ExitCode> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let commands = with_descendants(&root);
    let mut out = io::stdout().lock();
    match document {
        Document::Man { directory } => man::write_all(directory, &commands)?,
        Document::Reference => reference::write(&mut out, &commands)?,
        Document::Words => {
            for command in commands {
                let name = full_name(command);
                writeln!(out, "{name}")?;
                for word in command.get_arguments().flat_map(words) {
                    writeln!(out, "{name} {word}")?;
                }
            }
            let of_nodes = nodes::replay::ReplayArgs::command();
            for word in of_nodes.get_arguments().flat_map(words) {
                writeln!(out, "lltop replay OF-NODES {word}")?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Hidden commands are left out: they may change.
fn with_descendants(command: &Command) -> Vec<&Command> {
    let shown = command.get_subcommands().filter(|sub| !sub.is_hide_set());
    std::iter::once(command)
        .chain(shown.flat_map(with_descendants))
        .collect()
}

/// `lltop demo doctor`.
fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

/// Every spelling of a flag, hidden aliases too.
fn spellings(arg: &Arg) -> Vec<String> {
    let shorts = arg.get_short().into_iter();
    let shorts = shorts.chain(arg.get_all_short_aliases().unwrap_or_default());
    let longs = arg.get_long().into_iter();
    let longs = longs.chain(arg.get_all_aliases().unwrap_or_default());
    shorts
        .map(|short| format!("-{short}"))
        .chain(longs.map(|long| format!("--{long}")))
        .collect()
}

fn takes_value(arg: &Arg) -> bool {
    arg.get_action().takes_values()
}

fn words(arg: &Arg) -> Vec<String> {
    let mut words = spellings(arg);
    words.extend(arg.get_index().map(|index| format!("OPERAND{index}")));
    let name = arg
        .get_long()
        .map(|long| format!("--{long}"))
        .or_else(|| words.first().cloned())
        .unwrap_or_default();
    for value in arg.get_possible_values() {
        let spellings = value.get_name_and_aliases();
        words.extend(spellings.map(|value| format!("{name}={value}")));
    }
    words.extend(arg.get_env().map(|name| format!("${}", name.display())));
    words
}

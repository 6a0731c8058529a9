//! `lltop manual`: the definition of the command line as documents, for packaging and tests.

mod man;
mod reference;
mod words;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Command, Subcommand};

use self::words::{full_name, words};

#[derive(Debug, Subcommand)]
pub enum ManualCommand {
    /// Write a man page for each command into this directory
    Man { directory: PathBuf },
    /// Print docs/reference/commands.md
    Reference,
    /// Print every command, flag and fixed value that a script may use, one per line
    Words,
}

pub fn run(document: &ManualCommand, root: Command) -> anyhow::Result<ExitCode> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let commands = with_descendants(&root);
    let mut out = io::stdout().lock();
    match document {
        ManualCommand::Man { directory } => man::write_all(directory, &commands)?,
        ManualCommand::Reference => reference::write(&mut out, &commands)?,
        ManualCommand::Words => {
            for command in commands {
                let name = full_name(command);
                writeln!(out, "{name}")?;
                for word in command.get_arguments().flat_map(words) {
                    writeln!(out, "{name} {word}")?;
                }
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

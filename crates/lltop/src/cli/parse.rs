//! From the words of a command line to what is to run, or to an exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use lltop_model::check::Status;

use super::{Cli, Command};
use crate::cmd::live::LiveArgs;
use crate::cmd::nodes;

pub enum Invocation {
    Live(Box<LiveArgs>),
    Command(Box<Command>),
    /// `lltop replay` on a recording of nodes, which has flags of its own.
    NodeReplay(Box<nodes::replay::ReplayArgs>),
}

pub fn parse(words: &[OsString]) -> Result<Invocation, clap::Error> {
    let parsed = Cli::try_parse_from(words);
    let has_foreign_flag =
        matches!(&parsed, Err(error) if error.kind() == ErrorKind::UnknownArgument);
    if let [_, command, rest @ ..] = words
        && command == "replay"
        && nodes::replay::ReplayArgs::are_wanted_by(rest, has_foreign_flag)
    {
        return Parser::try_parse_from(&words[1..]).map(Invocation::NodeReplay);
    }
    let Cli { command, live } = parsed?;
    if let Some(command) = command {
        return Ok(Invocation::Command(Box::new(command)));
    }
    // `lltop -i 1 demo` would otherwise log in to a host called `demo`.
    let is_marked_as_host = words.iter().any(|word| word == "--");
    match live.servers.targets.first() {
        Some(name) if !is_marked_as_host && Cli::command().find_subcommand(name).is_some() => {
            let advice = format!(
                "put the command first, as in `lltop {name} ...`; for a host of that name, write `-- {name}`\n"
            );
            Err(clap::Error::raw(ErrorKind::InvalidSubcommand, advice))
        }
        _ => Ok(Invocation::Live(Box::new(live))),
    }
}

/// Prints help, the version or what is wrong. To Nagios, the usual 2 would mean critical.
pub fn refuse(error: &clap::Error, words: &[OsString]) -> ExitCode {
    let _ = error.print();
    let root = Cli::command();
    let command = words
        .iter()
        .skip(1)
        .take_while(|word| *word != "--")
        .find(|word| *word != "demo" && root.find_subcommand(word).is_some());
    match command {
        _ if !error.use_stderr() => ExitCode::SUCCESS,
        Some(command) if command == "doctor" => Status::Unknown.code().into(),
        _ => ExitCode::from(2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of each `lltop` command in a page's code blocks, up to a pipe or a comment.
    fn commands(page: &str) -> Vec<Vec<String>> {
        let blocks = page.split("```").skip(1).step_by(2);
        let shell = blocks.filter(|block| block.starts_with("sh") || block.starts_with("console"));
        let shell = String::from_iter(shell).replace("\\\n", " ");
        let command = |line: &str| {
            let line = line.trim_start_matches(['$', ' ']);
            let line = line.strip_prefix("sudo ").unwrap_or(line);
            let words = shlex::split(line).filter(|_| line.starts_with("lltop "))?;
            let ends = |word: &String| word.starts_with(['|', '>', '<', '&']);
            Some(words.into_iter().take_while(|word| !ends(word)).collect())
        };
        shell.lines().filter_map(command).collect()
    }

    #[test]
    fn every_command_in_the_docs_is_understood() {
        let root = lltop_testkit::project_root();
        let pages = root
            .join("docs")
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path());
        let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        let mut count = 0;
        for page in pages.chain([root.join("README.md")]) {
            for words in commands(&std::fs::read_to_string(&page).unwrap()) {
                count += 1;
                let is_of_nodes = words.get(1).is_some_and(|word| word == "replay")
                    && nodes::replay::ReplayArgs::try_parse_from(&words[1..]).is_ok();
                if let Err(error) = parse(&Vec::from_iter(words.iter().map(OsString::from))) {
                    assert!(
                        is_of_nodes || !error.use_stderr(),
                        "{page:?}: {words:?}: {error}"
                    );
                }
            }
        }
        assert!(count > 50, "{count}");
    }
}

//! Parses the command line, and reports errors in it.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command, CommandFactory, FromArgMatches};
use lltop_model::observation::Severity;
use lltop_model::text::printable;

use crate::cli::diagnostics;
use crate::command_line::Cli;
use crate::defaults;

/// Parses the command line together with the flags that the configuration adds to it.
pub fn parse_with_defaults(words: &[OsString]) -> Result<Cli, clap::Error> {
    let (cli, matches) = parse(words)?;
    let (name, own) = matches.subcommand().unwrap_or(("lltop", &matches));
    let flags = defaults::flags(&Cli::command(), name, own).map_err(|why| {
        clap::Error::raw(
            ErrorKind::InvalidValue,
            format!("{}\n", printable(&why.to_string())),
        )
    })?;
    if flags.is_empty() {
        return Ok(cli);
    }
    let mut words = Vec::from_iter(commands_first(words).into_iter().cloned());
    let at = 1 + usize::from(cli.command.is_some());
    words.splice(at..at, flags.into_iter().map(OsString::from));
    Ok(parse(&words)?.0)
}

/// Opens no file, so the flags of a command never depend on its data.
fn parse(words: &[OsString]) -> Result<(Cli, ArgMatches), clap::Error> {
    let (root, ordered) = (Cli::definition(), commands_first(words));
    // This comes first, since the command's own flags would be reported as unknown.
    if let Some(word) = ordered.get(1).and_then(|word| word.to_str())
        && let Some(name) = mistyped_command(&root, word)
    {
        let advice = format!(
            "unknown command '{word}'; did you mean '{name}'? For a host of that name, write `-- {word}`\n"
        );
        return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, advice));
    }
    let matches = root.try_get_matches_from(ordered)?;
    let cli = Cli::from_arg_matches(&matches)?;
    // `lltop -i 1 demo` would otherwise log in to a host called `demo`.
    let is_marked_as_host = words.iter().any(|word| word == "--");
    match cli.live.servers.targets.first() {
        Some(name) if !is_marked_as_host && Cli::command().find_subcommand(name).is_some() => {
            let advice = format!(
                "put the command first, as in `lltop {name} ...`; for a host of that name, write `-- {name}`\n"
            );
            Err(clap::Error::raw(ErrorKind::InvalidSubcommand, advice))
        }
        _ => Ok((cli, matches)),
    }
}

/// The command that `word` is a typing error of. A word with a digit or a dot, such as `node1`, is
/// always a host.
fn mistyped_command<'a>(root: &'a Command, word: &str) -> Option<&'a str> {
    let is_word = (3..20).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_alphabetic());
    if !is_word || word == "help" || root.find_subcommand(word).is_some() {
        return None;
    }
    let shown = root.get_subcommands().filter(|it| !it.is_hide_set());
    let distance = |name| strsim::damerau_levenshtein(&word.to_lowercase(), name);
    let names = shown.map(Command::get_name).chain(["help"]);
    let closest = names.min_by_key(|name| distance(name))?;
    (distance(closest) <= 1 + closest.len() / 8).then_some(closest)
}

/// Turns `lltop -v demo` into `lltop demo -v`. After any flag, clap would take `demo` for a host.
fn commands_first(words: &[OsString]) -> Vec<&OsString> {
    let mut rest = words;
    let (mut ordered, mut flags) = (Vec::from_iter(rest.split_off_first()), Vec::new());
    let root = Cli::command();
    let mut command = &root;
    loop {
        let (leading, after) = rest.split_at(diagnostics::leading_words(rest));
        flags.extend(leading);
        rest = after;
        let Some(next) = rest.first().and_then(|word| command.find_subcommand(word)) else {
            return ordered.into_iter().chain(flags).chain(rest).collect();
        };
        ordered.extend(rest.split_off_first());
        command = next;
    }
}

/// Prints the help, the version or the error. `doctor` exits with 3, because 2 means critical to Nagios.
pub fn report(error: &clap::Error, words: &[OsString]) -> ExitCode {
    let _ = error.print();
    let root = Cli::command();
    let command = words
        .iter()
        .skip(1)
        .take_while(|word| *word != "--")
        .find(|word| *word != "demo" && root.find_subcommand(word).is_some());
    match command {
        _ if !error.use_stderr() => ExitCode::SUCCESS,
        Some(command) if command == "doctor" => Severity::Unknown.nagios_code().into(),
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
    fn diagnostic_flags_may_stand_before_a_command() {
        for (given, ordered) in [
            (
                "lltop -v demo -vv doctor -c 1",
                "lltop demo doctor -v -vv -c 1",
            ),
            (
                "lltop --log-file demo nodes c1",
                "lltop nodes --log-file demo c1",
            ),
            (
                "lltop --verbose --log-file=x map",
                "lltop map --verbose --log-file=x",
            ),
            ("lltop nodes -v demo", "lltop nodes -v demo"),
            ("lltop -v -- demo", "lltop -v -- demo"),
            ("lltop -v -i 1 demo", "lltop -v -i 1 demo"),
            ("lltop --log-file", "lltop --log-file"),
        ] {
            let given = Vec::from_iter(given.split(' ').map(OsString::from));
            assert_eq!(commands_first(&given), Vec::from_iter(ordered.split(' ')));
        }
    }

    #[test]
    fn a_typing_error_is_told_from_a_host() {
        let root = Cli::command();
        for (word, command) in [
            ("doctr", "doctor"),
            ("Why", "why"),
            ("repaly", "replay"),
            ("log", "logs"),
            ("completon", "completions"),
        ] {
            assert_eq!(mistyped_command(&root, word), Some(command));
        }
        for host in [
            "mds",
            "oss",
            "mgs",
            "fs",
            "node1",
            "log1",
            "lustre",
            "localhost",
            "login",
            "store",
            "maps.site",
            "doctor",
        ] {
            assert_eq!(mistyped_command(&root, host), None, "{host}");
        }
    }

    #[test]
    fn every_short_help_fits_and_its_examples_are_understood() {
        let mut root = Cli::definition().term_width(80);
        root.build();
        let shown = root
            .get_subcommands()
            .filter(|it| !it.is_hide_set() && it.get_name() != "help");
        for command in shown.chain([&root]) {
            let help = command.clone().render_help().to_string();
            assert!(help.lines().count() <= 62, "{help}");
            let (_, examples) = help.split_once("Examples:").expect(&help);
            let examples = commands(&format!("```sh{examples}```"));
            assert!(!examples.is_empty(), "{help}");
            for words in examples {
                parse(&Vec::from_iter(words.iter().map(OsString::from))).unwrap();
            }
        }
    }

    #[test]
    fn every_command_in_the_docs_is_understood() {
        let root = lltop_testkit::project_root();
        let folders = ["docs", "docs/reference", "docs/contributing"].map(|it| root.join(it));
        let entries = folders.iter().flat_map(|it| it.read_dir().unwrap());
        let pages = entries.map(|it| it.unwrap().path());
        let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        let mut count = 0;
        for page in pages.chain([root.join("README.md")]) {
            for words in commands(&std::fs::read_to_string(&page).unwrap()) {
                count += 1;
                if let Err(error) = parse(&Vec::from_iter(words.iter().map(OsString::from))) {
                    assert!(!error.use_stderr(), "{page:?}: {words:?}: {error}");
                }
            }
        }
        assert!(count > 50, "{count}");
    }
}

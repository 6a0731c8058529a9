//! Every command and flag as one Markdown page.

use std::collections::HashMap;
use std::io::{self, Write};

use clap::{Arg, Command};

use super::words::{EXIT_STATUS, full_name, spellings, takes_value};

pub fn write(out: &mut impl Write, commands: &[&Command]) -> io::Result<()> {
    writeln!(
        out,
        "# Command reference\n\n\
         Made from the code by `cargo run -p lltop -- manual reference > docs/reference.md`.\n\n\
         | Command | Job |\n|---|---|"
    )?;
    for command in commands {
        let about = command.get_about().unwrap_or_default().to_string();
        writeln!(out, "| {} | {} |", link(command), cell(&about))?;
    }
    writeln!(out, "\nExit status: {EXIT_STATUS}")?;
    let mut first_seen = HashMap::new();
    for command in commands {
        section(out, command, &mut first_seen)?;
    }
    Ok(())
}

/// A group of flags that an earlier command has in the same words becomes a link to it.
fn section(
    out: &mut impl Write,
    command: &Command,
    first_seen: &mut HashMap<String, String>,
) -> io::Result<()> {
    let about = command.get_long_about().or(command.get_about());
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage:").lines().map(str::trim);
    writeln!(
        out,
        "\n## {}\n\n{}.\n\n```text\n{}\n```",
        full_name(command),
        about.unwrap_or_default().to_string().trim_end_matches('.'),
        Vec::from_iter(usage).join("\n")
    )?;
    let mut shared = Vec::new();
    for (heading, rows) in groups(command) {
        let table = format!("| {heading} | Meaning |\n|---|---|\n{rows}");
        if let Some(earlier) = first_seen.get(&table) {
            shared.push(format!("- {heading}: as for {earlier}\n"));
        } else {
            write!(out, "\n{table}")?;
            first_seen.insert(table, link(command));
        }
    }
    if !shared.is_empty() {
        write!(out, "\n{}", shared.concat())?;
    }
    match command.get_after_long_help().or(command.get_after_help()) {
        Some(notes) => writeln!(out, "\n```text\n{notes}\n```"),
        None => Ok(()),
    }
}

/// Each heading of the help with its rows, in the order of first use.
fn groups(command: &Command) -> Vec<(&str, String)> {
    let mut groups: Vec<(&str, String)> = Vec::new();
    let is_shown = |arg: &&Arg| !arg.is_hide_set() && arg.get_id() != "help";
    for arg in command.get_arguments().filter(is_shown) {
        let heading = match arg.get_help_heading() {
            Some(heading) => heading,
            None if arg.is_positional() => "Arguments",
            None => "Options",
        };
        let row = format!("| `{}` | {} |\n", cell(&synopsis(arg)), cell(&meaning(arg)));
        match groups.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, rows)) => rows.push_str(&row),
            None => groups.push((heading, row)),
        }
    }
    groups.sort_by_key(|&(heading, _)| (heading != "Arguments", heading != "Options"));
    groups
}

fn synopsis(arg: &Arg) -> String {
    let mut text = spellings(arg).join(", ");
    if takes_value(arg) {
        for name in arg.get_value_names().unwrap_or_default() {
            text.push(' ');
            text.push_str(name);
        }
    }
    text
}

fn meaning(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help()).unwrap_or_default();
    let mut sentences = Vec::from_iter(help.to_string().split("\n\n").map(str::to_owned));
    let mut list = |label: &str, items: Vec<String>| {
        if takes_value(arg) && !items.is_empty() {
            sentences.push(format!("{label}: `{}`", items.join("`, `")));
        }
    };
    let values = arg.get_possible_values();
    let values = values.iter().filter(|value| !value.is_hide_set());
    list("Values", values.map(|one| one.get_name().into()).collect());
    let text = |word: &std::ffi::OsStr| word.display().to_string();
    let defaults = arg.get_default_values().iter();
    list("Default", defaults.map(|one| text(one)).collect());
    list("Environment", Vec::from_iter(arg.get_env().map(text)));
    Vec::from_iter(sentences.iter().map(|one| one.trim_end_matches('.'))).join(". ")
}

fn link(command: &Command) -> String {
    let name = full_name(command);
    format!("[`{name}`](#{})", name.replace(' ', "-"))
}

fn cell(text: &str) -> String {
    text.trim().replace('\n', " ").replace('|', "\\|")
}

//! A man page for each command.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::Context;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::words::{EXIT_STATUS, full_name};

const FILES: [(&str, &str); 4] = [
    ("/etc/lltop/config.toml", "The site's configuration."),
    (
        "~/.config/lltop/config.toml",
        "The user's configuration, which overrides the site's.",
    ),
    (
        "~/.local/state/lltop/lltop.log",
        "The log of --verbose while the interactive screen is open.",
    ),
    (
        "/usr/share/doc/lltop/",
        "The guide, JSON Schemas, sudoers rules and other examples.",
    ),
];

pub fn write_all(directory: &Path, commands: &[&Command]) -> anyhow::Result<()> {
    let write = || {
        fs::create_dir_all(directory)?;
        commands.iter().try_for_each(|command| {
            let name = full_name(command).replace(' ', "-");
            fs::write(directory.join(format!("{name}.1")), page(command, &name)?)
        })
    };
    write().with_context(|| format!("cannot write into {}", directory.display()))
}

fn page(command: &Command, name: &str) -> io::Result<Vec<u8>> {
    let man = Man::new(command.clone())
        .title(name.to_uppercase())
        // An empty argument would shift the others to the left.
        .date("\"\"")
        .source(concat!("lltop ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    closing_sections(command, name == "lltop").to_writer(&mut page)?;
    Ok(page)
}

fn closing_sections(command: &Command, is_root: bool) -> Roff {
    let mut roff = Roff::new();
    // Tables and examples, whose lines must not be filled.
    if let Some(notes) = command.get_after_long_help().or(command.get_after_help()) {
        roff.control("SH", ["NOTES"]).control("nf", []);
        roff.text([roman(notes.to_string())]).control("fi", []);
    }
    roff.control("SH", ["EXIT STATUS"])
        .text([roman(EXIT_STATUS)]);
    if is_root {
        roff.control("SH", ["FILES"]);
        for (path, purpose) in FILES {
            roff.control("TP", []).text([roman(path)]);
            roff.text([roman(purpose)]);
        }
    }
    let related = if is_root {
        "lctl(8), lfs(1), ssh(1), sudoers(5)"
    } else {
        "lltop(1)"
    };
    roff.control("SH", ["SEE ALSO"]).text([roman(related)]);
    roff
}

//! `--dry-run` of `lltop files` and `lltop ps`: their commands, and the rules that allow them.

use std::io::{self, Write};

use lltop_collect::driver::HostCommand;
use lltop_collect::files::{Resolver, open_files_command};
use lltop_collect::{discover, processes};
use lltop_transport::Options;

use crate::dry_run::sudo_login;
use crate::error::Error;
use crate::load::{LiveHosts, LiveOptions};
use crate::runtime;

/// Stands for a mount point that only a client knows.
const SOME_MOUNT: &str = "/mnt/lustre";

/// Writes what `lltop files` runs after it has measured the load.
pub fn files(out: &mut impl Write, live: &LiveOptions, reads_processes: bool) -> Result<(), Error> {
    let options = live.connector.options();
    let (hosts, place, mount) = match &live.hosts {
        LiveHosts::ServersOfMount(path) => {
            let mount =
                runtime::block_on(async { Ok::<_, Error>(discover::find(path).await?) })?.mount;
            (
                &[][..],
                "this machine".to_owned(),
                mount.to_string_lossy().into_owned(),
            )
        }
        LiveHosts::Servers(hosts) | LiveHosts::Clients(hosts) => (
            &hosts[..],
            format!("the busiest client, with its own mount point for {SOME_MOUNT}"),
            SOME_MOUNT.to_owned(),
        ),
        LiveHosts::ThisClient(_) => (&[][..], "this machine".to_owned(), SOME_MOUNT.to_owned()),
    };
    let (login, open_files) = (sudo_login(options, hosts), open_files_command());
    writeln!(
        out,
        "# The load is read first, with the commands and rules that `lltop --dry-run` prints.\n"
    )?;
    part(
        out,
        options,
        "each MDS",
        std::slice::from_ref(&open_files),
        &[open_files.rule(&login)],
    )?;
    writeln!(out)?;
    part(
        out,
        options,
        &place,
        &Resolver::commands(&mount),
        &Resolver::sudoers(&mount, &login),
    )?;
    if reads_processes {
        writeln!(out)?;
        sample(out, options, "the busiest clients", &login)?;
    }
    Ok(out.flush()?)
}

/// Writes what `lltop ps` runs on `nodes`, or on this machine if there are none.
pub fn ps(out: &mut impl Write, options: &Options, nodes: &[String]) -> io::Result<()> {
    let place = match nodes {
        [] => "this machine".to_owned(),
        nodes => lltop_model::hostlist::fold(nodes),
    };
    sample(out, options, &place, &sudo_login(options, nodes))?;
    out.flush()
}

fn sample(out: &mut impl Write, options: &Options, place: &str, login: &str) -> io::Result<()> {
    let command = processes::command();
    part(
        out,
        options,
        place,
        std::slice::from_ref(&command),
        &[command.rule(login)],
    )
}

fn part(
    out: &mut impl Write,
    options: &Options,
    place: &str,
    commands: &[HostCommand],
    rules: &[String],
) -> io::Result<()> {
    if options.sudo {
        writeln!(
            out,
            "# For /etc/sudoers.d/lltop on {place}; a login as root needs none:\n{}",
            rules.join("\n")
        )?;
    }
    writeln!(out, "# On {place}, under `timeout -s KILL`:")?;
    for command in commands {
        writeln!(out, "# {}\n{}", command.purpose, command.line())?;
    }
    Ok(())
}

//! `lltop MOUNT | SERVERS`: live load.

use std::io::Write;
use std::process::ExitCode;

use clap::Args;
use lltop_collect::clients;
use lltop_collect::live::{hosts_of, plan};
use lltop_collect::reduce;
use lltop_model::hostlist;
use lltop_transport::Connector;

use crate::cli::reading::Source;
use crate::cli::record::RecordArgs;
use crate::cli::view::ViewArgs;
use crate::failure::usage;
use crate::source::clients::Clients;
use crate::source::servers::{ServerArgs, Servers};
use crate::{present, runtime};

#[derive(Debug, Args)]
pub struct LiveArgs {
    /// Print every remote command and the sudoers rules that allow them, and connect to nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    pub servers: ServerArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    record: RecordArgs,
}

pub fn run(args: &LiveArgs) -> anyhow::Result<ExitCode> {
    let query = args.view.query(args.servers.reading.kind())?;
    let connection = args.servers.connection.resolve()?;
    let config = &connection.config;
    let names_nothing =
        args.servers.targets.is_empty() && config.servers.is_none() && config.mount.is_none();
    let source = args.servers.reading.source;
    if names_nothing && source == Source::Servers && config.recording.is_some() && !args.dry_run {
        if args.record.record.is_some() {
            return Err(usage(
                "--record needs servers, and the configuration names only a recording",
            ));
        }
        return super::replay::run(super::replay::ReplayArgs {
            paths: Vec::new(),
            summary: false,
            follow: true,
            site: args.servers.connection.site.clone(),
            period: Default::default(),
            reading: args.servers.reading.clone(),
            view: args.view.clone(),
        });
    }
    if args.dry_run && source == Source::Clients {
        let found = runtime::block_on(Clients::find(&args.servers, &connection))?;
        let hosts = Vec::from_iter(found.nodes.into_iter().map(|node| node.host));
        let out = &mut args.view.output.style.stdout();
        describe(out, &found.connector, &hosts, source, reduce::Mode::Never)?;
    } else if args.dry_run {
        let hosts = match runtime::block_on(args.servers.find(&connection))? {
            Servers::Named(hosts) => hosts,
            Servers::Discovered(_, topology) => {
                hosts_of(&topology, &args.servers.reading.selection())
                    .into_iter()
                    .map(|(host, _)| host)
                    .collect()
            }
        };
        describe(
            &mut args.view.output.style.stdout(),
            &connection.connector,
            &hosts,
            source,
            args.servers.reduce(&connection)?,
        )?;
    } else {
        present::load::live(&args.view, &args.record, query, async |purpose| {
            args.servers.open(connection, purpose).await
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(
    out: &mut impl Write,
    connector: &Connector,
    hosts: &[String],
    source: Source,
    mode: reduce::Mode,
) -> std::io::Result<()> {
    let options = connector.options();
    let (heading, each, lasting, fixed) = match source {
        Source::Servers => (
            "Servers",
            "server",
            plan::lasting_script(),
            plan::fixed_script(),
        ),
        Source::Clients => (
            "Clients",
            "client",
            clients::plan::lasting_script(),
            clients::plan::fixed_script(),
        ),
    };
    writeln!(out, "# {heading}: {}", hostlist::fold(hosts))?;
    if options.persist {
        writeln!(out, "# Each gets one lasting shell:")?;
        for host in hosts {
            writeln!(out, "{}", connector.command_line(host, &lasting))?;
        }
        writeln!(
            out,
            "\n# It is sent these functions once, and then only these commands:\n{}",
            connector.shell_input(&lasting)
        )?;
        if matches!(source, Source::Servers) && mode != reduce::Mode::Never {
            let which = match mode {
                reduce::Mode::Auto => "On a large server",
                _ => "On every server",
            };
            let filter = reduce::script(options.sudo).text();
            writeln!(
                out,
                "\n# {which} they run below this filter, which has no privilege (see --reduce):\n{filter}"
            )?;
        }
    } else {
        writeln!(out, "# Each is asked this at every interval:")?;
        hosts
            .iter()
            .try_for_each(|host| writeln!(out, "{}", connector.command_line(host, &fixed)))?;
        let command = connector.fixed_command(&fixed).replace('"', "\\\"");
        writeln!(
            out,
            "\n# In authorized_keys, before a key that may do nothing else:\nrestrict,command=\"{command}\""
        )?;
    }
    if options.sudo {
        let named = hosts
            .iter()
            .find_map(|host| Some(host.split_once('@')?.0.to_owned()));
        let own = || {
            nix::unistd::User::from_uid(nix::unistd::getuid())
                .ok()
                .flatten()
                .map(|user| user.name)
        };
        let user = named
            .or_else(|| options.user.clone())
            .or_else(own)
            .filter(|user| user != "root");
        writeln!(
            out,
            "\n# For /etc/sudoers.d/lltop on each {each}; a login as root needs none:"
        )?;
        let (user, lctl) = (user.as_deref().unwrap_or("lltop"), "/usr/sbin/lctl");
        let rules = match source {
            Source::Servers => plan::sudoers(user, lctl, options.persist),
            Source::Clients => vec![clients::plan::sudoers(user, lctl)],
        };
        for rule in rules {
            writeln!(out, "{rule}")?;
        }
    }
    out.flush()
}

//! `lltop --dry-run`: what would run on the hosts, and the rules that allow it.

use std::io::{self, Write};

use lltop_collect::driver::CommandPlan;
use lltop_collect::live::hosts_of;
use lltop_collect::reduce;
use lltop_collect::sources::list;
use lltop_model::hostlist;
use lltop_transport::{Connector, Options};
use nix::unistd;

use crate::error::Error;
use crate::load::clients::Clients;
use crate::load::{LiveHosts, LiveOptions, servers};
use crate::runtime;

/// Stands in place of an awk program.
pub(crate) const ASK_FOR_AWK: &str = "# Add --show-awk to print it.";

/// The commands for one kind of host.
struct DryRun {
    heading: &'static str,
    noun: &'static str,
    hosts: Vec<String>,
    commands: CommandPlan,
    reduce: reduce::Mode,
}

/// Writes the sudoers rules of a live run and every remote command, without connecting to a host.
/// The awk filter is long, so it is only written with `shows_awk`.
pub fn print(
    out: &mut impl Write,
    live_options: &LiveOptions,
    shows_awk: bool,
) -> Result<(), Error> {
    let plan = match &live_options.hosts {
        LiveHosts::Servers(hosts) => for_servers(hosts.clone(), live_options),
        LiveHosts::ServersOfMount(mount) => {
            let (_, topology) = runtime::block_on(servers::discover(mount, live_options))?;
            let hosts = hosts_of(&topology, &live_options.selection).into_iter();
            for_servers(hosts.map(|(host, _)| host).collect(), live_options)
        }
        LiveHosts::Clients(hosts) => for_clients(Clients::named(hosts)),
        LiveHosts::ThisClient(mount) => {
            for_clients(runtime::block_on(Clients::this_machine(mount.as_deref()))?)
        }
    };
    Ok(plan.write(out, &live_options.connector, shows_awk)?)
}

fn for_clients(found: Clients) -> DryRun {
    DryRun {
        heading: "Clients",
        noun: "client",
        hosts: found.nodes.into_iter().map(|node| node.host).collect(),
        commands: list::client_plan(),
        reduce: reduce::Mode::Never,
    }
}

fn for_servers(hosts: Vec<String>, live_options: &LiveOptions) -> DryRun {
    DryRun {
        heading: "Servers",
        noun: "server",
        hosts,
        commands: list::server_plan(live_options.reduce),
        reduce: live_options.reduce,
    }
}

impl DryRun {
    fn write(
        &self,
        out: &mut impl Write,
        connector: &Connector,
        shows_awk: bool,
    ) -> io::Result<()> {
        let options = connector.options();
        writeln!(out, "# {}: {}", self.heading, hostlist::fold(&self.hosts))?;
        if options.sudo {
            let rules = self
                .commands
                .sudoers(&sudo_login(options, &self.hosts), options.persist);
            writeln!(
                out,
                "# For /etc/sudoers.d/lltop on each {}; a login as root needs none:\n{}\n",
                self.noun,
                rules.join("\n")
            )?;
        }
        if options.persist {
            self.write_persistent(out, connector, shows_awk)?;
        } else {
            self.write_fixed(out, connector)?;
        }
        out.flush()
    }

    fn write_persistent(
        &self,
        out: &mut impl Write,
        connector: &Connector,
        shows_awk: bool,
    ) -> io::Result<()> {
        let script = self.commands.persistent_script();
        writeln!(out, "# One persistent shell is opened on each host:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &script))?;
        }
        writeln!(
            out,
            "\n# The shell receives these functions once, and after that only these commands:"
        )?;
        for line in connector.shell_input(&script).lines() {
            let is_hidden = !shows_awk && line.contains(" awk '");
            writeln!(out, "{}", if is_hidden { ASK_FOR_AWK } else { line })?;
        }
        let which = match self.reduce {
            reduce::Mode::Auto => "On a large server",
            reduce::Mode::Always => "On every server",
            reduce::Mode::Never => return Ok(()),
        };
        if !shows_awk {
            return writeln!(
                out,
                "\n# {which} their output passes through a filter, which runs without privileges (see --reduce).\n{ASK_FOR_AWK}"
            );
        }
        let filter = reduce::script(connector.options().sudo).text();
        writeln!(
            out,
            "\n# {which} their output passes through this filter, which runs without privileges (see --reduce):\n{filter}"
        )
    }

    fn write_fixed(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        let script = self.commands.fixed_script();
        writeln!(out, "# This command runs on each host at every interval:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &script))?;
        }
        // This is the only escape that sshd supports in `command=`.
        let command = connector.fixed_command(&script).replace('"', "\\\"");
        writeln!(
            out,
            "\n# To restrict a key to this command, put this before it in authorized_keys:\nrestrict,command=\"{command}\""
        )
    }
}

/// The login that printed sudoers rules are for. Root needs none, so it gets the packages' account.
pub fn sudo_login<'a>(options: &Options, hosts: impl IntoIterator<Item = &'a String>) -> String {
    // As for ssh, the host starts after the last `@`.
    let named = hosts.into_iter().find_map(|host| host.rsplit_once('@'));
    let own = || Some(unistd::User::from_uid(unistd::getuid()).ok()??.name);
    named
        .map(|(user, _)| user.to_owned())
        .or_else(|| options.user.clone())
        .or_else(own)
        .filter(|user| user != "root")
        .unwrap_or_else(|| "lltop".to_owned())
}

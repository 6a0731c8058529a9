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

/// What is asked of one kind of host.
struct Plan {
    heading: &'static str,
    each: &'static str,
    hosts: Vec<String>,
    commands: CommandPlan,
    reduce: reduce::Mode,
}

/// Writes every remote command of a live run and its sudoers rules, without connecting to a host.
pub fn print(out: &mut impl Write, site: &LiveOptions) -> Result<(), Error> {
    let plan = match &site.hosts {
        LiveHosts::Servers(hosts) => of_servers(hosts.clone(), site),
        LiveHosts::ServersOfMount(mount) => {
            let (_, topology) = runtime::block_on(servers::discover(mount, site))?;
            let hosts = hosts_of(&topology, &site.selection).into_iter();
            of_servers(hosts.map(|(host, _)| host).collect(), site)
        }
        LiveHosts::Clients(hosts) => of_clients(Clients::named(hosts)),
        LiveHosts::ThisClient(mount) => {
            of_clients(runtime::block_on(Clients::this_machine(mount.as_deref()))?)
        }
    };
    Ok(plan.write(out, &site.connector)?)
}

fn of_clients(found: Clients) -> Plan {
    Plan {
        heading: "Clients",
        each: "client",
        hosts: found.nodes.into_iter().map(|node| node.host).collect(),
        commands: list::client_plan(),
        reduce: reduce::Mode::Never,
    }
}

fn of_servers(hosts: Vec<String>, site: &LiveOptions) -> Plan {
    Plan {
        heading: "Servers",
        each: "server",
        hosts,
        commands: list::server_plan(),
        reduce: site.reduce,
    }
}

impl Plan {
    fn write(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        let options = connector.options();
        writeln!(out, "# {}: {}", self.heading, hostlist::fold(&self.hosts))?;
        if options.persist {
            self.write_persistent(out, connector)?;
        } else {
            self.write_fixed(out, connector)?;
        }
        if options.sudo {
            let rules = self
                .commands
                .sudoers(&sudo_login(options, &self.hosts), options.persist);
            writeln!(
                out,
                "\n# For /etc/sudoers.d/lltop on each {}; a login as root needs none:\n{}",
                self.each,
                rules.join("\n")
            )?;
        }
        out.flush()
    }

    fn write_persistent(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        let script = self.commands.persistent_script();
        writeln!(out, "# Each gets one persistent shell:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &script))?;
        }
        writeln!(
            out,
            "\n# It is sent these functions once, and then only these commands:\n{}",
            connector.shell_input(&script)
        )?;
        let which = match self.reduce {
            reduce::Mode::Auto => "On a large server",
            reduce::Mode::Always => "On every server",
            reduce::Mode::Never => return Ok(()),
        };
        let filter = reduce::script(connector.options().sudo).text();
        writeln!(
            out,
            "\n# {which} they run below this filter, which has no privilege (see --reduce):\n{filter}"
        )
    }

    fn write_fixed(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        let script = self.commands.fixed_script();
        writeln!(out, "# Each is asked this at every interval:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &script))?;
        }
        // The only escape that sshd knows there.
        let command = connector.fixed_command(&script).replace('"', "\\\"");
        writeln!(
            out,
            "\n# In authorized_keys, before a key that may do nothing else:\nrestrict,command=\"{command}\""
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

//! `lltop --dry-run`: what would run on the hosts, and the rules that allow it.

use std::io::{self, Write};

use lltop_collect::live::{hosts_of, plan};
use lltop_collect::{clients, reduce};
use lltop_model::hostlist;
use lltop_transport::{Connector, Script};

use crate::cli::connection::{Connection, sudo_login};
use crate::cli::reading::Source;
use crate::runtime;
use crate::source::clients::Clients;
use crate::source::servers::{ServerArgs, Servers};

/// What is asked of one kind of host.
struct Plan {
    heading: &'static str,
    each: &'static str,
    hosts: Vec<String>,
    lasting: Script,
    fixed: Script,
    reduce: reduce::Mode,
    sudoers: fn(login: &str, is_lasting: bool) -> Vec<String>,
}

pub fn print(
    out: &mut impl Write,
    args: &ServerArgs,
    connection: &Connection,
) -> anyhow::Result<()> {
    if args.reading.source == Source::Clients {
        let found = runtime::block_on(Clients::find(args, connection))?;
        let plan = Plan {
            heading: "Clients",
            each: "client",
            hosts: found.nodes.into_iter().map(|node| node.host).collect(),
            lasting: clients::plan::lasting_script(),
            fixed: clients::plan::fixed_script(),
            reduce: reduce::Mode::Never,
            sudoers: |login, _| vec![clients::plan::sudoers(login, plan::USUAL_LCTL)],
        };
        return Ok(plan.write(out, &found.connector)?);
    }
    let hosts = match runtime::block_on(args.find(connection))? {
        Servers::Named(hosts) => hosts,
        Servers::Discovered(_, topology) => hosts_of(&topology, &args.reading.selection())
            .into_iter()
            .map(|(host, _)| host)
            .collect(),
    };
    let plan = Plan {
        heading: "Servers",
        each: "server",
        hosts,
        lasting: plan::lasting_script(),
        fixed: plan::fixed_script(),
        reduce: args.reduce(connection)?,
        sudoers: |login, is_lasting| plan::sudoers(login, plan::USUAL_LCTL, is_lasting),
    };
    Ok(plan.write(out, &connection.connector)?)
}

impl Plan {
    fn write(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        let options = connector.options();
        writeln!(out, "# {}: {}", self.heading, hostlist::fold(&self.hosts))?;
        if options.persist {
            self.write_lasting(out, connector)?;
        } else {
            self.write_fixed(out, connector)?;
        }
        if options.sudo {
            let rules = (self.sudoers)(&sudo_login(options, &self.hosts), options.persist);
            writeln!(
                out,
                "\n# For /etc/sudoers.d/lltop on each {}; a login as root needs none:\n{}",
                self.each,
                rules.join("\n")
            )?;
        }
        out.flush()
    }

    fn write_lasting(&self, out: &mut impl Write, connector: &Connector) -> io::Result<()> {
        writeln!(out, "# Each gets one lasting shell:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &self.lasting))?;
        }
        writeln!(
            out,
            "\n# It is sent these functions once, and then only these commands:\n{}",
            connector.shell_input(&self.lasting)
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
        writeln!(out, "# Each is asked this at every interval:")?;
        for host in &self.hosts {
            writeln!(out, "{}", connector.command_line(host, &self.fixed))?;
        }
        // The only escape that sshd knows there.
        let command = connector.fixed_command(&self.fixed).replace('"', "\\\"");
        writeln!(
            out,
            "\n# In authorized_keys, before a key that may do nothing else:\nrestrict,command=\"{command}\""
        )
    }
}

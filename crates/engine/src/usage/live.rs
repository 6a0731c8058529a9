//! `lltop usage` on real or simulated servers.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use lltop_collect::live::hosts_of;
use lltop_collect::reduce;
use lltop_collect::usage::{accounting_command, pools_command, read_pool, read_servers};
use lltop_model::hostlist;
use lltop_model::query::{Filter, Key};
use lltop_model::target::Target;
use lltop_model::usage::{Gap, Owner, Report};
use lltop_transport::Connector;
use tokio::time::{Instant, sleep_until};

use super::error::UsageError;
use super::request::Request;
use crate::demo::Simulation;
use crate::dry_run::{ASK_FOR_AWK, sudo_login};
use crate::error::Error;
use crate::load::{LiveHosts, LiveOptions, servers};
use crate::runtime;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A request for live servers.
pub struct LiveUsage {
    /// The rows.
    pub request: Request,
    /// The time between two readings. Without it there is one, and no growth.
    pub duration: Option<Duration>,
}

/// The servers, and the targets that they should have.
struct Site {
    connector: Connector,
    hosts: Vec<String>,
    /// The hosts that only stand by. It does not matter if they are down.
    standbys: Vec<String>,
    targets: Vec<Target>,
    is_reduced: bool,
    timeout: Duration,
}

impl Site {
    async fn find(live: &LiveOptions) -> Result<Self, Error> {
        let mut site = Self {
            connector: live.connector.clone(),
            hosts: Vec::new(),
            standbys: Vec::new(),
            targets: Vec::new(),
            // One reading cannot know a server's size beforehand.
            is_reduced: live.reduce != reduce::Mode::Never,
            timeout: live.timeout.unwrap_or(DEFAULT_TIMEOUT),
        };
        match &live.hosts {
            LiveHosts::ServersOfMount(mount) => {
                let (_, topology) = servers::discover(mount, live).await?;
                for (host, is_standby) in hosts_of(&topology, &live.selection) {
                    site.standbys.extend(is_standby.then(|| host.clone()));
                    site.hosts.push(host);
                }
                (site.targets).extend(
                    topology
                        .expected_targets()
                        .map(|it| Target::new(it.name.as_str())),
                );
            }
            LiveHosts::Servers(hosts) | LiveHosts::Clients(hosts) => site.hosts.clone_from(hosts),
            LiveHosts::ThisClient(_) => {}
        }
        Ok(site)
    }

    async fn report(&self, usage: LiveUsage) -> Result<Report, Error> {
        let LiveUsage {
            mut request,
            duration,
        } = usage;
        if let Some(target) = self.targets.first() {
            request
                .filters
                .push(Filter::exactly(Key::Fs, Some(target.fs().into())));
        }
        let (mut wanted, mut expected) = (request.wanted(None), self.targets.clone());
        if let Some(pool) = &request.pool {
            let (members, gaps) =
                read_pool(&self.connector, &self.hosts, &wanted, self.timeout).await;
            if members.is_empty() {
                return Err(UsageError::UnknownPool(pool.clone(), gaps).into());
            }
            expected.extend(members.iter().cloned());
            wanted = request.wanted(Some(members));
        }
        let read = || {
            read_servers(
                &self.connector,
                &self.hosts,
                &wanted,
                self.is_reduced,
                self.timeout,
            )
        };
        let (start, mut earlier) = (Instant::now(), None);
        let mut now = read().await;
        if let Some(duration) = duration.filter(|_| !now.reading.targets.is_empty()) {
            sleep_until(start + duration).await;
            earlier = Some(std::mem::replace(&mut now, read().await).reading);
        }
        expected.extend(earlier.iter().flat_map(|it| it.targets.keys().cloned()));
        (now.reading.expected).extend(expected.into_iter().filter(|it| (wanted.keeps)(it)));
        now.gaps
            .retain(|gap| !matches!(gap, Gap::Server { host, .. } if self.standbys.contains(host)));
        Ok(request.report(now, earlier.as_ref())?)
    }
}

/// Reads real servers.
pub fn of_servers(live: &LiveOptions, usage: LiveUsage) -> Result<Report, Error> {
    runtime::run_once(&[&live.connector], async {
        Site::find(live).await?.report(usage).await
    })?
}

/// Reads the simulated servers.
pub fn of_demo(simulation: &Arc<Simulation>, usage: LiveUsage) -> Result<Report, Error> {
    let site = Site {
        connector: simulation.connector(),
        hosts: simulation
            .site()
            .servers
            .iter()
            .map(|it| it.name.clone())
            .collect(),
        standbys: Vec::new(),
        targets: simulation
            .site()
            .targets
            .iter()
            .map(|it| Target::new(it.name.as_str()))
            .collect(),
        is_reduced: false,
        timeout: DEFAULT_TIMEOUT,
    };
    runtime::run_once(&[&site.connector], site.report(usage))?
}

/// Writes the commands and their sudoers rules, without connecting to a host.
pub fn dry_run(out: &mut impl Write, live: &LiveOptions, shows_awk: bool) -> Result<(), Error> {
    let site = runtime::block_on(Site::find(live))?;
    let mut commands =
        Vec::from(Owner::ALL.map(|owner| accounting_command(owner, site.is_reduced)));
    commands.push(pools_command());
    let options = live.connector.options();
    if options.sudo {
        writeln!(
            out,
            "# For /etc/sudoers.d/lltop on each server, only if the login may not run lctl by itself:"
        )?;
        let login = sudo_login(options, &site.hosts);
        for command in &commands {
            writeln!(out, "{}", command.rule(&login))?;
        }
        writeln!(out)?;
    }
    writeln!(
        out,
        "# On {}, under `timeout -s KILL`. --by selects one of the first three:",
        hostlist::fold(&site.hosts)
    )?;
    for command in &commands {
        writeln!(out, "# {}\n{}", command.purpose, command.line())?;
    }
    if let Some(filter) = commands.iter().find_map(|it| it.filter_line()) {
        let filter = if shows_awk { &filter } else { ASK_FOR_AWK };
        writeln!(
            out,
            "# The usage passes through a filter, which runs without privileges (see --reduce):\n{filter}"
        )?;
    }
    Ok(out.flush()?)
}

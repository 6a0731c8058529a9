//! Flags of every command that reads load from real hosts.

use clap::Args;
use lltop_collect::reduce;
use lltop_engine::load::{LiveHosts, LiveOptions};
use lltop_model::host_role::HostRole;

use super::connection::{Connection, ConnectionArgs};
use super::reading::ReadingArgs;
use crate::failure::usage;

/// Which hosts to read, and how.
#[derive(Debug, Clone, Args)]
pub struct ServerArgs {
    /// A Lustre mount point (starting with /), or the servers as node sets, such as oss[1-5] mds1 @group. With --source clients, name the clients instead
    #[arg(value_name = "MOUNT|SERVERS")]
    pub targets: Vec<String>,

    #[command(flatten)]
    pub reading: ReadingArgs,

    /// When to filter the counters with awk on the server, so that less data is sent: auto (only on large servers), always or never [default: auto]
    #[arg(long, value_name = "WHEN", help_heading = "Collection")]
    pub reduce: Option<reduce::Mode>,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

impl ServerArgs {
    /// Combines the flags with the configuration. It connects to no host.
    pub fn options(&self, connection: Connection) -> anyhow::Result<LiveOptions> {
        let names = self.reading.names(&connection.config)?;
        let reduce = self.reduce.or(connection.config.reduce).unwrap_or_default();
        if reduce == reduce::Mode::Always && !connection.connector.options().persist {
            return Err(usage(
                "--reduce always needs a persistent connection; remove --no-persist, or use --reduce auto",
            ));
        }
        let hosts = match self.reading.source {
            HostRole::Servers => self.servers(&connection)?,
            HostRole::Clients => self.clients(&connection)?,
        };
        Ok(LiveOptions {
            connector: match hosts {
                LiveHosts::ThisClient(_) => self.connection.local_connector(&connection),
                _ => connection.connector,
            },
            hosts,
            title: self.connection.site.fs.clone().unwrap_or_default(),
            interval: self.reading.interval(),
            timeout: connection.timeout,
            selection: self.reading.selection(),
            reduce,
            usage_interval: None,
            nid_map: connection.nid_map,
            names,
            findings: connection.config.findings.unwrap_or_default(),
        })
    }

    fn servers(&self, connection: &Connection) -> anyhow::Result<LiveHosts> {
        let config = &connection.config;
        Ok(
            match (self.targets.as_slice(), &config.servers, &config.mount) {
                ([only], ..) if only.starts_with('/') => LiveHosts::ServersOfMount(only.into()),
                (several, ..) if several.iter().any(|target| target.starts_with('/')) => {
                    return Err(usage("give either one mount point or a list of servers"));
                }
                ([], Some(sets), _) => {
                    LiveHosts::Servers(connection.configured_hosts("servers", sets)?)
                }
                ([], None, Some(mount)) => LiveHosts::ServersOfMount(mount.clone()),
                ([], None, None) => {
                    return Err(usage(
                        "name a mount point or servers, as in `lltop /mnt/fs` or `lltop oss[1-5] mds1`; try `lltop demo` without Lustre, or see --help",
                    ));
                }
                (sets, ..) => LiveHosts::Servers(connection.hosts(sets)?),
            },
        )
    }

    fn clients(&self, connection: &Connection) -> anyhow::Result<LiveHosts> {
        let config = &connection.config;
        Ok(match (self.targets.as_slice(), &config.clients) {
            ([only], _) if only.starts_with('/') => LiveHosts::ThisClient(Some(only.into())),
            (several, _) if several.iter().any(|target| target.starts_with('/')) => {
                return Err(usage(
                    "give either one mount point or a list of clients; --filter fs=NAME selects a file system",
                ));
            }
            ([], None) => LiveHosts::ThisClient(config.mount.clone()),
            ([], Some(sets)) => LiveHosts::Clients(connection.configured_hosts("clients", sets)?),
            (sets, _) => LiveHosts::Clients(connection.hosts(sets)?),
        })
    }
}

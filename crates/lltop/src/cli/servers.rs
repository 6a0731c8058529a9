//! Flags of every command that reads load from real hosts.

use std::path::PathBuf;

use clap::Args;
use lltop_collect::{discover, reduce};
use lltop_engine::load::{LiveHosts, LiveOptions};
use lltop_model::host_role::HostRole;
use lltop_transport::script::quote;

use super::connection::{Connection, ConnectionArgs};
use super::reading::ReadingArgs;
use crate::config::{Config, only_mount_named};
use crate::failure::usage;

/// Which hosts to read, and how.
#[derive(Debug, Clone, Args)]
pub struct ServerArgs {
    /// A Lustre mount point (starting with / or .), or the servers as node sets, such as oss[1-5] mds1 @group. With --source clients, name the clients instead [default: the only file system that is configured or mounted]
    #[arg(value_name = "MOUNT|SERVERS", help_heading = None)]
    pub targets: Vec<String>,

    #[command(flatten)]
    pub reading: ReadingArgs,

    /// When to filter the counters with awk on the server, so that less data is sent: auto (only on large servers), always or never [default: auto]
    #[arg(long, value_name = "WHEN", help_heading = "Collection")]
    pub reduce: Option<reduce::Mode>,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

/// Whether an argument is a path and not a node set. A step, as in `n[1-9/2]`, is in brackets.
pub fn is_path(argument: &str) -> bool {
    let mut before_ranges = argument.split('[').take(1);
    argument.starts_with('.')
        || before_ranges.any(|start| start.contains('/') && !start.starts_with('@'))
}

impl ServerArgs {
    /// For `--all`, these flags once for each file system, with its name. They are those of the
    /// configuration or, if it has none, those that are mounted.
    pub fn of_every_file_system(&self) -> anyhow::Result<Vec<(String, Self)>> {
        if self.reading.source == HostRole::Clients {
            return Err(usage(
                "--all reads servers; --source clients already shows every file system of its clients",
            ));
        }
        let (config, _) = self.connection.site.load()?;
        let of_section = |name: &str| {
            let mut args = self.clone();
            args.connection.site.fs = Some(name.to_owned());
            (name.to_owned(), args)
        };
        let mut all = Vec::from_iter(config.sections().map(of_section));
        if config.has_unnamed_file_system() {
            all.push(("default".to_owned(), self.clone()));
        }
        if all.is_empty() {
            for fs in discover::mounted() {
                let targets = vec![fs.mount.to_string_lossy().into_owned()];
                all.push((
                    fs.name,
                    Self {
                        targets,
                        ..self.clone()
                    },
                ));
            }
        }
        if all.is_empty() {
            return Err(usage(
                "--all: no file system is configured or mounted; add an [fs.NAME] section for each",
            ));
        }
        Ok(all)
    }

    /// Whether the configuration has a recording and no servers, so that only the recording can be read.
    pub fn has_only_recording(&self, config: &Config) -> bool {
        self.targets.is_empty()
            && !config.has_hosts()
            && config.own_recording().is_some()
            && self.reading.source == HostRole::Servers
    }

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
                ([only], ..) if is_path(only) => LiveHosts::ServersOfMount(only.into()),
                (several, ..) if several.iter().any(|target| is_path(target)) => {
                    return Err(usage("give either one mount point or a list of servers"));
                }
                ([], Some(sets), _) => {
                    LiveHosts::Servers(connection.configured_hosts("servers", sets)?)
                }
                ([], None, Some(mount)) => LiveHosts::ServersOfMount(mount.clone()),
                ([], None, None) => LiveHosts::ServersOfMount(default_mount(
                    config,
                    self.connection.site.fs.as_deref(),
                )?),
                (sets, ..) => LiveHosts::Servers(connection.hosts(sets)?),
            },
        )
    }

    fn clients(&self, connection: &Connection) -> anyhow::Result<LiveHosts> {
        let config = &connection.config;
        Ok(match (self.targets.as_slice(), &config.clients) {
            ([only], _) if is_path(only) => LiveHosts::ThisClient(Some(only.into())),
            (several, _) if several.iter().any(|target| is_path(target)) => {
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

/// The mount point to use where no servers are named. If there are several choices, the error lists them.
pub fn default_mount(config: &Config, fs: Option<&str>) -> anyhow::Result<PathBuf> {
    if let Some(name) = fs {
        let why = "it has no `mount` or `servers`; add one, or name a mount point";
        return only_mount_named(name)
            .ok_or_else(|| config.invalid_value(&format!("[fs.{name}]"), why));
    }
    let (sections, mounted) = (Vec::from_iter(config.sections()), discover::mounted());
    if let ([], [only]) = (&sections[..], &mounted[..]) {
        return Ok(only.mount.clone());
    }
    let configured = sections
        .iter()
        .map(|name| format!("\n  --fs {}", quote(name)));
    let others = mounted
        .iter()
        .filter(|fs| !sections.contains(&fs.name.as_str()));
    let others = others.map(|fs| format!("\n  {}", quote(&fs.mount.to_string_lossy())));
    Err(usage(match String::from_iter(configured.chain(others)).as_str() {
        "" => "no Lustre file system is configured or mounted here; name a mount point or servers, as in `lltop /mnt/fs` or `lltop oss[1-5] mds1`; try `lltop demo` without Lustre, or see -h".to_owned(),
        choices => format!("choose a file system by adding one of these:{choices}\n`lltop --all` and `lltop why --all` cover every file system"),
    }))
}

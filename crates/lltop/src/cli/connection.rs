//! Flags of every command that connects to hosts.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use lltop_collect::nid_map::NidMap;
use lltop_engine::past::Past;
use lltop_model::units::parse_duration;
use lltop_model::when::Period;
use lltop_transport::{Connector, Options, hosts, memory};

use crate::config::{Config, NidMapSource, RemoteShell, User};
use crate::failure::{Usage, usage};

/// The memory that a host needs before it responds, including its share of the threads' heaps.
const HOST_BYTES: usize = 48 << 10;

/// How to connect to hosts.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// How many connections to open at the same time; with --no-persist, how many commands to run at the same time [default: 32]
    #[arg(short, long, value_name = "N")]
    pub fanout: Option<NonZeroUsize>,

    /// Has no effect; accepted for compatibility with the Python lltop
    #[arg(short, long, value_name = "N")]
    pub workers: Option<usize>,

    /// Run `CMD HOST COMMAND` instead of ssh
    #[arg(long, value_name = "CMD", value_parser = |text: &str| RemoteShell::try_from(text.to_owned()))]
    pub remote_shell: Option<RemoteShell>,

    /// Log in as this user
    #[arg(short = 'l', long, value_name = "NAME", value_parser = |text: &str| User::try_from(text.to_owned()))]
    pub user: Option<User>,

    /// Never use sudo on the hosts
    #[arg(long)]
    pub no_sudo: bool,

    /// Open a new connection for each poll, and always run the same command
    #[arg(long)]
    pub no_persist: bool,

    /// Stop waiting for a host that sends nothing for this long
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,

    #[command(flatten)]
    pub site: SiteArgs,
}

/// Flags for the configuration, which also apply to commands that do not connect to a host.
#[derive(Debug, Clone, Default, Args)]
pub struct SiteArgs {
    /// Read this configuration file instead of the system's and the user's
    #[arg(long, value_name = "FILE", env = "LLTOP_CONFIG")]
    pub config: Option<PathBuf>,

    /// Use the settings of [fs.NAME] in the configuration, or the mounted file system of this name
    #[arg(long, value_name = "NAME")]
    pub fs: Option<String>,

    /// A file of `NID HOST` lines, for NIDs that are not ssh addresses
    #[arg(long, value_name = "FILE")]
    pub nid_map: Option<PathBuf>,
}

/// The connection settings, in which flags override the configuration.
pub struct Connection {
    pub connector: Connector,
    /// `None` means the command's own default.
    pub timeout: Option<Duration>,
    pub nid_map: NidMap,
    /// With the section of `--fs` applied.
    pub config: Config,
}

impl SiteArgs {
    /// Reads the configuration and the NID maps.
    pub fn load(&self) -> anyhow::Result<(Config, NidMap)> {
        let config = Config::load(self.config.as_deref(), self.fs.as_deref())?;
        let mut nid_map = NidMap::default();
        for source in config
            .nid_map
            .iter()
            .chain(&self.nid_map.clone().map(NidMapSource::File))
        {
            nid_map.extend(source.load()?);
        }
        Ok((config, nid_map))
    }

    /// The recordings or saved text at `paths`. Without a path, the configuration's `recording`.
    pub fn past(&self, paths: &[PathBuf], period: Period) -> anyhow::Result<Past> {
        if !paths.is_empty() {
            return Ok(Past::at(paths.to_vec(), period)?);
        }
        let (config, _) = self.load()?;
        let names = Vec::from_iter(config.sections().filter(|_| self.fs.is_none())).join(", ");
        let recording = config.own_recording().ok_or_else(|| {
            if let (Some(fs), Some(_)) = (&self.fs, &config.recording) {
                return usage(format!(
                    "the top level's `recording` may be of another file system; set `recording` in [fs.{fs}], or name a recording"
                ));
            }
            usage(format!(
                "name a recording or saved text, or use --fs to select a file system whose configuration has `recording`{}{names}",
                if names.is_empty() { "" } else { "; the choices are " }
            ))
        })?;
        Ok(Past::Recordings(vec![recording]))
    }
}

impl ConnectionArgs {
    /// Reads the configuration. It starts no process, and needs no runtime.
    pub fn resolve(&self) -> anyhow::Result<Connection> {
        let (config, nid_map) = self.site.load()?;
        let defaults = Options::default();
        let options = Options {
            remote_shell: self
                .remote_shell
                .as_ref()
                .or(config.remote_shell.as_ref())
                .map(|shell| shell.0.clone()),
            user: self
                .user
                .as_ref()
                .or(config.user.as_ref())
                .map(|user| user.0.clone()),
            sudo: !self.no_sudo && config.sudo.unwrap_or(defaults.sudo),
            persist: !self.no_persist && config.persist.unwrap_or(defaults.persist),
            fanout: self
                .fanout
                .or(config.fanout)
                .map_or(defaults.fanout, NonZeroUsize::get),
            ..defaults
        };
        Ok(Connection {
            connector: Connector::new(options),
            timeout: self.timeout.or(config.timeout),
            nid_map,
            config,
        })
    }

    /// The connector for this machine. The configuration's remote shell is only for other hosts.
    pub fn local_connector(&self, connection: &Connection) -> Connector {
        Connector::new(Options {
            remote_shell: self.remote_shell.as_ref().map(|shell| shell.0.clone()),
            ..connection.connector.options().clone()
        })
    }
}

impl Connection {
    /// Expands node sets to at least one host, and checks that the process limits allow that many.
    pub fn hosts(&self, node_sets: &[String]) -> anyhow::Result<Vec<String>> {
        let hosts = hosts::expand_all(node_sets).map_err(usage)?;
        if hosts.is_empty() {
            return Err(usage(format!(
                "the node set {:?} has no host in it",
                node_sets.join(",")
            )));
        }
        self.connector.make_room_for(hosts.len())?;
        memory::ensure_room_for(|| hosts.len() * HOST_BYTES)
            .with_context(|| format!("polling {} hosts", hosts.len()))?;
        Ok(hosts)
    }

    /// As [`Connection::hosts`], for the node sets under `key` in the configuration.
    pub fn configured_hosts(&self, key: &str, node_sets: &[String]) -> anyhow::Result<Vec<String>> {
        self.hosts(node_sets)
            .map_err(|why| match why.is::<Usage>() {
                true => self.config.invalid_value(key, why),
                false => why,
            })
    }
}

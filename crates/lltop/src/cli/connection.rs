//! Flags of every command that reaches hosts.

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

/// What a host takes before it has answered, with its share of the threads' heaps.
const HOST_BYTES: usize = 48 << 10;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// Connections set up at once or, with --no-persist, run at once [default: 32]
    #[arg(short, long, value_name = "N")]
    pub fanout: Option<NonZeroUsize>,

    /// Accepted for scripts written for the Python lltop; it has no effect
    #[arg(short, long, value_name = "N")]
    pub workers: Option<usize>,

    /// Run `CMD HOST COMMAND` in place of ssh
    #[arg(long, value_name = "CMD", value_parser = |text: &str| RemoteShell::try_from(text.to_owned()))]
    pub remote_shell: Option<RemoteShell>,

    /// Log in as this user
    #[arg(short = 'l', long, value_name = "NAME", value_parser = |text: &str| User::try_from(text.to_owned()))]
    pub user: Option<User>,

    /// Never use sudo on the hosts
    #[arg(long)]
    pub no_sudo: bool,

    /// Connect anew for each reading, with a command that never changes
    #[arg(long)]
    pub no_persist: bool,

    /// Give up on a host that stays silent this long
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,

    #[command(flatten)]
    pub site: SiteArgs,
}

/// The flags that also matter to commands that connect to nothing.
#[derive(Debug, Clone, Default, Args)]
pub struct SiteArgs {
    /// Read this configuration, and not the system's or the user's
    #[arg(long, value_name = "FILE", env = "LLTOP_CONFIG")]
    pub config: Option<PathBuf>,

    /// Use the settings of [fs.NAME] in the configuration
    #[arg(long, value_name = "NAME")]
    pub fs: Option<String>,

    /// A file of `NID HOST` lines, for NIDs that are no ssh address
    #[arg(long, value_name = "FILE")]
    pub nid_map: Option<PathBuf>,
}

/// The flags laid over the configuration.
pub struct Connection {
    pub connector: Connector,
    /// `None` leaves it to the command.
    pub timeout: Option<Duration>,
    pub nid_map: NidMap,
    /// With the section of `--fs` applied.
    pub config: Config,
}

impl SiteArgs {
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

    /// What `paths` hold or, if there are none, the configuration's `recording`.
    pub fn past(&self, paths: &[PathBuf], period: Period) -> anyhow::Result<Past> {
        if !paths.is_empty() {
            return Ok(Past::at(paths.to_vec(), period)?);
        }
        let recording = self.load()?.0.recording.ok_or_else(|| {
            usage("name a recording or saved text, or with --fs a file system whose configuration has `recording`")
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
    /// Expands node sets to at least one host, and makes sure that this process can carry them.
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
            .with_context(|| format!("asking {} hosts", hosts.len()))?;
        Ok(hosts)
    }

    /// As [`Connection::hosts`], for the node sets under `key` in the configuration.
    pub fn configured_hosts(&self, key: &str, node_sets: &[String]) -> anyhow::Result<Vec<String>> {
        self.hosts(node_sets)
            .map_err(|why| match why.is::<Usage>() {
                true => self.config.fault(key, why),
                false => why,
            })
    }
}

//! Real servers: those that are named, or those of a mount point.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use lltop_collect::discover::{self, FileSystem, Topology};
use lltop_collect::live::{self, Collector};
use lltop_collect::lookup::Polling;
use lltop_collect::reduce;

use super::clients::Clients;
use super::finish::Naming;
use super::{Frames, Purpose};
use crate::cli::connection::{Connection, ConnectionArgs};
use crate::cli::reading::{ReadingArgs, Source};
use crate::failure::usage;

#[derive(Debug, Clone, Args)]
pub struct ServerArgs {
    /// A Lustre mount point (it starts with /), or servers as node sets: oss[1-5] mds1 @group; with --source clients, clients
    #[arg(value_name = "MOUNT|SERVERS")]
    pub targets: Vec<String>,

    #[command(flatten)]
    pub reading: ReadingArgs,

    /// Filter answers with awk on the server: auto (large servers), always or never [default: auto]
    #[arg(long, value_name = "WHEN", help_heading = "Reading")]
    pub reduce: Option<reduce::Mode>,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

pub enum Servers {
    Named(Vec<String>),
    Discovered(FileSystem, Topology),
}

impl ServerArgs {
    pub fn reduce(&self, connection: &Connection) -> anyhow::Result<reduce::Mode> {
        let mode = self.reduce.or(connection.config.reduce).unwrap_or_default();
        if mode == reduce::Mode::Always && !connection.connector.options().persist {
            return Err(usage(
                "reducing needs a lasting connection: drop --no-persist, or use --reduce auto",
            ));
        }
        Ok(mode)
    }

    /// Connects to no server.
    pub async fn find(&self, connection: &Connection) -> anyhow::Result<Servers> {
        let config = &connection.config;
        let mount = match (self.targets.as_slice(), &config.servers, &config.mount) {
            ([only], ..) if only.starts_with('/') => PathBuf::from(only),
            (several, ..) if several.iter().any(|target| target.starts_with('/')) => {
                return Err(usage("give one mount point, or only servers"));
            }
            ([], Some(servers), _) => {
                return (connection.configured_hosts("servers", servers)).map(Servers::Named);
            }
            ([], None, Some(mount)) => mount.clone(),
            ([], None, None) => {
                return Err(usage(
                    "name a mount point or servers, as in `lltop /mnt/fs` or `lltop oss[1-5] mds1`; `lltop demo` needs no Lustre, and --help has more",
                ));
            }
            (servers, ..) => return Ok(Servers::Named(connection.hosts(servers)?)),
        };
        let fs = discover::find(&mount).await?;
        let topology = discover::discover(&fs, &connection.nid_map).await?;
        connection
            .connector
            .make_room_for(topology.hosts()?.len())?;
        if live::hosts_of(&topology, &self.reading.selection()).is_empty() {
            bail!(
                "{} has no server with the chosen targets; check --ost and --mdt",
                fs.name
            );
        }
        Ok(Servers::Discovered(fs, topology))
    }

    /// Starts reading. Call it inside the runtime.
    pub async fn open(&self, connection: Connection, purpose: Purpose) -> anyhow::Result<Frames> {
        let limits = purpose.scheduler_limits();
        let naming = Naming::of(
            &self.reading,
            &connection.config,
            connection.nid_map.clone(),
            Polling {
                interval: self.reading.interval(),
                min_gap: limits.min_gap,
            },
        )?;
        // The first frame can name a node's job only if the scheduler listed it before the baseline.
        if let Some(lookup) = naming.lookup().filter(|_| purpose.reads_jobs()) {
            lookup.wait_for_scheduler(limits.first_answer).await;
        }
        let options = live::Options {
            connector: connection.connector.clone(),
            interval: self.reading.interval(),
            timeout: connection.timeout,
            start: purpose.start(),
            selection: self.reading.selection(),
            jobs: purpose.job_use(),
            reduce: self.reduce(&connection)?,
        };
        if self.reading.source == Source::Clients {
            let clients = Clients::find(self, &connection).await?;
            return Ok(clients.open(connection, options, naming, purpose));
        }
        let servers = self.find(&connection).await?;
        let mount = match &servers {
            Servers::Named(_) => None,
            Servers::Discovered(fs, _) => Some(fs.mount.clone()),
        };
        let (title, collector) = match servers {
            Servers::Named(hosts) => (
                self.connection.site.fs.clone().unwrap_or_default(),
                Collector::of_servers(&hosts, options),
            ),
            Servers::Discovered(fs, topology) => (
                fs.name.clone(),
                Collector::of_mount(fs, &topology, connection.nid_map, options),
            ),
        };
        let mut frames = Frames::new(title, collector, connection.connector, naming, purpose);
        frames.mount = mount;
        Ok(frames)
    }
}

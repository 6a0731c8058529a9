//! Real clients: those that are named, or else this machine.

use std::path::Path;

use lltop_collect::clients::{Collector, Node};
use lltop_collect::{discover, live};
use lltop_transport::{Connector, Options};

use super::finish::Naming;
use super::servers::ServerArgs;
use super::{Frames, Purpose};
use crate::cli::connection::Connection;
use crate::failure::usage;

pub struct Clients {
    pub nodes: Vec<Node>,
    pub connector: Connector,
    /// The file system of the mount point that was given.
    fs: Option<String>,
}

impl Clients {
    /// Connects to no node.
    pub async fn find(args: &ServerArgs, connection: &Connection) -> anyhow::Result<Self> {
        let config = &connection.config;
        let hosts = match (args.targets.as_slice(), &config.clients) {
            ([only], _) if only.starts_with('/') => {
                return Self::this_machine(Some(Path::new(only)), args, connection).await;
            }
            (several, _) if several.iter().any(|target| target.starts_with('/')) => {
                return Err(usage(
                    "give one mount point, or only clients; --filter fs=NAME picks a file system",
                ));
            }
            ([], None) => {
                return Self::this_machine(config.mount.as_deref(), args, connection).await;
            }
            ([], Some(sets)) => connection.configured_hosts("clients", sets)?,
            (sets, _) => connection.hosts(sets)?,
        };
        Ok(Self {
            nodes: hosts.into_iter().map(Node::from).collect(),
            connector: connection.connector.clone(),
            fs: None,
        })
    }

    async fn this_machine(
        mount: Option<&Path>,
        args: &ServerArgs,
        connection: &Connection,
    ) -> anyhow::Result<Self> {
        let fs = match mount {
            Some(mount) => Some(discover::find(mount).await?.name),
            None => None,
        };
        let node = Node {
            name: nix::unistd::gethostname()?.to_string_lossy().into_owned(),
            host: "localhost".to_owned(),
        };
        // The configuration's remote shell is for other machines.
        let remote_shell = args.connection.remote_shell.as_ref();
        let connector = Connector::new(Options {
            remote_shell: remote_shell.map(|shell| shell.0.clone()),
            ..connection.connector.options().clone()
        });
        Ok(Self {
            nodes: vec![node],
            connector,
            fs,
        })
    }

    /// Starts reading. Call it inside the runtime.
    pub fn open(
        self,
        connection: Connection,
        mut options: live::Options,
        naming: Naming,
        purpose: Purpose,
    ) -> Frames {
        options.connector = self.connector.clone();
        options.selection.fs.clone_from(&self.fs);
        let collector = Collector::new(&self.nodes, connection.nid_map, &options);
        let title = self.fs.unwrap_or_default();
        Frames::new(title, collector, self.connector, naming, purpose)
    }
}

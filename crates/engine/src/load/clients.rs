//! Real clients: those that are named, or else this machine.

use std::path::Path;

use lltop_collect::live::NamedHost;
use lltop_collect::nid_map::NidMap;
use lltop_collect::{discover, live};

use super::feed::LoadFeed;
use super::finish::Naming;
use crate::error::Error;
use crate::purpose::Purpose;

/// The clients to poll.
pub struct Clients {
    pub nodes: Vec<NamedHost>,
    /// The file system of the mount point that was given.
    fs: Option<String>,
}

impl Clients {
    /// These hosts, with every file system that they mount.
    pub fn named(hosts: &[String]) -> Self {
        Self {
            nodes: hosts.iter().cloned().map(NamedHost::from).collect(),
            fs: None,
        }
    }

    /// This machine, limited to the file system at `mount` if one is given.
    pub async fn this_machine(mount: Option<&Path>) -> Result<Self, Error> {
        let fs = match mount {
            Some(mount) => Some(discover::find(mount).await?.name),
            None => None,
        };
        let name = nix::unistd::gethostname().map_err(std::io::Error::from)?;
        let node = NamedHost {
            name: name.to_string_lossy().into_owned(),
            host: "localhost".to_owned(),
        };
        Ok(Self {
            nodes: vec![node],
            fs,
        })
    }

    /// Starts reading. Call it inside the runtime.
    pub fn open(
        self,
        nid_map: NidMap,
        mut options: live::LoadOptions,
        naming: Naming,
        purpose: Purpose,
    ) -> LoadFeed {
        options.selection.fs.clone_from(&self.fs);
        let driver = live::clients(&self.nodes, nid_map, &options);
        let title = self.fs.unwrap_or_default();
        LoadFeed::new(title, driver, options.connector, naming, purpose)
    }
}

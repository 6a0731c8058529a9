//! The nodes of `doctor`, `logs` and `nodes`, which may be given as a mount point or by `--fs`.

use std::path::Path;

use lltop_engine::map;

use super::connection::Connection;
use super::servers::is_path;

impl Connection {
    /// `arguments` as node sets. Each mount point is replaced by its file system's servers.
    pub fn node_sets(&self, arguments: &[String]) -> anyhow::Result<Vec<String>> {
        let mut sets = Vec::new();
        for argument in arguments {
            if is_path(argument) {
                sets.extend(map::servers(Path::new(argument), &self.nid_map)?);
            } else {
                sets.push(argument.clone());
            }
        }
        Ok(sets)
    }

    /// The configuration's `servers`, or else those of its `mount`.
    pub fn configured_servers(&self) -> anyhow::Result<Vec<String>> {
        Ok(match (&self.config.servers, &self.config.mount) {
            (Some(sets), _) => sets.clone(),
            (None, Some(mount)) => map::servers(mount, &self.nid_map)?,
            (None, None) => Vec::new(),
        })
    }

    /// The configuration's clients and servers.
    pub fn configured_nodes(&self) -> anyhow::Result<Vec<String>> {
        let clients = self.config.clients.clone().unwrap_or_default();
        Ok([clients, self.configured_servers()?].concat())
    }

    /// The error for a section `[fs.NAME]` that names no node.
    pub fn no_nodes_in(&self, fs: &str) -> anyhow::Error {
        let why = "it has no `mount`, `servers` or `clients`; add one, or name the nodes";
        self.config.invalid_value(&format!("[fs.{fs}]"), why)
    }
}

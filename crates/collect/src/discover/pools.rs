//! Which pools each OST is in.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::pools::{parse_members, parse_names};
use lltop_transport::local;

use super::file_system::{DEADLINE, FileSystem};

/// The pools of each target that is in one.
pub type Pools = BTreeMap<String, BTreeSet<String>>;

/// `lfs pool_list` failed.
#[derive(Debug, thiserror::Error)]
#[error("lfs pool_list: {0}")]
pub struct PoolListError(String);

/// Reads the pools of `fs`.
pub async fn pools(fs: &FileSystem) -> Result<Pools, PoolListError> {
    let mut pools = Pools::new();
    let names = pool_list(&fs.name).await?;
    for name in parse_names(&names, &fs.name) {
        let members = pool_list(&format!("{}.{name}", fs.name)).await?;
        for target in parse_members(&members) {
            pools
                .entry(target.to_owned())
                .or_default()
                .insert(name.to_owned());
        }
    }
    Ok(pools)
}

/// Given a name and not a path, `lfs` reads parameters and does not touch the mount.
async fn pool_list(name: &str) -> Result<String, PoolListError> {
    match local::run("lfs", &["pool_list", name], DEADLINE).await {
        Ok(output) if output.reply.status == 0 => Ok(output.text().into_owned()),
        Ok(output) => Err(PoolListError(output.reply.complaint())),
        Err(fault) => Err(PoolListError(fault.to_string())),
    }
}

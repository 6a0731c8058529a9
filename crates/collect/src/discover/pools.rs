//! Which pools each OST is in.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::name::TargetName;
use lltop_transport::local;

use super::{DEADLINE, FileSystem};

/// The pools of each target that is in one.
pub type Pools = BTreeMap<String, BTreeSet<String>>;

/// The pools of `fs`, or why they cannot be read.
pub async fn pools(fs: &FileSystem) -> Result<Pools, String> {
    let mut pools = Pools::new();
    let prefix = format!("{}.", fs.name);
    let names = pool_list(&fs.name).await?;
    for (pool, name) in names
        .lines()
        .filter_map(|line| Some((line.trim(), line.trim().strip_prefix(&prefix)?)))
    {
        let members = pool_list(pool).await?;
        let targets = members
            .lines()
            .filter_map(|line| line.trim().strip_suffix("_UUID"));
        for target in targets.filter(|target| TargetName::parse(target).is_some()) {
            pools
                .entry(target.to_owned())
                .or_default()
                .insert(name.to_owned());
        }
    }
    Ok(pools)
}

/// Given a name and not a path, `lfs` reads parameters and leaves the mount alone.
async fn pool_list(name: &str) -> Result<String, String> {
    match local::run("lfs", &["pool_list", name], DEADLINE).await {
        Ok(output) if output.reply.status == 0 => Ok(output.text().into_owned()),
        Ok(output) => Err(format!("lfs pool_list: {}", output.reply.complaint())),
        Err(fault) => Err(format!("lfs pool_list: {fault}")),
    }
}

//! Which Lustre file system a path is on.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lltop_lustre::import::Import;
use lltop_lustre::mounts::{self, Mount};
use lltop_transport::{Fault, local};

use super::error::Error;

/// The time limit of a local `lfs` or `lctl`.
pub(super) const DEADLINE: Duration = Duration::from_secs(5);

/// A mounted file system. It is found once, and its servers are then looked up repeatedly.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileSystem {
    /// Its Lustre name.
    pub name: String,
    /// Its mount point.
    pub mount: PathBuf,
    /// Which of several mounts with this name is meant, if `lfs getname` was used.
    pub instance: Option<String>,
    /// Each management server's NIDs, which show the networks that it is on.
    pub mgs: Vec<Vec<String>>,
}

/// The file system that `path` is on.
pub async fn find(path: &Path) -> Result<FileSystem, Error> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mounts = mount_table();
    match listed(&mounts, &path) {
        Some(fs) => Ok(fs),
        None => find_with_lfs(&path, &mounts).await,
    }
}

/// The file systems that this machine has mounted, each with the first of its mount points.
pub fn mounted() -> Vec<FileSystem> {
    distinct(&mount_table())
}

fn mount_table() -> Vec<Mount> {
    let table = std::fs::read("/proc/mounts").unwrap_or_default();
    mounts::parse(&String::from_utf8_lossy(&table))
}

fn distinct(mounts: &[Mount]) -> Vec<FileSystem> {
    let mut seen = BTreeSet::new();
    let clients = mounts.iter().filter_map(|it| Some((it, it.client()?)));
    clients
        .filter(|(_, client)| seen.insert((client.fs.clone(), client.mgs.clone())))
        .map(|(mount, client)| FileSystem {
            name: client.fs,
            mount: mount.point.clone().into(),
            instance: None,
            mgs: client.mgs,
        })
        .collect()
}

fn listed(mounts: &[Mount], path: &Path) -> Option<FileSystem> {
    let mount = mounts::containing(mounts, path)?;
    let client = mount.client()?;
    // Two file systems may share a name, and then only `lfs` knows which devices are whose.
    let has_namesake = mounts
        .iter()
        .filter_map(Mount::client)
        .any(|other| other.fs == client.fs && other.mgs != client.mgs);
    (!has_namesake).then(|| FileSystem {
        name: client.fs,
        mount: mount.point.clone().into(),
        instance: None,
        mgs: client.mgs,
    })
}

async fn find_with_lfs(path: &Path, mounts: &[Mount]) -> Result<FileSystem, Error> {
    let path = mounts::normalize(path);
    let not_lustre = |cause| Error::NotLustre {
        path: path.clone(),
        cause,
        mounted: mounts
            .iter()
            .filter(|mount| mount.client().is_some())
            .map(|mount| mount.point.clone())
            .collect(),
    };
    let output = match local::run("lfs", &[OsStr::new("getname"), path.as_os_str()], DEADLINE).await
    {
        Ok(output) => output,
        Err(Fault::Timeout(_)) => return Err(Error::MountHangs(path)),
        Err(fault) => return Err(not_lustre(fault.to_string())),
    };
    let names = mounts::parse_getname(&output.text());
    let is_only = names.len() == 1;
    let holds_path = |name: &mounts::Name| {
        name.point
            .as_ref()
            .is_some_and(|point| path.starts_with(point))
    };
    let name = names
        .into_iter()
        .filter(|name| is_only || holds_path(name))
        .max_by_key(|name| name.point.as_ref().map(String::len))
        .ok_or_else(|| not_lustre(format!("lfs getname: {}", output.reply.complaint())))?;
    Ok(FileSystem {
        name: name.fs,
        mount: name.point.map_or(path, PathBuf::from),
        instance: Some(name.instance),
        mgs: Vec::new(),
    })
}

impl FileSystem {
    /// Keeps this file system's client devices: not another's, and not those of a server.
    pub fn devices(&self, mut imports: Vec<Import>) -> Vec<Import> {
        let instance_of = |import: &Import| {
            let name = import.name().filter(|name| name.name.fs == self.name)?;
            name.instance.map(String::from)
        };
        let mut instances: BTreeSet<_> = imports.iter().filter_map(instance_of).collect();
        // A remount changes the instance, which matters only if there is a choice.
        if let Some(wanted) = self.instance.as_ref().filter(|_| instances.len() > 1) {
            instances.retain(|instance| instance == wanted);
        }
        imports.retain(|import| {
            instance_of(import).is_some_and(|instance| instances.contains(&instance))
        });
        imports
    }
}

#[cfg(test)]
mod tests {
    use lltop_lustre::import;

    use super::*;

    #[test]
    fn a_name_that_two_file_systems_share_is_left_to_lfs() {
        let mounts = mounts::parse(
            "192.0.2.1@tcp:/fsx /a lustre rw 0 0\n192.0.2.2@tcp:/fsx /b lustre rw 0 0\n\
             192.0.2.3@tcp:/labfs /c lustre rw 0 0\n192.0.2.3@tcp:/labfs/sub /d lustre rw 0 0\n",
        );
        assert_eq!(listed(&mounts, Path::new("/a")), None);
        let points = Vec::from_iter(distinct(&mounts).into_iter().map(|fs| fs.mount));
        assert_eq!(points, ["/a", "/b", "/c"].map(PathBuf::from));
        let fs = listed(&mounts, Path::new("/d/x/")).unwrap();
        assert_eq!(
            (fs.name.as_str(), fs.mount.as_path()),
            ("labfs", Path::new("/d"))
        );
    }

    #[test]
    fn only_the_devices_of_that_mount_are_kept() {
        let imports = import::parse(
            "osc.fs-OST0000-osc-ffff000000000001.active=1\nosc.fs-OST0001-osc-ffff000000000002.active=1\n\
             osc.fs-2-OST0002-osc-ffff000000000003.active=1\nosc.fs-OST0003-osc-MDT0000.active=1\n",
        );
        let targets = |instance: Option<&str>| {
            let fs = FileSystem {
                name: "fs".into(),
                mount: "/fs".into(),
                instance: instance.map(String::from),
                mgs: Vec::new(),
            };
            fs.devices(imports.clone())
                .iter()
                .map(|import| import.target().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(targets(None), ["fs-OST0000", "fs-OST0001"]);
        assert_eq!(targets(Some("ffff000000000002")), ["fs-OST0001"]);
    }
}

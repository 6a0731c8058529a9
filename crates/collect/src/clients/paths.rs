//! Which path each mount has. `/proc/mounts` names no instance, and `lfs getname`, which does,
//! opens each mount and so can hang: it runs only where the table is ambiguous.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_lustre::mounts;
use lltop_model::mount::pod;

use super::identity::MountInstance;

#[derive(Debug, Default)]
pub(crate) struct Paths {
    /// `None` for a mount that has no path of its own here.
    settled: BTreeMap<MountInstance, Option<Arc<str>>>,
}

impl Paths {
    /// Takes the node's mounts and its mount table, and returns whether some paths are still unknown.
    pub fn update(&mut self, instances: &[MountInstance], table: &str) -> bool {
        let listed: Vec<_> = mounts::parse(table)
            .into_iter()
            .filter_map(|mount| Some((mount.client()?.fs, mount.point)))
            .collect();
        let is_listed = |path: &str| listed.is_empty() || listed.iter().any(|(_, it)| it == path);
        self.settled.retain(|instance, path| {
            instances.contains(instance) && path.as_deref().is_none_or(is_listed)
        });
        for instance in instances {
            let is_only = || instances.iter().filter(|it| fs(it) == fs(instance)).count() == 1;
            let points = listed
                .iter()
                .filter(|(name, _)| Some(name.as_str()) == fs(instance));
            let points: Vec<_> = points.map(|(_, point)| point.as_str()).collect();
            if !points.is_empty() && is_only() {
                self.settled.insert(instance.clone(), own_path(&points));
            }
        }
        instances
            .iter()
            .any(|instance| !self.settled.contains_key(instance))
    }

    /// Takes the whole output of `lfs getname`.
    pub fn learn(&mut self, instances: &[MountInstance], getname: &str) {
        let names = mounts::parse_getname(getname);
        for instance in instances {
            let points: Vec<_> = names
                .iter()
                .filter(|name| {
                    mounts::split_instance(&instance.0) == Some((&name.fs, &name.instance))
                })
                .filter_map(|name| name.point.as_deref())
                .collect();
            self.settled.insert(instance.clone(), own_path(&points));
        }
    }

    pub fn of(&self, instance: &str) -> Option<Arc<str>> {
        let mut settled = self.settled.iter();
        settled
            .find(|((name, _), _)| **name == *instance)?
            .1
            .clone()
    }
}

fn fs(instance: &MountInstance) -> Option<&str> {
    mounts::split_instance(&instance.0).map(|(fs, _)| fs)
}

/// Bind mounts share the counters of the first, so one pod must not be charged for others.
fn own_path(points: &[&str]) -> Option<Arc<str>> {
    let first = *points.first()?;
    let is_its_own = pod(first).is_none() || points.iter().all(|it| pod(it) == pod(first));
    is_its_own.then(|| first.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str = "fsx-ffff8880000a0000";
    const B: &str = "fsx-ffff8880000b0000";

    fn table(points: &[&str]) -> String {
        let line = |point| format!("192.0.2.1@tcp:/fsx {point} lustre rw 0 0\n");
        points.iter().map(line).collect()
    }

    #[test]
    fn two_mounts_of_one_file_system_are_never_guessed() {
        let mut paths = Paths::default();
        assert!(!paths.update(&[(A.into(), 1)], &table(&["/a"])));
        let both = [(A.into(), 1), (B.into(), 2)];
        assert!(paths.update(&both, &table(&["/a", "/b"])));
        assert_eq!([paths.of(A), paths.of(B)], [Some("/a".into()), None]);
        paths.learn(&both, &format!("{A} /a\n{B} /b\n"));
        assert_eq!(paths.of(B), Some("/b".into()));

        let remounted = [(A.into(), 1), (B.into(), 3)];
        assert!(paths.update(&remounted, &table(&["/a", "/c"])));
        assert_eq!(paths.of(B), None);
    }

    #[test]
    fn a_mount_that_pods_share_is_none_of_theirs() {
        let mut paths = Paths::default();
        let points = ["/k/pods/1/volumes/x/mount", "/k/pods/2/volumes/x/mount"];
        assert!(!paths.update(&[(A.into(), 1)], &table(&points)));
        assert_eq!(paths.of(A), None);
    }
}

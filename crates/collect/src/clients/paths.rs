//! Which path each mount has. `/proc/mounts` names no instance, and `lfs getname`, which does,
//! opens each mount and so can hang: it runs only where the table is ambiguous.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_lustre::mounts;
use lltop_model::mount::pod;

use super::identity::MountInstance;

#[derive(Debug, Default)]
pub(crate) struct Paths {
    /// `None` for a mount that has no path of its own here.
    settled: BTreeMap<MountInstance, Option<Arc<str>>>,
    /// Every path at which each mount is seen, bind mounts included.
    points: BTreeMap<MountInstance, Vec<String>>,
    /// The same at the previous reading. Their traffic may be in this one.
    earlier_points: BTreeMap<MountInstance, Vec<String>>,
    /// The file system and path of each pod's volume that `lfs getname` has yet to assign.
    unassigned: BTreeSet<(String, String)>,
    /// The paths of the last mount table.
    listed: BTreeSet<String>,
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
        self.earlier_points.clone_from(&self.points);
        self.points
            .retain(|instance, _| instances.contains(instance));
        (self.points.values_mut()).for_each(|points| points.retain(|it| is_listed(it)));
        let is_new = |it: &&(String, String)| pod(&it.1).is_some() && !self.listed.contains(&it.1);
        self.unassigned
            .extend(listed.iter().filter(is_new).cloned());
        self.unassigned.retain(|it| listed.contains(it));
        self.listed = listed.iter().map(|it| it.1.clone()).collect();
        for instance in instances {
            let is_only = || instances.iter().filter(|it| fs(it) == fs(instance)).count() == 1;
            let points = listed
                .iter()
                .filter(|(name, _)| Some(name.as_str()) == fs(instance));
            let points: Vec<_> = points.map(|(_, point)| point.as_str()).collect();
            if !points.is_empty() && is_only() {
                self.settle(instance, &points);
                self.unassigned
                    .retain(|it| Some(it.0.as_str()) != fs(instance));
            }
        }
        !self.unassigned.is_empty()
            || instances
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
            self.settle(instance, &points);
        }
        self.unassigned.clear();
    }

    fn settle(&mut self, instance: &MountInstance, points: &[&str]) {
        self.settled.insert(instance.clone(), own_path(points));
        self.points.insert(
            instance.clone(),
            points.iter().map(|&it| it.to_owned()).collect(),
        );
    }

    /// The paths at which a mount was seen at this reading or the one before. It is empty while a
    /// new pod may have been bound to it.
    pub fn points_of(&self, instance: &str) -> Vec<String> {
        let all = self.points.iter().chain(&self.earlier_points);
        let own = all.filter(|(it, _)| *it.0 == *instance);
        let points = Vec::from_iter(own.flat_map(|it| it.1).cloned());
        let fs = mounts::split_instance(instance).map(|it| it.0);
        // A driver binds pods to a mount outside of any pod, never to another pod's.
        let is_in_doubt = points.iter().any(|it| pod(it).is_none())
            && self.unassigned.iter().any(|it| Some(it.0.as_str()) == fs);
        if is_in_doubt { Vec::new() } else { points }
    }

    /// The uids of the pods that have a mount.
    pub fn pods(&self) -> BTreeSet<String> {
        let points = self
            .points
            .values()
            .chain(self.earlier_points.values())
            .flatten();
        points.filter_map(|it| pod(it)).map(str::to_owned).collect()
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
    fn a_pod_that_joins_or_leaves_a_mount_is_never_charged_to_the_others() {
        let [one, two] = ["/k/pods/1/volumes/x/mount", "/k/pods/2/volumes/x/mount"];
        let (mut paths, both) = (Paths::default(), [(A.into(), 1), (B.into(), 2)]);
        let getname = format!("{A} /globalmount\n{A} {one}\n{B} /b\n");
        let (alone, shared) = (
            table(&["/globalmount", one, "/b"]),
            table(&["/globalmount", one, "/b", two]),
        );
        assert!(paths.update(&both, &alone));
        paths.learn(&both, &getname);
        assert!(!paths.update(&both, &alone));
        assert!(paths.update(&both, &shared));
        assert!(paths.points_of(A).is_empty());
        paths.learn(&both, &format!("{getname}{A} {two}\n"));
        let mut has_two_after_it_left = || {
            paths.update(&both, &alone);
            paths.points_of(A).contains(&two.to_owned())
        };
        assert_eq!(
            [has_two_after_it_left(), has_two_after_it_left()],
            [true, false]
        );
    }

    #[test]
    fn a_mount_that_pods_share_is_none_of_theirs() {
        let mut paths = Paths::default();
        let points = ["/k/pods/1/volumes/x/mount", "/k/pods/2/volumes/x/mount"];
        assert!(!paths.update(&[(A.into(), 1)], &table(&points)));
        assert_eq!(paths.of(A), None);
    }
}

//! A target's quota accounting. The users share its used space in fixed proportions.

use super::params::Params;
use crate::model::cluster::Cluster;
use crate::site::demand::User;

impl Cluster {
    pub(super) fn add_accounting<'a>(&'a self, index: usize, now: f64, params: &mut Params<'a>) {
        // Each user has a group of their own, and three users share a project.
        let own: fn(u32) -> u32 = |uid| uid;
        let tables = [
            ("user", "usr", own),
            ("group", "grp", own),
            ("project", "prj", |uid| 100 + uid % 4),
        ];
        for (owner, title, id_of) in tables {
            let name = format!("{}.quota_slave.acct_{owner}", self.targets[index].osd());
            params.computed(name, move || {
                let mut ids = std::collections::BTreeMap::<u32, [u64; 2]>::new();
                for (uid, inodes, kib) in self.usage_by_user(index, now) {
                    let sum = ids.entry(id_of(uid)).or_default();
                    *sum = [sum[0] + inodes, sum[1] + kib];
                }
                ids.iter().fold(format!("{title}_accounting:"), |text, (id, [inodes, kib])| {
                    format!("{text}\n- id:      {id}\n  usage:   {{ inodes: {inodes:12}, kbytes: {kib:12} }}")
                })
            });
        }
    }

    /// The uid, inodes and KiB of each user.
    fn usage_by_user(&self, index: usize, now: f64) -> Vec<(u32, u64, u64)> {
        let space = self.space(index, now);
        let added = |uid| self.added_kib(index, now, uid);
        let settled_kib = (space.total_kib - space.free_kib).saturating_sub(added(None));
        let inodes = space.total_inodes - space.free_inodes;
        let weights = User::ALL.map(|user| u64::from(user.uid * 5 % 13 + 1).pow(2));
        let whole: u64 = weights.iter().sum();
        let users = User::ALL.iter().zip(weights);
        users
            .map(|(user, weight)| {
                (
                    user.uid,
                    inodes / whole * weight,
                    settled_kib / whole * weight + added(Some(user.uid)),
                )
            })
            .collect()
    }
}

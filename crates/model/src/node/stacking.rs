//! Interfaces and block devices whose traffic also passes through another one, or never leaves
//! the node. Totals leave them out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::subsystem::Subsystem;

/// Each virtual item, with the items directly beneath it as far as they are known.
pub type Stacking = BTreeMap<Arc<str>, Vec<Arc<str>>>;

pub const LOOPBACK: &str = "lo";

const VIRTUAL_INTERFACES: [&str; 27] = [
    "bond", "team", "br", "virbr", "vmbr", "docker", "podman", "veth", "vlan", "macv", "ipvl",
    "tun", "tap", "vnet", "cni", "cali", "cilium", "lxc", "flannel", "kube", "vxlan", "genev",
    "gre", "ovs", "wg", "dummy", "ifb",
];
/// Device mapper (LVM, multipath), software RAID, ZFS volumes and the like.
const VIRTUAL_DISKS: [&str; 8] = [
    "dm-", "md", "loop", "zd", "bcache", "drbd", "emcpower", "Vx",
];

/// Infers the stacking from the device names, for when `/sys` was not read.
pub fn stacking_by_name(source: Subsystem, items: &[&str]) -> Stacking {
    let starts_with = |item: &str, starts: &[&str]| starts.iter().any(|it| item.starts_with(it));
    let mut stacking = Stacking::new();
    for &item in items {
        if source == Subsystem::Disk {
            if starts_with(item, &VIRTUAL_DISKS) {
                stacking.entry(item.into()).or_default();
            } else if let Some(namespace) = nvme_namespace(item) {
                let paths = stacking.entry(namespace.into()).or_default();
                paths.push(item.into());
            }
        // An IPoIB child such as `ib0.8001` has its own queues, and its parent counts none of it.
        } else if source == Subsystem::Net && !item.starts_with("ib") {
            let parent = item.rsplit_once('.').map(|(parent, _)| Arc::from(parent));
            if parent.is_some() || item == LOOPBACK || starts_with(item, &VIRTUAL_INTERFACES) {
                stacking.insert(item.into(), Vec::from_iter(parent));
            }
        }
    }
    stacking
}

/// `nvme0n1` for its path `nvme0c2n1`.
fn nvme_namespace(path: &str) -> Option<String> {
    let (subsystem, rest) = path.strip_prefix("nvme")?.split_once('c')?;
    Some(format!("nvme{subsystem}n{}", rest.split_once('n')?.1))
}

/// The rows that add up with nothing counted twice: the physical ones or, where there are none,
/// those with no other row beneath them.
pub(super) fn distinct<'a, Row>(
    mut rows: Vec<Row>,
    item: impl Fn(&Row) -> &'a str,
    stacking: &Stacking,
) -> Vec<Row> {
    let is_physical = |row: &Row| !stacking.contains_key(item(row));
    if rows.iter().any(is_physical) {
        rows.retain(is_physical);
        return rows;
    }
    let present = BTreeSet::from_iter(rows.iter().map(&item));
    let has_row_beneath = |item: &str| {
        let (mut open, mut seen) = (vec![item], BTreeSet::new());
        while let Some(upper) = open.pop() {
            for lower in stacking.get(upper).into_iter().flatten() {
                if present.contains(&**lower) {
                    return true;
                }
                if seen.insert(lower) {
                    open.push(lower);
                }
            }
        }
        false
    };
    rows.retain(|row| !has_row_beneath(item(row)));
    rows
}

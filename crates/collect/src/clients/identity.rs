//! Detects when two nodes show the same mount: they are one machine under two names, or containers
//! on one kernel. A mount's name does not prove it. It is a kernel address, and machines that boot
//! alike often get the same one.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use super::response::MountText;

/// A mount's name and `start_time`, which together distinguish it from an earlier one of that name.
pub(crate) type MountInstance = (Arc<str>, u64);

#[derive(Debug, Clone, Default)]
pub(crate) struct Identity {
    pub instance: Arc<str>,
    pub uuid: Option<Arc<str>>,
    /// 0 before Lustre 2.15.2.
    start_ns: u64,
    /// A hash of the time and the counters of this reading, which a copy of saved text repeats.
    digest: Option<u64>,
}

/// Two machines can mount, or be read, within the same second, but not the same nanosecond.
fn is_precise(time_ns: u64) -> bool {
    !time_ns.is_multiple_of(1_000_000_000)
}

impl Identity {
    pub fn of(instance: Arc<str>, text: &MountText) -> Self {
        let first = text.calls.iter().chain(text.counter_files()).next();
        let snapshot_ns = first.and_then(|it| it.record.snapshot_ns);
        let digest = snapshot_ns.filter(|&ns| is_precise(ns)).map(|_| {
            let mut hasher = foldhash::fast::FixedState::default().build_hasher();
            for file in text.counter_files() {
                file.record.snapshot_ns.hash(&mut hasher);
                for counter in &file.record.counters {
                    (counter.count, counter.sum).hash(&mut hasher);
                }
            }
            hasher.finish()
        });
        Self {
            instance,
            uuid: text.uuid.clone(),
            start_ns: first.map_or(0, |it| it.record.start_ns),
            digest,
        }
    }

    pub fn birth(&self) -> MountInstance {
        (self.instance.clone(), self.start_ns)
    }

    /// `nodes` are the names under which the two were read.
    pub fn is_same(&self, other: &Self, nodes: [&str; 2]) -> bool {
        if self.instance != other.instance {
            return false;
        }
        if let (Some(ours), Some(theirs)) = (&self.uuid, &other.uuid) {
            return ours == theirs;
        }
        self.start_ns == other.start_ns
            && (is_precise(self.start_ns)
                || (self.digest.is_some() && self.digest == other.digest)
                || is_same_host(nodes.map(host)))
    }
}

fn host(node: &str) -> &str {
    node.rsplit('@').next().unwrap_or(node)
}

fn is_same_host([a, b]: [&str; 2]) -> bool {
    let is_short_for = |short: &str, full: &str| full.split('.').next() == Some(short);
    a.eq_ignore_ascii_case(b) || is_short_for(a, b) || is_short_for(b, a)
}

/// Lowest for the name that a scheduler is most likely to know.
pub(crate) fn name_rank(node: &str) -> (bool, bool) {
    let host = host(node);
    let is_anonymous = host == "localhost" || host.parse::<IpAddr>().is_ok();
    (is_anonymous, node.contains(['@', '.']))
}

/// The mounts that each node's sampler saw last, so that only those in doubt cost another command.
#[derive(Clone, Default)]
pub(crate) struct RecentMounts(Arc<Mutex<BTreeMap<MountInstance, usize>>>);

impl RecentMounts {
    /// Replaces one node's mounts, and returns whether another node shows one that looks the same.
    pub fn replace(&self, before: &[MountInstance], now: &[MountInstance]) -> bool {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for birth in before {
            if let Some(count) = counts.remove(birth).filter(|&count| count > 1) {
                counts.insert(birth.clone(), count - 1);
            }
        }
        let mut is_in_doubt = false;
        for birth in now {
            let count = counts.entry(birth.clone()).or_default();
            *count += 1;
            is_in_doubt |= *count > 1;
        }
        is_in_doubt
    }
}

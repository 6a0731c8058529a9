//! Looked-up names, as they were when a frame was made, and the joins that they allow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use crate::jobid::{self, Format, Parts};

/// The host, user and job names that lltop looked up, and the formats of job ids.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Names {
    /// How job ids are split. If empty, the common formats are used.
    pub jobid_formats: Vec<Format>,
    /// Host name by NID.
    pub hosts: BTreeMap<Arc<str>, Arc<str>>,
    /// User name by uid.
    pub users: BTreeMap<Arc<str>, Arc<str>>,
    /// The scheduler's jobs, by the id that job statistics carry.
    pub jobs: BTreeMap<Arc<str>, Arc<Job>>,
    /// Nodes on which a job is not known to have run for the whole of the frame's period. Their
    /// clients' traffic is assigned to no job.
    pub uncertain_nodes: BTreeSet<Arc<str>>,
}

/// What the scheduler reports about a job.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Job {
    /// The id that people use, where it differs: `36_1` for an array task.
    pub alias: Option<String>,
    /// The owner's numeric user id.
    pub uid: Option<Arc<str>>,
    /// The owner's user name.
    pub user: Option<Arc<str>>,
    /// The account that the job runs under.
    pub account: Option<String>,
    /// The name that the user gave the job.
    pub name: Option<String>,
    /// The nodes that it runs on. Empty once it has ended, so that their later traffic is not
    /// attributed to it.
    pub nodes: Vec<Arc<str>>,
    /// Slurm reported it, so Slurm's commands apply to it.
    pub is_from_slurm: bool,
}

/// The job and user that a job id belongs to.
#[derive(Debug, Clone, Copy)]
pub struct JobOwner<'a> {
    /// The id's job part, else the whole id.
    pub job: &'a str,
    /// From the id, else from the scheduler.
    pub uid: Option<&'a str>,
    /// The fields of the id itself.
    pub parts: Parts<'a>,
    /// The scheduler's record of the job, unless the id names a different user.
    pub scheduled: Option<&'a Job>,
}

impl Names {
    /// Splits a job id, and looks its job up in the scheduler's records.
    pub fn owner<'a>(&'a self, id: &'a str) -> JobOwner<'a> {
        let parts = jobid::split(id, &self.jobid_formats);
        let job = parts.job.unwrap_or(id);
        // Another cluster on the same file system may use the same job number.
        let scheduled = self.jobs.get(job).map(Arc::as_ref).filter(|scheduled| {
            parts
                .uid
                .zip(scheduled.uid.as_deref())
                .is_none_or(|(in_id, known)| in_id == known)
        });
        JobOwner {
            job,
            uid: parts.uid.or_else(|| scheduled?.uid.as_deref()),
            parts,
            scheduled,
        }
    }

    /// The smallest subset that names and joins these clients and job ids as the full set would.
    pub fn needed_for(&self, clients: &BTreeSet<&str>, ids: &BTreeSet<&str>) -> Self {
        let placement = Placement::new(self);
        let (mut jobs, mut nodes, mut uids) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for owner in ids.iter().map(|id| self.owner(id)) {
            jobs.insert(owner.job);
            nodes.extend(owner.parts.host.map(short_name));
            uids.extend(owner.uid);
        }
        jobs.extend(clients.iter().flat_map(|client| placement.jobs_on(client)));
        for job in jobs.iter().filter_map(|id| self.jobs.get(*id)) {
            nodes.extend(job.nodes.iter().map(|node| short_name(node)));
            uids.extend(job.uid.as_deref());
        }
        // Idle jobs still show that a node is shared, and that there is a scheduler.
        let neighbours = nodes
            .iter()
            .filter_map(|node| placement.jobs_by_node.get(node));
        jobs.extend(neighbours.flatten());
        let running = self.jobs.iter().find(|(_, job)| !job.nodes.is_empty());
        jobs.extend(running.map(|(id, _)| &**id));
        let kept = jobs.iter().filter_map(|id| self.jobs.get(*id));
        let uncertain_nodes = (kept.flat_map(|job| &job.nodes))
            .filter(|node| self.uncertain_nodes.contains(*node))
            .cloned()
            .collect();
        let nids = nodes
            .iter()
            .filter_map(|node| placement.nids_by_node.get(node));
        let nids = nids.flatten().chain(clients).copied().collect();

        fn only<V: Clone>(
            all: &BTreeMap<Arc<str>, V>,
            keys: BTreeSet<&str>,
        ) -> BTreeMap<Arc<str>, V> {
            let found = keys.into_iter().filter_map(|key| all.get_key_value(key));
            found
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        }
        Self {
            jobid_formats: self.jobid_formats.clone(),
            hosts: only(&self.hosts, nids),
            users: only(&self.users, uids),
            jobs: only(&self.jobs, jobs),
            uncertain_nodes,
        }
    }

    /// Roughly the memory that the names use. Each scheduler response allocates all of its jobs
    /// again.
    pub fn size_bytes(&self) -> usize {
        const ENTRY: usize = 48;
        let job = |job: &Arc<Job>| size_of::<Job>() + (4 + job.nodes.len()) * ENTRY;
        (self.hosts.len() + self.users.len() + self.uncertain_nodes.len()) * ENTRY
            + self.jobs.values().map(job).sum::<usize>()
    }

    /// Whether any job has nodes, so that clients' traffic can be attributed to jobs.
    pub fn has_running_jobs(&self) -> bool {
        self.jobs.values().any(|job| !job.nodes.is_empty())
    }
}

/// An index from clients to nodes, and from nodes to the jobs that run on them.
#[derive(Debug, Default)]
pub struct Placement<'a> {
    jobs_by_node: HashMap<&'a str, Vec<&'a str>>,
    nids_by_node: HashMap<&'a str, Vec<&'a str>>,
    hosts: Option<&'a BTreeMap<Arc<str>, Arc<str>>>,
}

impl<'a> Placement<'a> {
    /// Builds the index. Nodes in [`Names::uncertain_nodes`] get no jobs.
    pub fn new(names: &'a Names) -> Self {
        let mut placement = Self {
            hosts: Some(&names.hosts),
            ..Self::default()
        };
        for (id, job) in &names.jobs {
            for node in &job.nodes {
                placement
                    .jobs_by_node
                    .entry(short_name(node))
                    .or_default()
                    .push(id);
            }
        }
        for node in &names.uncertain_nodes {
            placement.jobs_by_node.remove(short_name(node));
        }
        for (nid, host) in &names.hosts {
            for node in spellings(host) {
                placement.nids_by_node.entry(node).or_default().push(nid);
            }
        }
        placement
    }

    /// The jobs that run on a client. A scheduler may know it by name, NID or address.
    pub fn jobs_on(&self, client: &str) -> &[&'a str] {
        let host = self
            .hosts
            .and_then(|hosts| hosts.get(client))
            .map_or(client, |host| host);
        let address = client
            .split('@')
            .next()
            .filter(|address| address.contains(['.', ':']));
        // A node may be given as `user@host`. No NID starts with a letter, unless it is IPv6.
        let host = match host.split_once('@') {
            Some((user, node)) if user.starts_with(char::is_alphabetic) && !user.contains(':') => {
                node
            }
            _ => host,
        };
        let mut candidates = spellings(host).chain([client]).chain(address);
        candidates
            .find_map(|node| self.jobs_by_node.get(node))
            .map_or(&[], Vec::as_slice)
    }

    /// A node's NID, where it has exactly one.
    pub fn nid_of(&self, node: &str) -> Option<&'a str> {
        match self.nids_by_node.get(short_name(node))?.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether a node's traffic can be identified, and all of it belongs to one job.
    pub fn is_exclusive(&self, node: &str) -> bool {
        let node = short_name(node);
        let is_identifiable = self.nids_by_node.contains_key(node) || is_address(node);
        is_identifiable
            && self
                .jobs_by_node
                .get(node)
                .is_some_and(|jobs| jobs.len() == 1)
    }
}

fn is_address(host: &str) -> bool {
    host.contains('@') || host.parse::<std::net::IpAddr>().is_ok()
}

pub(crate) fn short_name(host: &str) -> &str {
    if is_address(host) {
        host
    } else {
        host.split('.').next().unwrap_or(host)
    }
}

/// What a scheduler most likely calls a host.
pub fn node_name(host: &str) -> &str {
    spellings(host).last().unwrap_or(host)
}

/// The node names that a host name may mean: `n01-ib0.site` is also `n01`.
fn spellings(host: &str) -> impl Iterator<Item = &str> {
    const INTERFACES: [&str; 9] = [
        "ib", "hsn", "opa", "eth", "lnet", "data", "hs", "roce", "ipoib",
    ];
    let short = short_name(host);
    let bare = short.rsplit_once('-').filter(|(_, suffix)| {
        INTERFACES.contains(&suffix.trim_end_matches(|c: char| c.is_ascii_digit()))
    });
    [short].into_iter().chain(bare.map(|(node, _)| node))
}

//! What a cluster is made of, and the names that it knows.

use super::flow::{Flow, Step};
use super::{Event, JobIds, Spec};

/// Servers, targets, clients and jobs refer to each other by their place in these lists.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub spec: Spec,
    pub servers: Vec<Server>,
    /// MDTs, then OSTs.
    pub targets: Vec<Target>,
    /// Compute nodes first, then the login node, then the servers as each other's clients.
    pub clients: Vec<Client>,
    pub jobs: Vec<Job>,
    /// What goes wrong, and when. Tests may add their own.
    pub events: Vec<Event>,
    /// What a monitor should name first; `None` where all is well.
    pub culprit: Option<Culprit>,
    /// How long an ended job stays in `job_stats`, in seconds.
    pub job_cleanup_s: f64,
    pub(super) mixes: Vec<Vec<Step>>,
    /// Places in `clients`, in the order in which a glob lists their NIDs.
    pub(super) by_nid: Vec<usize>,
    /// Every export has a past on all its counters, as on a server that has run for months.
    pub(super) worn: bool,
}

#[derive(Clone, Debug)]
pub struct Server {
    pub name: String,
    pub nid: String,
    pub is_mds: bool,
    /// The mean time that a request waits for a thread.
    pub wait_us: u64,
}

#[derive(Clone, Debug)]
pub struct Target {
    /// `demo-OST0003`
    pub name: String,
    pub is_mdt: bool,
    /// Where it is mounted until it fails over.
    pub server: usize,
    /// The time of its requests, as a multiple of a sound target's. The disk takes the excess.
    pub slowness: u64,
    /// The share of its space that is used.
    pub fill: f64,
    /// Ordered by job, then client.
    pub(super) flows: Vec<Flow>,
}

#[derive(Clone, Debug)]
pub struct Client {
    pub nid: String,
    pub host: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Node,
    Server(usize),
    /// `0@lo`
    Loopback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User {
    pub uid: u32,
    pub name: &'static str,
    pub account: &'static str,
}

#[derive(Clone, Debug)]
pub struct Job {
    /// The scheduler's number; `None` for a program that someone started by hand.
    pub id: Option<u32>,
    pub user: User,
    pub name: &'static str,
    pub nodes: Vec<usize>,
    pub start: f64,
    /// Infinite for a job that never ends.
    pub end: f64,
    /// The id that it sends instead of the usual one.
    pub own_id: Option<&'static [u8]>,
}

/// The cause of a scenario's trouble, in the terms of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// `metadata_storm`
    pub kind: &'static str,
    /// A place in [`Cluster::jobs`]; `None` where no job is to blame.
    pub job: Option<usize>,
    /// Targets, or servers for `queueing`.
    pub places: Vec<String>,
}

impl Cluster {
    pub const FILE_SYSTEM: &str = "demo";

    /// When the targets were mounted.
    pub(super) const BOOT: f64 = -86_400.0;

    pub const USERS: [User; 12] = [
        user(1001, "climate1", "climate"),
        user(1002, "genomics1", "genomics"),
        user(1003, "cfd1", "engineering"),
        user(1004, "astro1", "astronomy"),
        user(1005, "chem1", "chemistry"),
        user(1006, "mltrain1", "ml"),
        user(1007, "seismic1", "geoscience"),
        user(1008, "climate2", "climate"),
        user(1009, "lattice1", "physics"),
        user(1010, "genomics2", "genomics"),
        user(1011, "fusion1", "physics"),
        user(1012, "imaging1", "medicine"),
    ];

    pub fn server(&self, name: &str) -> Option<usize> {
        self.servers.iter().position(|server| server.name == name)
    }

    /// What the scheduler lists at `now`.
    pub fn scheduled(&self, now: f64) -> impl Iterator<Item = &Job> {
        let running = move |job: &&Job| job.id.is_some() && (job.start..job.end).contains(&now);
        self.jobs.iter().filter(running)
    }

    /// The host names of a job's nodes.
    pub fn hosts_of<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a str> {
        job.nodes
            .iter()
            .map(|&node| self.clients[node].host.as_str())
    }

    /// The id on the requests that `job` sends from `client`.
    pub fn job_id(&self, job: usize, client: usize) -> Option<Vec<u8>> {
        let job = &self.jobs[job];
        let (uid, host) = (job.user.uid, &self.clients[client].host);
        match (self.spec.job_ids, job.own_id, job.id) {
            (JobIds::Off, ..) => None,
            (_, Some(own), _) => Some(own.to_vec()),
            (_, None, None) => Some(format!("{}.{uid}", job.name).into()),
            (JobIds::Plain, None, Some(id)) => Some(id.to_string().into()),
            (JobIds::Compound, None, Some(id)) => Some(format!("{id}:{uid}:{host}").into()),
        }
    }

    /// The places in `clients` of those that have an export on `target`, in a glob's order.
    pub(super) fn exports(&self, target: usize) -> impl Iterator<Item = usize> {
        let target = &self.targets[target];
        self.by_nid
            .iter()
            .copied()
            .filter(move |&client| match self.clients[client].role {
                Role::Node => true,
                Role::Server(server) if target.is_mdt => server != target.server,
                Role::Server(server) => self.servers[server].is_mds,
                Role::Loopback => target.is_mdt,
            })
    }
}

const fn user(uid: u32, name: &'static str, account: &'static str) -> User {
    User { uid, name, account }
}

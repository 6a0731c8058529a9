//! The complete description of a site.

use std::ops::Range;

use super::demand::{Flow, Job, JobIds, Mix, Step, User, Wave};
use super::fault::{Fault, FaultKind};
use super::hardware::{Client, Role, Server, Target};
use super::version::Version;

/// Hardware, demand and faults. Its parts refer to each other by their index in these lists.
///
/// Start from [`Site::idle`] or [`Site::new`], change any field, and then solve it with
/// [`Cluster::from_site`](crate::Cluster::from_site).
#[derive(Clone, Debug)]
pub struct Site {
    /// The date of second 0, in seconds since 1970.
    pub epoch: f64,
    /// When the hosts booted and the targets were mounted.
    pub boot: f64,
    /// The Lustre release of the servers, and of most clients.
    pub version: Version,
    /// How jobs label their requests.
    pub job_ids: JobIds,
    /// How long a job stays in `job_stats` after it ends, in seconds.
    pub job_cleanup_s: f64,
    /// Each MDS, then each OSS.
    pub servers: Vec<Server>,
    /// The MDTs, then the OSTs.
    pub targets: Vec<Target>,
    /// The nodes, then the servers as each other's clients, then `0@lo`.
    pub clients: Vec<Client>,
    /// Every job: past, present and future.
    pub jobs: Vec<Job>,
    /// The request mixes that flows refer to.
    pub mixes: Vec<Mix>,
    /// All demand.
    pub flows: Vec<Flow>,
    /// All faults, in any order.
    pub faults: Vec<Fault>,
    /// The site is solved again whenever a job starts or ends. If this is set, that waits for the
    /// next multiple of this many seconds, which keeps a site with very many jobs cheap.
    pub solve_interval_s: Option<f64>,
    /// If set, every node's exports start with counts from earlier use.
    pub history: Option<History>,
    /// What a monitor should report first about a built-in scenario.
    pub expected_finding: Option<ExpectedFinding>,
}

/// The past use of the exports, as on servers that have run for months.
#[derive(Clone, Debug)]
pub struct History {
    /// Seeds the random counts.
    pub seed: u64,
    /// What each node has done on each OST, for up to 20,000 s.
    pub on_ost: &'static [Step],
    /// The same for each MDT.
    pub on_mdt: &'static [Step],
}

/// The cause of a scenario's problem, in the terms of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpectedFinding {
    /// The kind of finding, such as `metadata_storm`.
    pub kind: &'static str,
    /// The job that is responsible, if one is.
    pub job: Option<usize>,
    /// The names of the targets, or of the server for a finding about one.
    pub places: Vec<String>,
}

/// A machine that commands can be run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Server(usize),
    Node(usize),
}

impl Site {
    /// The name of the file system.
    pub const FILE_SYSTEM: &str = "demo";

    /// The indexes of the MDTs.
    pub fn mdts(&self) -> Range<usize> {
        0..self.targets.partition_point(|target| target.is_mdt)
    }

    /// The indexes of the OSTs.
    pub fn osts(&self) -> Range<usize> {
        self.mdts().end..self.targets.len()
    }

    /// The clients that are not servers.
    pub fn nodes(&self) -> impl Iterator<Item = &Client> {
        self.clients.iter().filter(|it| it.role == Role::Node)
    }

    /// The names of all machines: the servers, then the nodes.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        let servers = self.servers.iter().map(|server| server.name.as_str());
        servers.chain(self.nodes().map(|node| node.host.as_str()))
    }

    /// The index of the server called `name`.
    pub fn server(&self, name: &str) -> Option<usize> {
        self.servers.iter().position(|server| server.name == name)
    }

    /// The jobs that the scheduler lists at `now`.
    pub fn scheduled(&self, now: f64) -> impl Iterator<Item = &Job> {
        let is_listed = move |job: &&Job| job.id.is_some() && job.is_running(now);
        self.jobs.iter().filter(is_listed)
    }

    /// The host names of a job's nodes.
    pub fn hosts_of<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a str> {
        job.nodes.iter().map(|&node| &*self.clients[node].host)
    }

    /// The id on the requests that `job` sends from `client`.
    pub fn job_id(&self, job: usize, client: usize) -> Option<Vec<u8>> {
        let job = &self.jobs[job];
        let (uid, host) = (job.user.uid, &self.clients[client].host);
        match (self.job_ids, job.own_id, job.id) {
            (JobIds::Off, ..) => None,
            (_, Some(own), _) => Some(own.to_vec()),
            (_, None, None) => Some(format!("{}.{uid}", job.name).into()),
            (JobIds::Plain, None, Some(id)) => Some(id.to_string().into()),
            (JobIds::Compound, None, Some(id)) => Some(format!("{id}:{uid}:{host}").into()),
        }
    }

    /// Adds a scheduled job without any load, and returns its index. Job numbers start at 1001.
    pub fn add_job(
        &mut self,
        name: &'static str,
        user: User,
        nodes: impl IntoIterator<Item = usize>,
        during: Range<f64>,
    ) -> usize {
        let index = self.jobs.len();
        self.jobs.push(Job {
            id: Some(1001 + index as u32),
            user,
            name,
            nodes: nodes.into_iter().collect(),
            start: during.start,
            end: during.end,
            own_id: None,
        });
        index
    }

    /// Makes each node of `job` do `mix`, spread evenly over `targets`.
    ///
    /// # Panics
    ///
    /// If the site has no such job.
    pub fn add_load(&mut self, job: usize, targets: impl IntoIterator<Item = usize>, mix: Mix) {
        let (targets, mix) = (Vec::from_iter(targets), self.add_mix(mix));
        for &client in &self.jobs[job].nodes {
            self.flows.extend(targets.iter().map(|&target| Flow {
                target,
                client,
                job: Some(job),
                mix,
                scale: 1.0 / targets.len() as f64,
                wave: Wave::FLAT,
            }));
        }
    }

    /// Adds a mix for flows to refer to, and returns its index.
    pub fn add_mix(&mut self, mix: Mix) -> usize {
        self.mixes.push(mix);
        self.mixes.len() - 1
    }

    /// Makes the flows so far uneven: nodes differ by up to 15%, a node's targets by up to 10%,
    /// and the flows of each mix share a [`Wave`].
    pub fn add_noise(&mut self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let is_one_node = |a: &Flow, b: &Flow| (a.mix, a.client) == (b.mix, b.client);
        for of_mix in self.flows.chunk_by_mut(|a, b| a.mix == b.mix) {
            let wave = Wave::random(&mut random);
            for of_node in of_mix.chunk_by_mut(is_one_node) {
                let pace = 0.85 + 0.3 * random.f64();
                for flow in of_node {
                    flow.scale *= pace * (0.9 + 0.2 * random.f64());
                    flow.wave = wave;
                }
            }
        }
    }

    pub(crate) fn host(&self, name: &str) -> Option<Host> {
        let is_it = |it: &Client| it.host == name && it.role == Role::Node;
        let node = || self.clients.iter().position(is_it).map(Host::Node);
        self.server(name).map(Host::Server).or_else(node)
    }

    /// The index of a host among the clients.
    pub(crate) fn as_client(&self, host: Host) -> Option<usize> {
        match host {
            Host::Node(node) => Some(node),
            Host::Server(server) => {
                (self.clients.iter()).rposition(|it| it.role == Role::Server(server))
            }
        }
    }

    pub(crate) fn version_of(&self, host: Host) -> Version {
        match host {
            Host::Node(node) => self.clients[node].version.unwrap_or(self.version),
            Host::Server(_) => self.version,
        }
    }

    /// The client that `host` is, if it is a node.
    pub(crate) fn node(&self, host: Host) -> Option<&Client> {
        match host {
            Host::Node(node) => Some(&self.clients[node]),
            Host::Server(_) => None,
        }
    }

    /// The kinds of the faults that are present at the time `at`.
    pub(crate) fn active_faults(&self, at: f64) -> impl Iterator<Item = FaultKind> {
        let active = self.faults.iter().filter(move |fault| fault.is_active(at));
        active.map(|fault| fault.kind)
    }

    /// When `flow` starts and ends.
    pub(crate) fn lifetime(&self, flow: &Flow) -> Range<f64> {
        match flow.job.map(|job| &self.jobs[job]) {
            Some(job) => job.start.max(self.boot)..job.end,
            None => self.boot..f64::INFINITY,
        }
    }

    pub(crate) fn has_fault(&self, kind: FaultKind, at: f64) -> bool {
        self.active_faults(at).any(|active| active == kind)
    }

    /// The time `at` in nanoseconds since 1970.
    pub(crate) fn date_ns(&self, at: f64) -> u64 {
        // One float cannot hold a date to the nanosecond, so the two are added as integers.
        let [epoch, at] = [self.epoch, at].map(|seconds| (seconds * 1e6).round() as i64);
        (epoch.saturating_add(at).max(0) as u64).saturating_mul(1000)
    }

    /// The time `at` in whole seconds since 1970.
    pub(crate) fn date_s(&self, at: f64) -> u64 {
        self.date_ns(at) / 1_000_000_000
    }
}

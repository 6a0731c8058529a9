//! A site under construction, and the harmless load that most scenarios share.

use std::ops::Range;

use crate::site::demand::{Flow, Mix, Step, User, Wave};
use crate::site::description::{ExpectedFinding, Host, Site};
use crate::site::fault::{Fault, FaultKind};
use crate::site::op::Op;

pub(super) const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;
/// When the problem of a scenario began.
pub(super) const INCIDENT_START: f64 = -900.0;

const JOB_NAMES: [&str; 9] = [
    "ocean", "assemble", "airfoil", "nbody", "md-run", "train", "migrate", "qcd", "plasma",
];

pub(super) struct Draft {
    pub site: Site,
    pub random: fastrand::Rng,
    /// The index of the login node. The compute nodes come before it.
    pub login: usize,
    /// When new jobs start. They share one time, because each new time is a phase to solve.
    pub job_start: f64,
    pub next_job_id: u32,
}

impl Draft {
    pub fn new(mut site: Site, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        for target in &mut site.targets {
            target.used_share += 0.04 * random.f64();
        }
        Self {
            login: site.nodes().count() - 1,
            job_start: -7200.0,
            next_job_id: random.u32(4000..9000),
            site,
            random,
        }
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random.f64()
    }

    /// Adds a scheduled job that never ends. The users take turns.
    pub fn job(&mut self, name: &'static str, nodes: Range<usize>) -> usize {
        let user = User::ALL[(self.next_job_id as usize + 7) % User::ALL.len()];
        let job = self
            .site
            .add_job(name, user, nodes, self.job_start..f64::INFINITY);
        self.site.jobs[job].id = Some(self.next_job_id);
        self.next_job_id += 1;
        job
    }

    /// Each node of `job` does `steps`, with at most `concurrency` requests in flight to each target.
    pub fn load(&mut self, job: usize, targets: Range<usize>, concurrency: f64, steps: &[Step]) {
        let mix = Mix::new(concurrency * targets.len() as f64, steps);
        self.site.add_load(job, targets, mix);
    }

    /// Adds a load without a job, in which `client` does all of `steps` on each of `targets`.
    pub fn load_without_job(&mut self, client: usize, targets: Range<usize>, steps: &[Step]) {
        let mix = self.site.add_mix(Mix::new(8.0, steps));
        let flow = |target| Flow {
            target,
            client,
            job: None,
            mix,
            scale: 1.0,
            wave: Wave::FLAT,
        };
        self.site.flows.extend(targets.map(flow));
    }

    /// The first MDS as a client.
    pub fn mds_client(&self) -> usize {
        self.site
            .as_client(Host::Server(0))
            .unwrap_or(self.login + 1)
    }

    /// The MDS polls every target for its free space.
    pub fn add_server_traffic(&mut self) {
        let (steps, loopback) = ([Step::new(Op::Statfs, 0.2)], self.site.clients.len() - 1);
        self.load_without_job(loopback, self.site.mdts(), &steps);
        self.load_without_job(self.mds_client(), self.site.osts(), &steps);
    }

    /// Adds a fault that began at [`INCIDENT_START`] and does not end.
    pub fn fault(&mut self, kind: FaultKind) {
        self.site.faults.push(Fault::since(kind, INCIDENT_START));
    }

    /// Sets `max_rpcs_in_flight` on every client.
    pub fn tune_clients(&mut self, max_rpcs_in_flight: u32) {
        for client in &mut self.site.clients {
            client.max_rpcs_in_flight = max_rpcs_in_flight;
        }
    }

    pub fn one_of(&mut self, targets: Range<usize>) -> Range<usize> {
        let target = self.random.usize(targets);
        target..target + 1
    }

    pub fn expect(&mut self, kind: &'static str, job: Option<usize>, targets: Range<usize>) {
        let places = self.site.targets[targets]
            .iter()
            .map(|it| it.name.clone())
            .collect();
        self.site.expected_finding = Some(ExpectedFinding { kind, job, places });
    }

    /// Fills `nodes` with jobs that stripe widely and use the MDTs evenly.
    pub fn ordinary_jobs(&mut self, mut nodes: Range<usize>, intensity: f64) {
        let widest = (self.login / 9).max(3);
        while !nodes.is_empty() {
            let width = self.random.usize(widest / 2 + 1..=widest).min(nodes.len());
            let name = JOB_NAMES[self.site.jobs.len() % JOB_NAMES.len()];
            let job = self.job(name, nodes.start..nodes.start + width);
            self.ordinary_load(job, intensity);
            nodes.start += width;
        }
    }

    /// At `intensity` 1, each node moves about 50 MiB and opens about 6 files a second.
    pub fn ordinary_load(&mut self, job: usize, intensity: f64) {
        let mib_per_s = intensity * self.between(30.0, 70.0);
        let written = self.between(0.05, 0.95);
        let size = [1, 1, 2, 4][self.random.usize(..4)];
        let requests = mib_per_s / size as f64;
        let data = [
            Step::io(Op::Write, requests * written, size * MIB),
            Step::io(Op::Read, requests * (1.0 - written), size * MIB),
            Step::new(Op::Punch, 0.3),
            Step::new(Op::Enqueue, requests / 20.0),
            Step::new(Op::Cancel, requests / 50.0),
        ];
        self.load(job, self.site.osts(), 1.0, &data);
        let opens = intensity * self.between(3.0, 9.0);
        let metadata = [
            Step::new(Op::Open, opens),
            Step::new(Op::Close, opens),
            Step::new(Op::Mknod, opens * written / 2.0),
            Step::new(Op::Getattr, opens * 2.0),
            Step::new(Op::Setattr, opens / 8.0),
            Step::new(Op::Rename, opens / 20.0),
            Step::new(Op::Enqueue, opens * 3.2),
            Step::new(Op::Cancel, opens / 4.0),
        ];
        self.load(job, self.site.mdts(), 1.0, &metadata);
    }

    /// Someone copies files on the login node, outside the scheduler.
    pub fn login_copy(&mut self) {
        let job = self.job("rsync", self.login..self.login + 1);
        self.site.jobs[job].id = None;
        self.ordinary_load(job, 0.3);
    }

    /// Ordinary jobs on every node, and the copy on the login node.
    pub fn fill_with_jobs(&mut self, intensity: f64) {
        self.ordinary_jobs(0..self.login, intensity);
        self.login_copy();
    }

    pub fn busy(&mut self) {
        let intensity = self.between(2.0, 4.0);
        self.fill_with_jobs(intensity);
    }

    pub fn quiet(&mut self) {
        let job = self.job("editor", self.login..self.login + 1);
        self.site.jobs[job].id = None;
        let (lookups, writes) = (self.between(2.0, 12.0), self.between(0.5, 3.0));
        self.load(
            job,
            0..1,
            1.0,
            &[
                Step::new(Op::Getattr, lookups),
                Step::new(Op::Enqueue, lookups),
            ],
        );
        let ost = self.one_of(self.site.osts());
        self.load(job, ost, 1.0, &[Step::io(Op::Write, writes, 8 * KIB)]);
    }

    /// Jobs 1001 to 1003 write 400 MiB/s, read 160 MiB/s and make 200 getattrs a second.
    pub fn steady(&mut self) {
        self.next_job_id = 1001;
        let writer = self.job("writer", 0..4);
        let writes = [Step::io(Op::Write, 100.0, MIB), Step::new(Op::Enqueue, 8.0)];
        self.load(writer, self.site.osts(), 8.0, &writes);
        let reader = self.job("reader", 4..6);
        self.load(
            reader,
            self.site.osts(),
            8.0,
            &[Step::io(Op::Read, 80.0, MIB)],
        );
        let lister = self.job("lister", 6..7);
        self.load(
            lister,
            0..1,
            8.0,
            &[Step::new(Op::Getattr, 200.0), Step::new(Op::Enqueue, 200.0)],
        );
    }
}

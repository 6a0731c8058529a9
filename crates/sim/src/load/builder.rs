//! Lays out a cluster's hosts and targets, and gives stories the means to load it.

use std::f64::consts::TAU;
use std::net::Ipv4Addr;
use std::ops::Range;

use super::flow::{Flow, Step, Wave};
use super::{Client, Cluster, Job, Op, Role, Server, Spec, Target};

pub(super) const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;

pub(super) const fn step(op: Op, per_s: f64, usecs: u64) -> Step {
    Step {
        op,
        per_s,
        bytes: 0,
        usecs,
    }
}

/// Reads or writes on a sound OST, where each request takes 300 µs and moves 500 MB a second.
pub(super) const fn io(op: Op, per_s: f64, bytes: u64) -> Step {
    Step {
        op,
        per_s,
        bytes,
        usecs: 300 + bytes / 500,
    }
}

pub(super) struct Builder {
    pub cluster: Cluster,
    pub random: fastrand::Rng,
    pub mdts: Range<usize>,
    pub osts: Range<usize>,
    /// The login node's place among the clients; the compute nodes come before it.
    pub login: usize,
    next_job_id: u32,
}

impl Cluster {
    pub fn new(spec: Spec) -> Self {
        Builder::telling(spec).finish()
    }

    /// The same story and, for so many seconds, ten short jobs a second beside it.
    pub fn with_passing_jobs(spec: Spec, seconds: usize) -> Self {
        let mut builder = Builder::telling(spec);
        builder.passing_jobs(seconds);
        builder.finish()
    }
}

impl Builder {
    fn telling(spec: Spec) -> Self {
        let scenario = spec.scenario;
        let mut builder = Self::new(spec);
        builder.servers_poll_each_other();
        scenario.tell(&mut builder);
        builder
    }

    fn finish(mut self) -> Cluster {
        for target in &mut self.cluster.targets {
            target.flows.sort_by_key(|flow| (flow.job, flow.client));
        }
        self.cluster
    }

    fn new(mut spec: Spec) -> Self {
        let mut random = fastrand::Rng::with_seed(spec.seed);
        let (least_clients, least_osts, least_oss) = spec.scenario.least_size();
        let size = &mut spec.size;
        // The upper limits are those of the address ranges and of a target's four hex digits.
        size.clients = size.clients.clamp(least_clients, 120_000);
        size.osts = size.osts.clamp(least_osts, 0xffff);
        size.oss = size.oss.clamp(least_oss, size.osts.min(4000));
        size.mdts = size.mdts.clamp(1, 0xffff);
        size.mds = size.mds.clamp(1, size.mdts.min(1000));

        let mut servers = Vec::new();
        let mut targets = Vec::new();
        for (is_mds, hosts, count) in [(true, size.mds, size.mdts), (false, size.oss, size.osts)] {
            let (host, kind) = if is_mds {
                ("mds", "MDT")
            } else {
                ("oss", "OST")
            };
            targets.extend((0..count).map(|index| Target {
                name: format!("{}-{kind}{index:04x}", Cluster::FILE_SYSTEM),
                is_mdt: is_mds,
                server: servers.len() + index * hosts / count,
                slowness: 1,
                fill: if is_mds { 0.2 } else { 0.55 } + 0.1 * random.f64(),
                flows: Vec::new(),
            }));
            for number in 1..=hosts {
                servers.push(Server {
                    name: format!("{host}{number}"),
                    nid: nid(Ipv4Addr::new(198, 19, 224, 1), servers.len()),
                    is_mds,
                    wait_us: if spec.scenario.waves() {
                        random.u64(40..160)
                    } else {
                        100
                    },
                });
            }
        }

        let login = size.clients - 1;
        let digits = login.to_string().len();
        let mut clients: Vec<_> = (0..size.clients)
            .map(|node| Client {
                nid: nid(Ipv4Addr::new(198, 18, 0, 1), node),
                host: if node == login {
                    "login1".into()
                } else {
                    format!("n{:0digits$}", node + 1)
                },
                role: Role::Node,
            })
            .collect();
        clients.extend(servers.iter().enumerate().map(|(place, server)| Client {
            nid: server.nid.clone(),
            host: server.name.clone(),
            role: Role::Server(place),
        }));
        clients.push(Client {
            nid: "0@lo".into(),
            host: "localhost".into(),
            role: Role::Loopback,
        });
        let mut by_nid: Vec<_> = (0..clients.len()).collect();
        by_nid.sort_by_key(|&client| &clients[client].nid);

        Self {
            mdts: 0..size.mdts,
            osts: size.mdts..targets.len(),
            login,
            next_job_id: if spec.scenario.waves() {
                random.u32(4000..9000)
            } else {
                1001
            },
            random,
            cluster: Cluster {
                spec,
                servers,
                targets,
                clients,
                jobs: Vec::new(),
                events: Vec::new(),
                culprit: None,
                job_cleanup_s: 600.0,
                mixes: Vec::new(),
                by_nid,
                worn: false,
            },
        }
    }

    /// The first MDS as a client.
    pub fn mds_client(&self) -> usize {
        self.login + 1
    }

    fn servers_poll_each_other(&mut self) {
        if !self.cluster.spec.scenario.waves() {
            return;
        }
        let mix = self.mix(&[step(Op::Statfs, 0.2, 20)]);
        let loopback = self.cluster.clients.len() - 1;
        for target in 0..self.osts.end {
            let client = if self.mdts.contains(&target) {
                loopback
            } else {
                self.mds_client()
            };
            self.flow(
                target,
                Flow {
                    client,
                    job: None,
                    mix,
                    scale: 1.0,
                    wave: Wave::FLAT,
                },
            );
        }
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random.f64()
    }

    pub fn mix(&mut self, steps: &[Step]) -> usize {
        self.cluster.mixes.push(steps.to_vec());
        self.cluster.mixes.len() - 1
    }

    pub fn flow(&mut self, target: usize, flow: Flow) {
        self.cluster.targets[target].flows.push(flow);
    }

    pub fn wave(&mut self) -> Wave {
        Wave {
            depth: self.between(0.1, 0.2),
            speed: TAU / self.between(40.0, 110.0),
            phase: self.between(0.0, TAU),
        }
    }

    /// A scheduled job that began some time ago and never ends. Users take turns.
    pub fn job(&mut self, name: &'static str, nodes: Range<usize>) -> usize {
        let place = self.cluster.jobs.len();
        let start = -f64::from(self.random.u32(900..7200));
        let users = Cluster::USERS.len();
        self.cluster.jobs.push(Job {
            id: Some(self.next_job_id),
            user: Cluster::USERS[(self.next_job_id as usize + 7) % users],
            name,
            nodes: nodes.collect(),
            start,
            end: f64::INFINITY,
            own_id: None,
        });
        self.next_job_id += 1;
        place
    }

    /// Each node of `job` does `steps` every second, spread over `targets`.
    pub fn load(&mut self, job: usize, targets: Range<usize>, steps: &[Step]) {
        let (mix, wave) = (self.mix(steps), self.wave());
        let waves = self.cluster.spec.scenario.waves();
        for client in self.cluster.jobs[job].nodes.clone() {
            let pace = self.between(0.85, 1.15);
            for target in targets.clone() {
                let noise = pace * self.between(0.9, 1.1);
                let (noise, wave) = if waves {
                    (noise, wave)
                } else {
                    (1.0, Wave::FLAT)
                };
                let scale = noise / targets.len() as f64;
                self.flow(
                    target,
                    Flow {
                        client,
                        job: Some(job),
                        mix,
                        scale,
                        wave,
                    },
                );
            }
        }
    }
}

fn nid(first: Ipv4Addr, offset: usize) -> String {
    format!(
        "{}@o2ib",
        Ipv4Addr::from_bits(first.to_bits() + offset as u32)
    )
}

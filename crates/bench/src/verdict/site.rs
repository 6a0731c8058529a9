//! Random hardware, and a background load that it can carry.

use std::ops::{Range, RangeInclusive};

use fastrand::Rng;
use lltop_sim::{Backend, Disk, JobIds, Link, Mix, Op, Site, Size, Step, User, Version};

pub const MIB: u64 = 1 << 20;

/// The nodes below this index are kept free for the jobs of a story.
pub const FREE_NODES: usize = 40;

/// When today's jobs started. Those before them give the counters their history.
const TODAY: f64 = -3600.0;

/// From the 5th to the 95th percentile of a year on NERSC's Cori, rounded outward.
const BYTES_PER_S_AND_OST: RangeInclusive<f64> = 5e6..=2e9;
const METADATA_PER_S: RangeInclusive<f64> = 1_500.0..=100_000.0;

/// The background takes at most this share of the hardware, on average.
const MAX_UTILIZATION: f64 = 0.35;

/// A site with its random numbers, while it is being built.
pub struct Builder {
    pub site: Site,
    pub random: Rng,
    users: u32,
}

impl Builder {
    pub fn new(seed: u64, max_osts: usize) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let osts = log_uniform(&mut random, 2.0..=max_osts as f64 + 0.99) as usize;
        let mds = [1, 1, 2, 4][random.usize(..4)];
        let size = Size {
            mds,
            mdts: mds * random.usize(1..=2),
            oss: osts.div_ceil([1, 2, 4, 8][random.usize(..4)]),
            osts,
            clients: FREE_NODES + random.usize(12..=60),
            ..Size::default()
        };
        let mut site = Site::idle(&size);
        use Version::*;
        site.version = [
            V2_12, V2_14, V2_15, V2_15, V2_15, V2_15, V2_16, V2_16, V2_17, V2_17,
        ][random.usize(..10)];
        site.job_ids = [
            JobIds::Compound,
            JobIds::Compound,
            JobIds::Plain,
            JobIds::Off,
        ][random.usize(..4)];
        site.boot = -log_uniform(&mut random, 20_000.0..=3e6);
        let mut builder = Self {
            site,
            random,
            users: 0,
        };
        builder.choose_hardware();
        builder
    }

    pub fn log_uniform(&mut self, range: RangeInclusive<f64>) -> f64 {
        log_uniform(&mut self.random, range)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    pub fn new_user(&mut self) -> User {
        self.users += 1;
        User {
            uid: 2000 + self.users,
            ..User::ALL[0]
        }
    }

    fn choose_hardware(&mut self) {
        let old_array = Disk {
            access_us: self.log_uniform(4000.0..=12_000.0),
            bytes_per_s: self.log_uniform(4e8..=1.5e9),
            parallelism: self.random.u32(4..=10),
            ..Disk::ARRAY
        };
        let disk = [old_array, Disk::ARRAY, Disk::FLASH][self.random.usize(..3)];
        let backend = if self.chance(0.15) {
            Backend::Zfs
        } else {
            Backend::Ldiskfs
        };
        // The first servers may hold a pool of flash.
        let first_oss = self.site.targets[self.site.osts().start].server;
        let flash_servers = match self.chance(0.25) {
            true => (self.site.servers.len() - first_oss).div_ceil(4),
            false => 0,
        };
        for ost in self.site.osts() {
            let (spread, used_share) =
                (self.log_uniform(0.85..=1.15), self.log_uniform(0.35..=0.85));
            let target = &mut self.site.targets[ost];
            target.disk = if target.server < first_oss + flash_servers {
                Disk::FLASH
            } else {
                disk
            };
            target.disk.access_us *= spread;
            (target.backend, target.used_share) = (backend, used_share);
        }
        let link = Link {
            bytes_per_s: self.log_uniform(5e9..=25e9),
            ..Link::EDR
        };
        let (cpu_slowness, cpus) = (self.log_uniform(0.3..=3.0), self.random.u32(4..=24));
        let threads = [64, 128, 256, 512][self.random.usize(..4)];
        for server in &mut self.site.servers {
            (server.link, server.cpu_slowness, server.threads) = (link, cpu_slowness, threads);
            server.cpus = if server.is_mds { cpus } else { 16 };
        }
        let max_rpcs_in_flight = [8, 32, 64][self.random.usize(..3)];
        for client in &mut self.site.clients {
            (client.link, client.max_rpcs_in_flight) = (link, max_rpcs_in_flight);
        }
    }

    /// Some consecutive OSTs, wrapping round at the end.
    pub fn stripes(&mut self, count: usize) -> Vec<usize> {
        let osts = self.site.osts();
        let first = self.random.usize(..osts.len());
        let indexes = first..first + count.min(osts.len());
        indexes.map(|at| osts.start + at % osts.len()).collect()
    }

    /// Adds the jobs of the past, whose load is from half to twice today's, and perhaps today's.
    pub fn add_background(&mut self, has_jobs_today: bool) {
        let (osts, mdts) = (self.site.osts(), self.site.mdts());
        let oss = &self.site.servers[self.site.targets[osts.start].server];
        let per_oss = osts
            .clone()
            .filter(|&it| self.site.targets[it].server == self.site.targets[osts.start].server);
        let link_share = oss.link.bytes_per_s / per_oss.count() as f64;
        let slowest = self.site.targets[osts.end - 1].disk;
        let request_s = slowest.access_us / 1e6 / f64::from(slowest.parallelism)
            + MIB as f64 / slowest.bytes_per_s;
        let most_bytes = MAX_UTILIZATION * (MIB as f64 / request_s).min(link_share);
        let mds = &self.site.servers[0];
        let servers = self.site.servers.iter().filter(|it| it.is_mds).count() as f64;
        let most_requests =
            MAX_UTILIZATION * servers * f64::from(mds.cpus) / (230e-6 * mds.cpu_slowness);
        let bytes_per_s = self.log_uniform(BYTES_PER_S_AND_OST).min(most_bytes) * osts.len() as f64;
        let nodes = self.site.nodes().count() - FREE_NODES;
        let bytes_per_s = bytes_per_s
            .min(MAX_UTILIZATION * nodes as f64 * self.site.clients[0].link.bytes_per_s / 3.0);
        let requests_per_s = self.log_uniform(METADATA_PER_S).min(most_requests);
        let past = self
            .log_uniform(0.5..=2.0)
            .min(1.2 * most_requests / requests_per_s);
        let boot = self.site.boot;
        self.add_jobs(
            boot..TODAY,
            past * bytes_per_s,
            past * requests_per_s,
            mdts.clone(),
        );
        if has_jobs_today {
            self.add_jobs(TODAY..f64::INFINITY, bytes_per_s, requests_per_s, mdts);
        }
    }

    /// Fills the nodes with jobs of very different sizes.
    fn add_jobs(
        &mut self,
        during: Range<f64>,
        bytes_per_s: f64,
        requests_per_s: f64,
        mdts: Range<usize>,
    ) {
        let (mut nodes, mut jobs) = (FREE_NODES..self.site.nodes().count(), Vec::new());
        let mut user = self.new_user();
        while !nodes.is_empty() {
            let width = self.random.usize(1..=4).min(nodes.len());
            if self.chance(0.7) {
                user = self.new_user();
            }
            let job = (self.site).add_job(
                "ordinary",
                user,
                nodes.start..nodes.start + width,
                during.clone(),
            );
            let weights = [(); 2].map(|()| self.log_uniform(1.0..=20.0));
            jobs.push((job, width as f64, weights));
            nodes.start += width;
        }
        let [all_data, all_metadata] = [0, 1].map(|at| jobs.iter().map(|it| it.2[at]).sum::<f64>());
        let osts = self.site.osts().len();
        for (job, width, [data, metadata]) in jobs {
            let share = data / all_data;
            // A job with a large share of the bandwidth stripes widely, as it must to get it.
            let least = (3.0 * share * osts as f64).max(1.0);
            let count = self.log_uniform(least..=2.0 * least).ceil() as usize;
            let stripes = self.stripes(count);
            let size = [MIB / 4, MIB, MIB, MIB, 4 * MIB][self.random.usize(..5)];
            let per_s = share * bytes_per_s / width / size.max(MIB) as f64;
            let written = 0.1 + 0.8 * self.random.f64();
            let steps = [
                Step::io(Op::Write, per_s * written, size),
                Step::io(Op::Read, per_s * (1.0 - written), size),
                Step::new(Op::Enqueue, per_s / 30.0),
            ];
            let mix = Mix::new(4.0 * stripes.len() as f64, &steps);
            self.site.add_load(job, stripes, mix);

            let per_s = metadata / all_metadata * requests_per_s / width;
            let changes = self.log_uniform(0.01..=0.1);
            let steps = [
                (Op::Open, 0.4),
                (Op::Close, 0.3),
                (Op::Getattr, 0.25),
                (Op::Mknod, changes),
                (Op::Unlink, changes / 2.0),
                (Op::Setattr, 0.02),
                (Op::Enqueue, 0.7),
            ];
            let mix = Mix::new(16.0, &steps.map(|(op, share)| Step::new(op, share * per_s)));
            self.site.add_load(job, mdts.clone(), mix);
        }
    }
}

fn log_uniform(random: &mut Rng, range: RangeInclusive<f64>) -> f64 {
    range.start() * (range.end() / range.start()).powf(random.f64())
}

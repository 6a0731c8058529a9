//! Scenarios with very many exports or jobs, for measuring a monitor.

use std::ops::Range;

use super::draft::{Draft, MIB};
use crate::site::demand::{Flow, JobIds, Mix, Step, User, Wave};
use crate::site::description::{History, Site};
use crate::site::layout::Size;
use crate::site::op::Op;

/// How long each short job runs, and how long it then stays in `job_stats`.
const SHORT_JOB_S: f64 = 4.0;
const SHORT_JOB_CLEANUP_S: f64 = 10.0;

const ALL_ON_OST: &[Step] = &[
    Step::io(Op::Write, 10.0, MIB),
    Step::io(Op::Read, 8.0, MIB),
    Step::new(Op::Getattr, 1.0),
    Step::new(Op::Setattr, 1.0),
    Step::new(Op::Punch, 1.0),
    Step::new(Op::Sync, 1.0),
    Step::new(Op::Statfs, 1.0),
    Step::new(Op::SetInfo, 1.0),
    Step::new(Op::Enqueue, 2.0),
    Step::new(Op::Cancel, 1.0),
    Step::new(Op::BlockingCallback, 0.5),
];

const ALL_ON_MDT: &[Step] = &[
    Step::new(Op::Open, 6.0),
    Step::new(Op::Close, 6.0),
    Step::new(Op::Mknod, 2.0),
    Step::new(Op::Unlink, 1.0),
    Step::new(Op::Mkdir, 1.0),
    Step::new(Op::Rmdir, 1.0),
    Step::new(Op::Rename, 1.0),
    Step::new(Op::Getattr, 12.0),
    Step::new(Op::Setattr, 1.0),
    Step::new(Op::Getxattr, 1.0),
    Step::new(Op::Statfs, 1.0),
    Step::new(Op::Enqueue, 19.0),
    Step::new(Op::Cancel, 2.0),
    Step::new(Op::BlockingCallback, 0.5),
];

impl Site {
    /// Adds ten short jobs a second, from second 0 to `seconds`. Each runs for 4 s on one target,
    /// and leaves `job_stats` 10 s later.
    pub fn add_short_jobs(&mut self, seed: u64, seconds: usize) {
        const PER_S: usize = 10;
        let mut random = fastrand::Rng::with_seed(seed);
        let [on_ost, on_mdt] =
            [ALL_ON_OST, ALL_ON_MDT].map(|steps| self.add_mix(Mix::new(8.0, steps)));
        let compute_nodes = self.nodes().count().saturating_sub(1).max(1);
        self.job_cleanup_s = SHORT_JOB_CLEANUP_S;
        self.solve_interval_s = Some(300.0);
        for turn in 0..seconds * PER_S {
            let job = self.add_task(short_job(turn, PER_S));
            let (client, target) = (random.usize(..compute_nodes), turn % self.targets.len());
            let mix = if self.targets[target].is_mdt {
                on_mdt
            } else {
                on_ost
            };
            self.add_flow(Some(job), client, target, mix);
        }
    }

    fn add_task(&mut self, during: Range<f64>) -> usize {
        self.add_job(
            "task",
            User::ALL[self.jobs.len() % User::ALL.len()],
            [],
            during,
        )
    }

    fn add_flow(&mut self, job: Option<usize>, client: usize, target: usize, mix: usize) {
        if let Some(nodes) = job.map(|job| &mut self.jobs[job].nodes)
            && !nodes.contains(&client)
        {
            nodes.push(client);
        }
        self.flows.push(Flow {
            target,
            client,
            job,
            mix,
            scale: 1.0,
            wave: Wave::FLAT,
        });
    }
}

/// When the job with the number `turn` runs, if `per_s` of them start each second.
fn short_job(turn: usize, per_s: usize) -> Range<f64> {
    let end = (turn as f64 + 0.5) / per_s as f64;
    end - SHORT_JOB_S..end
}

impl Draft {
    /// Gives the servers so much capacity that no size saturates them. Rates then stay as they are
    /// set, and the solver needs few rounds.
    fn remove_bottlenecks(&mut self) {
        const FACTOR: u32 = 10_000;
        for target in &mut self.site.targets {
            target.disk.parallelism *= FACTOR;
            target.disk.bytes_per_s *= f64::from(FACTOR);
        }
        for server in &mut self.site.servers {
            server.cpus *= FACTOR;
            server.io_threads *= FACTOR;
            server.threads *= FACTOR;
            server.link.bytes_per_s *= f64::from(FACTOR);
        }
        for client in &mut self.site.clients {
            client.link.bytes_per_s *= f64::from(FACTOR);
        }
    }

    /// Busy jobs take the busy exports in turn, until all of both have some load. Every other job
    /// has ended, and keeps one record.
    pub(super) fn large(&mut self, size: &Size, seed: u64) {
        self.remove_bottlenecks();
        let site = &mut self.site;
        site.history = Some(History {
            seed,
            on_ost: ALL_ON_OST,
            on_mdt: ALL_ON_MDT,
        });
        site.job_cleanup_s = f64::INFINITY;
        site.job_ids = JobIds::Plain;
        site.solve_interval_s = Some(-self.job_start);
        let on_ost = site.add_mix(Mix::new(
            8.0,
            if size.only_write {
                &ALL_ON_OST[..1]
            } else {
                ALL_ON_OST
            },
        ));
        let on_mdt = site.add_mix(Mix::new(8.0, ALL_ON_MDT));

        let (clients, mdts, osts) = (self.login + 1, site.mdts(), site.osts());
        let busy = |all: usize| ((all as f64 * size.busy_share).round() as usize).min(all);
        let (busy_clients, stripes) = (busy(clients), size.stripes.clamp(1, osts.len()));
        let mut exports = Vec::new();
        for turn in 0..busy_clients {
            let client = turn * clients / busy_clients;
            let ost = |stripe| osts.start + (turn * stripes + stripe) % osts.len();
            exports.extend((0..stripes).map(|stripe| (client, ost(stripe), on_ost)));
            if !size.only_write {
                exports.push((client, turn % mdts.len(), on_mdt));
            }
        }

        let jobs = size.jobs.unwrap_or(0);
        let busy_jobs = if exports.is_empty() { 0 } else { busy(jobs) };
        let mut order =
            Vec::from_iter((0..jobs).map(|_| site.add_task(self.job_start..f64::INFINITY)));
        // Busy jobs are scattered among the ended ones, as they are in a real file.
        self.random.shuffle(&mut order);
        let turns = exports.len().max(busy_jobs);
        for (turn, &(client, target, mix)) in exports.iter().cycle().take(turns).enumerate() {
            let job = turn.checked_rem(busy_jobs).map(|turn| order[turn]);
            site.add_flow(job, client, target, mix);
        }
        for &job in &order[busy_jobs..] {
            site.jobs[job].end = -60.0 - 540.0 * self.random.f64();
            let (client, target) = (job % clients, job % osts.end);
            let mix = if mdts.contains(&target) {
                on_mdt
            } else {
                on_ost
            };
            site.add_flow(Some(job), client, target, mix);
        }
    }

    /// 500 short jobs start each second, each on one OST.
    pub(super) fn churn(&mut self, size: &Size) {
        let (osts, site) = (self.site.osts(), &mut self.site);
        site.job_cleanup_s = SHORT_JOB_CLEANUP_S;
        site.solve_interval_s = Some(60.0);
        let mix = site.add_mix(Mix::new(8.0, &[Step::io(Op::Write, 2.0, MIB)]));
        for turn in 0..size.jobs.unwrap_or(100_000) {
            let job = site.add_task(short_job(turn, 500));
            site.add_flow(
                Some(job),
                turn % self.login,
                osts.start + turn % osts.len(),
                mix,
            );
        }
    }
}

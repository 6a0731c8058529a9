//! The scenarios that measure a monitor instead of telling a story.

use super::builder::{Builder, MIB, io, step};
use super::flow::{Flow, Step};
use super::{JobIds, Op};

const ALL_ON_OST: &[Step] = &[
    io(Op::Write, 10.0, MIB),
    io(Op::Read, 8.0, MIB),
    step(Op::Getattr, 1.0, 12),
    step(Op::Setattr, 1.0, 40),
    step(Op::Punch, 1.0, 90),
    step(Op::Sync, 1.0, 800),
    step(Op::Statfs, 1.0, 6),
    step(Op::SetInfo, 1.0, 9),
    step(Op::Enqueue, 2.0, 0),
    step(Op::Cancel, 1.0, 0),
    step(Op::BlockingCallback, 0.5, 0),
];

const ALL_ON_MDT: &[Step] = &[
    step(Op::Open, 6.0, 110),
    step(Op::Close, 6.0, 35),
    step(Op::Mknod, 2.0, 240),
    step(Op::Unlink, 1.0, 260),
    step(Op::Mkdir, 1.0, 300),
    step(Op::Rmdir, 1.0, 280),
    step(Op::Rename, 1.0, 210),
    step(Op::Getattr, 12.0, 25),
    step(Op::Setattr, 1.0, 70),
    step(Op::Getxattr, 1.0, 15),
    step(Op::Statfs, 1.0, 6),
    step(Op::Enqueue, 19.0, 0),
    step(Op::Cancel, 2.0, 0),
    step(Op::BlockingCallback, 0.5, 0),
];

/// A mix that moves every counter of a worn export.
pub(super) fn every_counter(is_mdt: bool) -> &'static [Step] {
    if is_mdt { ALL_ON_MDT } else { ALL_ON_OST }
}

impl Builder {
    /// Busy jobs take the busy exports in turn, until each of either has some load. Every other
    /// job has ended, and keeps one record.
    pub(super) fn large(&mut self) {
        let size = self.cluster.spec.size.clone();
        self.cluster.worn = true;
        self.cluster.job_cleanup_s = f64::INFINITY;
        self.cluster.spec.job_ids = JobIds::Plain;
        let busy = |all: usize| ((all as f64 * size.busy_share).round() as usize).min(all);
        let on_ost = self.mix(if size.only_write {
            &ALL_ON_OST[..1]
        } else {
            ALL_ON_OST
        });
        let on_mdt = self.mix(ALL_ON_MDT);

        let (busy_clients, stripes) = (busy(size.clients), size.stripes.clamp(1, size.osts));
        let mut exports = Vec::new();
        for turn in 0..busy_clients {
            let client = turn * size.clients / busy_clients;
            let ost = |stripe| self.osts.start + (turn * stripes + stripe) % size.osts;
            exports.extend((0..stripes).map(|stripe| (client, ost(stripe), on_ost)));
            if !size.only_write {
                exports.push((client, turn % size.mdts, on_mdt));
            }
        }

        let jobs = size.jobs.unwrap_or(0);
        let busy_jobs = if exports.is_empty() { 0 } else { busy(jobs) };
        for _ in 0..jobs {
            self.job("task", 0..0);
        }
        // Busy jobs lie scattered among the ended ones, as they do in a real file.
        let mut order: Vec<_> = (0..jobs).collect();
        self.random.shuffle(&mut order);
        let turns = exports.len().max(busy_jobs);
        for (turn, &(client, target, mix)) in exports.iter().cycle().take(turns).enumerate() {
            let job = turn.checked_rem(busy_jobs).map(|turn| order[turn]);
            self.run(job, client, target, mix);
        }
        for &job in &order[busy_jobs..] {
            self.cluster.jobs[job].end = -self.between(60.0, 600.0);
            let (client, target) = (job % size.clients, job % self.osts.end);
            let mix = if self.mdts.contains(&target) {
                on_mdt
            } else {
                on_ost
            };
            self.run(Some(job), client, target, mix);
        }
    }

    /// 500 jobs start each second, run for 4 s on one OST, and expire 10 s later.
    pub(super) fn churn(&mut self) {
        let size = self.cluster.spec.size.clone();
        self.cluster.job_cleanup_s = 10.0;
        let mix = self.mix(&[io(Op::Write, 2.0, MIB)]);
        for turn in 0..size.jobs.unwrap_or(100_000) {
            let job = self.job("task", 0..0);
            let start = (turn as f64 + 0.5) / 500.0 - 4.0;
            (self.cluster.jobs[job].start, self.cluster.jobs[job].end) = (start, start + 4.0);
            self.run(
                Some(job),
                turn % self.login,
                self.osts.start + turn % size.osts,
                mix,
            );
        }
    }

    /// Each runs for 4 s on one target, and expires 10 s later.
    pub(super) fn passing_jobs(&mut self, seconds: usize) {
        const PER_S: usize = 10;
        self.cluster.job_cleanup_s = 10.0;
        let [on_ost, on_mdt] = [ALL_ON_OST, ALL_ON_MDT].map(|steps| self.mix(steps));
        for turn in 0..seconds * PER_S {
            let job = self.job("task", 0..0);
            let start = (turn as f64 + 0.5) / PER_S as f64 - 4.0;
            (self.cluster.jobs[job].start, self.cluster.jobs[job].end) = (start, start + 4.0);
            let (client, target) = (self.random.usize(..self.login), turn % self.osts.end);
            let is_mdt = self.mdts.contains(&target);
            self.run(
                Some(job),
                client,
                target,
                if is_mdt { on_mdt } else { on_ost },
            );
        }
    }

    fn run(&mut self, job: Option<usize>, client: usize, target: usize, mix: usize) {
        if let Some(nodes) = job.map(|job| &mut self.cluster.jobs[job].nodes)
            && !nodes.contains(&client)
        {
            nodes.push(client);
        }
        let (scale, wave) = (self.between(0.8, 1.2), self.wave());
        self.flow(
            target,
            Flow {
                client,
                job,
                mix,
                scale,
                wave,
            },
        );
    }
}

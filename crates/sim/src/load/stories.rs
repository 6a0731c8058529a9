//! The load of each scenario. Rates are those of one node.

use std::ops::Range;

use super::builder::{Builder, KIB, MIB, io, step};
use super::flow::Flow;
use super::{Culprit, Event, JobIds, Op};

const ORDINARY_NAMES: [&str; 9] = [
    "ocean", "assemble", "airfoil", "nbody", "md-run", "train", "migrate", "qcd", "plasma",
];

const AWKWARD_IDS: [&[u8]; 10] = [
    b"$(reboot);`id` 'x'",
    b"esc\x1b[31mred\x1b]0;title\x07",
    b"<script>alert(1)</script>",
    b"=SUM(A1:A9)",
    b"bad\xff\xfeutf",
    "données-日本語".as_bytes(),
    b"two\nlines",
    b"say \"hi\", {x}: #y",
    b"back\\x41slash",
    b"0012345",
];

impl Builder {
    /// Fills `nodes` with ordinary jobs that stripe widely and use the MDTs evenly.
    fn ordinary_jobs(&mut self, mut nodes: Range<usize>, pace: f64) {
        let widest = (self.login / 9).max(3);
        while !nodes.is_empty() {
            let width = self.random.usize(widest / 2 + 1..=widest).min(nodes.len());
            let name = ORDINARY_NAMES[self.cluster.jobs.len() % ORDINARY_NAMES.len()];
            let job = self.job(name, nodes.start..nodes.start + width);
            self.ordinary_load(job, pace);
            nodes.start += width;
        }
    }

    fn ordinary_load(&mut self, job: usize, pace: f64) {
        let mib_per_s = pace * self.between(30.0, 70.0);
        let written = self.between(0.05, 0.95);
        let size = [1, 1, 2, 4][self.random.usize(..4)];
        let requests = mib_per_s / size as f64;
        let data = [
            io(Op::Write, requests * written, size * MIB),
            io(Op::Read, requests * (1.0 - written), size * MIB),
            step(Op::Punch, 0.3, 90),
            step(Op::Enqueue, requests / 20.0, 0),
            step(Op::Cancel, requests / 50.0, 0),
        ];
        self.load(job, self.osts.clone(), &data);
        let opens = pace * self.between(3.0, 9.0);
        let metadata = [
            step(Op::Open, opens, 110),
            step(Op::Close, opens, 35),
            step(Op::Mknod, opens * written / 2.0, 240),
            step(Op::Getattr, opens * 2.0, 25),
            step(Op::Setattr, opens / 8.0, 70),
            step(Op::Rename, opens / 20.0, 210),
            step(Op::Enqueue, opens * 3.2, 0),
            step(Op::Cancel, opens / 4.0, 0),
        ];
        self.load(job, self.mdts.clone(), &metadata);
    }

    /// Someone copies files on the login node, outside the scheduler.
    fn login_copy(&mut self) {
        let job = self.job("rsync", self.login..self.login + 1);
        self.cluster.jobs[job].id = None;
        self.ordinary_load(job, 0.3);
    }

    /// Ordinary jobs, and among them one on some of `widths` nodes that has no load yet.
    fn suspect(&mut self, name: &'static str, widths: Range<usize>) -> (usize, f64) {
        let width = self.random.usize(widths).min(self.login / 4);
        let first = self.random.usize(..=self.login - width);
        self.ordinary_jobs(0..first, 1.0);
        let job = self.job(name, first..first + width);
        self.ordinary_jobs(first + width..self.login, 1.0);
        self.login_copy();
        // A larger cluster needs a larger culprit.
        (job, self.login as f64 / 63.0 / width as f64)
    }

    fn one_of(&mut self, targets: Range<usize>) -> Range<usize> {
        let target = self.random.usize(targets);
        target..target + 1
    }

    fn blame(&mut self, kind: &'static str, job: Option<usize>, targets: Range<usize>) {
        let places = self.cluster.targets[targets]
            .iter()
            .map(|it| it.name.clone())
            .collect();
        self.cluster.culprit = Some(Culprit { kind, job, places });
    }

    fn storm(&mut self, job: usize, per_node: f64, mdt: Range<usize>, flavour: usize) {
        let rate = per_node * self.between(9000.0, 20_000.0);
        let steps = match flavour {
            0 => vec![
                step(Op::Getattr, rate * 0.8, 45),
                step(Op::Open, rate * 0.1, 160),
                step(Op::Close, rate * 0.1, 50),
                step(Op::Enqueue, rate * 0.9, 0),
            ],
            1 => vec![
                step(Op::Open, rate * 0.3, 320),
                step(Op::Mknod, rate * 0.3, 280),
                step(Op::Close, rate * 0.3, 50),
                step(Op::Getattr, rate * 0.1, 45),
                step(Op::Enqueue, rate * 0.4, 0),
            ],
            _ => {
                // The OSTs see a mass deletion as the MDS's work.
                let (mix, wave) = (self.mix(&[step(Op::Destroy, rate * 0.7, 150)]), self.wave());
                let scale = self.cluster.jobs[job].nodes.len() as f64 / self.osts.len() as f64;
                for ost in self.osts.clone() {
                    self.flow(
                        ost,
                        Flow {
                            client: self.mds_client(),
                            job: None,
                            mix,
                            scale,
                            wave,
                        },
                    );
                }
                vec![
                    step(Op::Unlink, rate * 0.7, 260),
                    step(Op::Getattr, rate * 0.3, 45),
                    step(Op::Enqueue, rate * 0.3, 0),
                ]
            }
        };
        self.load(job, mdt.clone(), &steps);
        let server = self.cluster.targets[mdt.start].server;
        self.cluster.servers[server].wait_us = self.random.u64(20_000..60_000);
        self.blame("metadata_storm", Some(job), mdt);
    }

    pub(super) fn mixed(&mut self) {
        let (culprit, per_node) = self.suspect("scan-inputs", 8..9);
        self.storm(culprit, per_node, 0..1, 0);
        self.load(culprit, self.osts.clone(), &[io(Op::Read, 24.0, MIB)]);
        // Every third job ends within minutes, and another takes its nodes.
        for job in (0..self.cluster.jobs.len() - 1)
            .step_by(3)
            .filter(|&job| job != culprit)
        {
            let end = f64::from(self.random.u32(20..240));
            let ended = &mut self.cluster.jobs[job];
            ended.end = end;
            let nodes = ended.nodes[0]..ended.nodes[0] + ended.nodes.len();
            let next = self.job("postproc", nodes);
            self.cluster.jobs[next].start = end + 8.0;
            self.ordinary_load(next, 1.2);
        }
    }

    pub(super) fn metadata_storm(&mut self) {
        let (job, per_node) = self.suspect("many-files", 1..16);
        let (mdt, flavour) = (self.one_of(self.mdts.clone()), self.random.usize(..3));
        self.storm(job, per_node, mdt, flavour);
    }

    pub(super) fn no_jobstats(&mut self) {
        self.cluster.spec.job_ids = JobIds::Off;
        let (job, per_node) = self.suspect("many-files", 1..2);
        let mdt = self.one_of(self.mdts.clone());
        self.storm(job, per_node, mdt, 0);
    }

    pub(super) fn awkward_ids(&mut self) {
        let (culprit, per_node) = self.suspect("many-files", 2..5);
        self.storm(culprit, per_node, 0..1, 0);
        self.cluster.jobs[culprit].own_id = Some(AWKWARD_IDS[0]);
        for (node, id) in AWKWARD_IDS[1..].iter().enumerate() {
            let job = self.job("odd", node..node + 1);
            self.cluster.jobs[job].id = None;
            self.cluster.jobs[job].own_id = Some(id);
            self.ordinary_load(job, 2.0);
        }
    }

    fn read_or_write(&mut self) -> Op {
        if self.random.bool() {
            Op::Read
        } else {
            Op::Write
        }
    }

    pub(super) fn bandwidth_hog(&mut self) {
        let (job, per_node) = self.suspect("checkpoint", 4..16);
        let (op, rate) = (
            self.read_or_write(),
            per_node * self.between(2500.0, 5000.0),
        );
        let steps = [io(op, rate, 4 * MIB), step(Op::Enqueue, rate / 100.0, 0)];
        self.load(job, self.osts.clone(), &steps);
        self.blame("bandwidth_hog", Some(job), self.osts.clone());
    }

    pub(super) fn small_io(&mut self) {
        let (job, per_node) = self.suspect("tiny-records", 1..16);
        let (op, rate) = (
            self.read_or_write(),
            per_node * self.between(8000.0, 30_000.0),
        );
        let size = KIB << self.random.u32(2..5);
        self.load(job, self.osts.clone(), &[io(op, rate, size)]);
        self.blame("small_io", Some(job), self.osts.clone());
    }

    pub(super) fn lock_fight(&mut self) {
        let (job, per_node) = self.suspect("shared-log", 2..16);
        let (ost, rate) = (
            self.one_of(self.osts.clone()),
            per_node * self.between(900.0, 2500.0),
        );
        let steps = [
            io(Op::Write, rate, 2 * KIB),
            io(Op::Read, rate, 16 * KIB),
            step(Op::Enqueue, rate, 0),
            step(Op::CompletionCallback, rate * 0.98, 0),
            step(Op::BlockingCallback, rate * 0.2, 0),
            step(Op::Cancel, rate, 0),
        ];
        self.load(job, ost.clone(), &steps);
        self.blame("lock_fight", Some(job), ost);
    }

    pub(super) fn hot_target(&mut self) {
        let (job, per_node) = self.suspect("one-stripe", 6..16);
        let (op, ost) = (self.read_or_write(), self.one_of(self.osts.clone()));
        let rate = per_node * self.between(16_000.0, 22_000.0) / self.osts.len() as f64;
        self.load(job, ost.clone(), &[io(op, rate, MIB)]);
        self.blame("hot_target", Some(job), ost);
    }

    pub(super) fn slow_target(&mut self) {
        self.busy();
        let ost = self.one_of(self.osts.clone());
        self.cluster.targets[ost.start].slowness = self.random.u64(8..30);
        self.blame("slow_target", None, ost);
    }

    pub(super) fn queueing(&mut self) {
        self.busy();
        let server = self.cluster.targets[self.random.usize(self.osts.clone())].server;
        let server = &mut self.cluster.servers[server];
        server.wait_us = self.random.u64(80_000..400_000);
        let places = vec![server.name.clone()];
        self.cluster.culprit = Some(Culprit {
            kind: "queueing",
            job: None,
            places,
        });
    }

    pub(super) fn quiet(&mut self) {
        let job = self.job("editor", self.login..self.login + 1);
        self.cluster.jobs[job].id = None;
        let (looks, writes) = (self.between(2.0, 12.0), self.between(0.5, 3.0));
        self.load(
            job,
            0..1,
            &[step(Op::Getattr, looks, 25), step(Op::Enqueue, looks, 0)],
        );
        let ost = self.one_of(self.osts.clone());
        self.load(job, ost, &[io(Op::Write, writes, 8 * KIB)]);
    }

    pub(super) fn busy(&mut self) {
        let pace = self.between(2.0, 4.0);
        self.ordinary_jobs(0..self.login, pace);
        self.login_copy();
    }

    pub(super) fn failover(&mut self) {
        self.busy();
        let size = &self.cluster.spec.size;
        let failed = self.random.usize(..size.oss);
        let (server, to) = (size.mds + failed, size.mds + (failed + 1) % size.oss);
        self.cluster.events.push(Event::Down {
            server,
            during: 6.0..60.0,
        });
        for target in self.osts.clone() {
            if self.cluster.targets[target].server == server {
                let event = Event::Failover {
                    target,
                    to,
                    at: 6.0,
                    mounted: 14.0,
                    recovered: 44.0,
                };
                self.cluster.events.push(event);
            }
        }
    }

    /// Jobs 1001 to 1003 write 400 MiB/s, read 160 MiB/s and make 200 getattrs a second.
    pub(super) fn steady(&mut self) {
        let writer = self.job("writer", 0..4);
        let writes = [io(Op::Write, 100.0, MIB), step(Op::Enqueue, 8.0, 0)];
        self.load(writer, self.osts.clone(), &writes);
        let reader = self.job("reader", 4..6);
        self.load(reader, self.osts.clone(), &[io(Op::Read, 80.0, MIB)]);
        let lister = self.job("lister", 6..7);
        self.load(
            lister,
            0..1,
            &[step(Op::Getattr, 200.0, 25), step(Op::Enqueue, 200.0, 0)],
        );
    }
}

//! Scenarios in which one job asks for more than the hardware can give.

use std::ops::Range;

use super::draft::{Draft, INCIDENT_START, KIB, MIB};
use crate::site::demand::{JobIds, Step};
use crate::site::fault::FaultKind;
use crate::site::op::Op;

/// More requests a second than any node achieves: the job runs as fast as it can.
const UNLIMITED: f64 = 100_000.0;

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

/// What a metadata storm does to its files.
#[derive(Clone, Copy)]
enum Storm {
    Stat,
    Create,
    Delete,
}

impl Draft {
    /// Fills the nodes with ordinary jobs around one that has no load yet, and returns that one.
    /// Its number of nodes is in `widths`.
    fn culprit(&mut self, name: &'static str, widths: Range<usize>) -> usize {
        let width = self.random.usize(widths).min(self.login / 4);
        let first = self.random.usize(..=self.login - width);
        self.ordinary_jobs(0..first, 1.0);
        let job = self.job(name, first..first + width);
        self.site.jobs[job].start = INCIDENT_START;
        self.ordinary_jobs(first + width..self.login, 1.0);
        self.login_copy();
        job
    }

    /// Each node of `job` runs 64 processes, and the clients are tuned to let them all through.
    fn storm(&mut self, job: usize, mdt: Range<usize>, storm: Storm) {
        use Op::*;
        let shares: &[(Op, f64)] = match storm {
            Storm::Stat => &[(Getattr, 0.8), (Open, 0.1), (Close, 0.1), (Enqueue, 0.9)],
            Storm::Create => &[
                (Open, 0.3),
                (Mknod, 0.3),
                (Close, 0.3),
                (Getattr, 0.1),
                (Enqueue, 0.4),
            ],
            Storm::Delete => &[(Unlink, 0.7), (Getattr, 0.3), (Enqueue, 0.3)],
        };
        let steps = Vec::from_iter(
            shares
                .iter()
                .map(|&(op, share)| Step::new(op, share * UNLIMITED)),
        );
        self.tune_clients(64);
        self.load(job, mdt.clone(), 64.0, &steps);
        if let Storm::Delete = storm {
            // The MDS removes the objects, at about the rate at which it can unlink files.
            let destroys = Step::new(Destroy, 7000.0 / self.site.osts().len() as f64);
            self.load_without_job(self.mds_client(), self.site.osts(), &[destroys]);
        }
        self.expect("metadata_storm", Some(job), mdt);
    }

    pub(super) fn mixed(&mut self) {
        let culprit = self.culprit("scan-inputs", 8..9);
        self.storm(culprit, 0..1, Storm::Stat);
        self.load(
            culprit,
            self.site.osts(),
            1.0,
            &[Step::io(Op::Read, 24.0, MIB)],
        );
        // Every third job ends within minutes, and another takes its nodes.
        let scheduled = 0..self.site.jobs.len() - 1;
        for job in scheduled.step_by(3).filter(|&job| job != culprit) {
            let end = f64::from(self.random.u32(20..240));
            let ended = &mut self.site.jobs[job];
            ended.end = end;
            let nodes = ended.nodes[0]..ended.nodes[0] + ended.nodes.len();
            let next = self.job("postproc", nodes);
            self.site.jobs[next].start = end + 8.0;
            self.ordinary_load(next, 1.2);
        }
    }

    pub(super) fn metadata_storm(&mut self) {
        let job = self.culprit("many-files", 1..16);
        let mdt = self.one_of(self.site.mdts());
        let storm = [Storm::Stat, Storm::Create, Storm::Delete][self.random.usize(..3)];
        self.storm(job, mdt, storm);
    }

    /// The expected finding has only the larger job, which is the first.
    pub(super) fn two_culprits(&mut self) {
        let [large, small] = [0..7, 7..10].map(|nodes| self.job("many-files", nodes));
        self.ordinary_jobs(10..self.login, 1.0);
        for job in [small, large] {
            self.site.jobs[job].start = INCIDENT_START;
            self.storm(job, 0..1, Storm::Stat);
        }
    }

    pub(super) fn lone_job(&mut self) {
        self.job_start = INCIDENT_START;
        let job = self.job("checkpoint", 0..16);
        let step = self.unlimited_io(4 * MIB);
        self.load(job, self.site.osts(), 4.0, &[step]);
    }

    pub(super) fn no_jobstats(&mut self) {
        self.site.job_ids = JobIds::Off;
        let job = self.culprit("many-files", 1..2);
        let mdt = self.one_of(self.site.mdts());
        self.storm(job, mdt, Storm::Stat);
    }

    pub(super) fn login_storm(&mut self) {
        self.busy();
        let job = self.job("find", self.login..self.login + 1);
        self.site.jobs[job].id = None;
        self.site.jobs[job].start = INCIDENT_START;
        self.storm(job, 0..1, Storm::Stat);
    }

    pub(super) fn awkward_ids(&mut self) {
        let culprit = self.culprit("many-files", 2..5);
        self.storm(culprit, 0..1, Storm::Stat);
        self.site.jobs[culprit].own_id = Some(AWKWARD_IDS[0]);
        for (node, id) in AWKWARD_IDS[1..].iter().enumerate() {
            let job = self.job("odd", node..node + 1);
            self.site.jobs[job].id = None;
            self.site.jobs[job].own_id = Some(id);
            self.ordinary_load(job, 2.0);
        }
    }

    /// Reads or writes of `bytes` each, as fast as they go.
    fn unlimited_io(&mut self, bytes: u64) -> Step {
        let op = if self.random.bool() {
            Op::Read
        } else {
            Op::Write
        };
        Step::io(op, UNLIMITED, bytes)
    }

    pub(super) fn bandwidth_hog(&mut self) {
        let job = self.culprit("checkpoint", 8..16);
        let steps = [
            self.unlimited_io(4 * MIB),
            Step::new(Op::Enqueue, UNLIMITED / 100.0),
        ];
        self.tune_clients(64);
        self.load(job, self.site.osts(), 16.0, &steps);
        self.expect("bandwidth_hog", Some(job), self.site.osts());
    }

    pub(super) fn small_io(&mut self) {
        let job = self.culprit("tiny-records", 6..16);
        let bytes = KIB << self.random.u32(2..5);
        let step = self.unlimited_io(bytes);
        self.tune_clients(64);
        self.load(job, self.site.osts(), 16.0, &[step]);
        self.expect("small_io", Some(job), self.site.osts());
    }

    pub(super) fn lock_contention(&mut self) {
        let job = self.culprit("shared-log", 2..16);
        let ost = self.one_of(self.site.osts());
        let appends = [
            Step::io(Op::Write, UNLIMITED, 2 * KIB),
            Step::io(Op::Read, UNLIMITED, 16 * KIB),
        ];
        self.load(job, ost.clone(), 4.0, &appends);
        let handoff_us = self.between(700.0, 1000.0);
        self.fault(FaultKind::LockContention {
            job,
            target: ost.start,
            handoff_us,
        });
        self.expect("lock_fight", Some(job), ost);
    }

    pub(super) fn filling(&mut self) {
        const WRITES_PER_S: f64 = 100.0;
        let job = self.culprit("runaway", 4..5);
        let ost = self.one_of(self.site.osts());
        self.load(
            job,
            ost.clone(),
            2.0,
            &[Step::io(Op::Write, WRITES_PER_S, MIB)],
        );
        self.site.targets[ost.start].used_share = 0.92;
        let (uid, nodes) = (
            self.site.jobs[job].user.uid,
            self.site.jobs[job].nodes.len(),
        );
        self.fault(FaultKind::Filling {
            target: ost.start,
            uid,
            bytes_per_s: nodes as f64 * WRITES_PER_S * MIB as f64,
        });
        self.expect("filling", Some(job), ost);
    }

    pub(super) fn hot_target(&mut self) {
        let job = self.culprit("one-stripe", 6..16);
        let (step, ost) = (self.unlimited_io(MIB), self.one_of(self.site.osts()));
        self.load(job, ost.clone(), 8.0, &[step]);
        self.expect("hot_target", Some(job), ost);
    }
}

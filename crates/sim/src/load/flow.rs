//! Load as a closed form in time.
//!
//! Each count is a difference of one whole-number function that never falls, so the counts of
//! neighbouring periods add up exactly, however time is cut.

use std::ops::Range;

use super::event::Stay;
use super::{Cluster, Op};

/// One operation of a mix, as a flow of scale 1 does it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub op: Op,
    pub per_s: f64,
    pub bytes: u64,
    pub usecs: u64,
}

/// One client's work on one target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub client: usize,
    pub job: Option<usize>,
    pub mix: usize,
    pub scale: f64,
    pub wave: Wave,
}

/// A slow swell and a quicker ripple on a rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wave {
    /// The swell moves the rate by this share, and the ripple by a third of it. Below 0.75.
    pub depth: f64,
    /// Radians a second.
    pub speed: f64,
    pub phase: f64,
}

impl Wave {
    pub const FLAT: Self = Self {
        depth: 0.0,
        speed: 1.0,
        phase: 0.0,
    };

    /// The integral of the rate's factor, which is 1 on average.
    fn integral(self, at: f64) -> f64 {
        if self.depth == 0.0 {
            return at;
        }
        const RIPPLE: f64 = 4.3;
        let angle = at * self.speed + self.phase;
        let swing = angle.sin() + (angle * RIPPLE).sin() / (3.0 * RIPPLE);
        at + swing * self.depth / self.speed
    }

    /// The time that the first `count` requests took together, at `usecs` each on average.
    pub fn total_usecs(self, count: u64, usecs: u64, per_s: f64) -> u64 {
        if self.depth == 0.0 {
            return count * usecs;
        }
        let drift = Self {
            depth: self.depth / 2.0,
            speed: self.speed / per_s.max(1.0),
            ..self
        };
        ((drift.integral(count as f64) - drift.integral(0.0)) * usecs as f64) as u64
    }
}

/// What a flow did of one step in some period.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub op: Op,
    pub count: u64,
    pub bytes_each: u64,
    /// One request's usual time, and the time of all, as exports and jobs count them.
    pub usual_usecs: u64,
    pub usecs: u64,
    /// One request's time on the disk. A write's is not part of `usecs`.
    pub disk_usecs: u64,
}

impl Cluster {
    /// Reports what `flow` did on `target` within `period`, while the target served in `stays`.
    pub(super) fn work(
        &self,
        target: usize,
        flow: &Flow,
        stays: &[Stay],
        period: &Range<f64>,
        mut report: impl FnMut(Work),
    ) {
        let job = flow.job.map(|job| &self.jobs[job]);
        let (start, end) = job.map_or((Self::BOOT, f64::INFINITY), |job| (job.start, job.end));
        for stay in stays {
            let from = period.start.max(stay.recovered).max(start);
            let to = period.end.min(stay.left).min(end);
            if from >= to {
                continue;
            }
            let origin = flow.wave.integral(start);
            let progress = [from, to].map(|at| flow.wave.integral(at) - origin);
            for step in &self.mixes[flow.mix] {
                let per_s = step.per_s * flow.scale;
                let whole_usecs = step.usecs * self.targets[target].slowness;
                let transfer_usecs = step.usecs / 4;
                let usual_usecs = match step.op {
                    Op::Write => transfer_usecs,
                    _ => whole_usecs,
                };
                // Rounding up makes a job's first request coincide with its `start_time`.
                let counts = progress.map(|seconds| (seconds * per_s).ceil() as u64);
                let usecs = counts.map(|count| flow.wave.total_usecs(count, usual_usecs, per_s));
                if counts[1] > counts[0] {
                    report(Work {
                        op: step.op,
                        count: counts[1] - counts[0],
                        bytes_each: step.bytes,
                        usual_usecs,
                        usecs: usecs[1].saturating_sub(usecs[0]),
                        disk_usecs: whole_usecs - transfer_usecs,
                    });
                }
            }
        }
    }
}

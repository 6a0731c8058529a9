//! Turns the rates of the solved phases into whole-number counts.
//!
//! Each count is the difference between two values of a whole-number function of time that never
//! falls. So the counts of neighbouring periods add up exactly, however time is cut.

use std::ops::Range;

use super::cluster::Cluster;
use super::route::{LOCK, Request};
use super::solver::{Latency, Solution, accepted_requests};
use crate::site::demand::{Flow, Step, Wave};
use crate::site::description::Host;
use crate::site::op::Op;

/// The lock operations that each change causes under contention. In real captures nearly every lock
/// request had to wait, while blocking callbacks were far fewer.
const CONTENDED_CHANGE: [(Op, f64); 4] = [
    (Op::Enqueue, 1.0),
    (Op::CompletionCallback, 0.98),
    (Op::BlockingCallback, 0.2),
    (Op::Cancel, 1.0),
];

/// The operations of one kind that a flow completed within one phase.
pub(crate) struct Work<'a> {
    pub target: usize,
    pub solution: &'a Solution,
    pub server: usize,
    pub request: Request,
    /// The mean latency of one of them.
    pub latency: Latency,
    /// How many the flow had completed since it started, before and after.
    completed: [u64; 2],
    /// The same, with each operation weighted by the noise on its latency.
    weighted: [f64; 2],
}

impl Work<'_> {
    pub fn count(&self) -> u64 {
        self.completed[1] - self.completed[0]
    }

    pub fn bytes(&self) -> u64 {
        self.count() * self.request.bytes
    }

    /// The whole-number total of something of which each operation has `each`.
    pub fn total(&self, each: f64) -> u64 {
        let [before, after] = self.completed.map(|count| (count as f64 * each) as u64);
        after - before
    }

    /// Divides the operations into a part with the share `first`, a part with the share `second`,
    /// and the rest. None of the three counts ever falls as time goes on.
    pub fn split(&self, first: f64, second: f64) -> [u64; 3] {
        let [before, after] = self.completed.map(|count| {
            let one = (count as f64 * first) as u64;
            let two = ((count - one) as f64 * second / (1.0 - first)) as u64;
            [one, two, count - one - two]
        });
        [0, 1, 2].map(|part| after[part] - before[part])
    }

    /// The total time of operations that take `mean_us` each on average.
    pub fn total_us(&self, mean_us: f64) -> u64 {
        ((self.weighted[1] * mean_us) as u64).saturating_sub((self.weighted[0] * mean_us) as u64)
    }
}

impl Cluster {
    /// Reports what `flow` completed within `period`.
    pub(crate) fn work(&self, flow: &Flow, period: &Range<f64>, mut report: impl FnMut(&Work)) {
        let lifetime = self.lifetime(flow);
        if lifetime.end <= period.start {
            return;
        }
        // How much of its demand the flow has had so far, in seconds at the full rate.
        let mut progress = 0.0;
        for (phase, solution) in self.phases(lifetime.start..lifetime.end.min(period.end)) {
            let Some(route) = solution.conditions.route(self, flow) else {
                continue;
            };
            let pace = solution.pace(self, flow, &route);
            // The rate of a flow that is held back is set by the hardware, not by its demand.
            let wave = if pace < 1.0 { Wave::FLAT } else { flow.wave };
            let (before, origin) = (progress, wave.integral(phase.start));
            let progress_at = |at| before + pace * (wave.integral(at) - origin);
            progress = progress_at(phase.end);
            if phase.end <= period.start {
                continue;
            }
            let first = progress_at(phase.start.max(period.start));
            let mut emit = |request: Request, completed: [u64; 2], noise: Wave| {
                if completed[1] > completed[0] {
                    report(&Work {
                        target: flow.target,
                        solution,
                        server: route.server,
                        latency: solution.latency(self, &route, &request),
                        request,
                        completed,
                        // The offset keeps the weights positive, and only their differences count.
                        weighted: completed
                            .map(|it| noise.integral(it as f64) + noise.depth * 2.0 / noise.speed),
                    });
                }
            };
            for (per_s, request) in accepted_requests(self, flow, &route) {
                // Rounding up makes a job's first request coincide with its `start_time`.
                let completed = [first, progress].map(|seconds| (seconds * per_s).ceil() as u64);
                let noise = flow.wave.over_requests(per_s);
                emit(request, completed, noise);
                if request.usage_us[LOCK] > 0.0 {
                    for (op, share) in CONTENDED_CHANGE {
                        let completed = completed.map(|count| (count as f64 * share) as u64);
                        emit(route.request(&Step::new(op, 0.0)), completed, noise);
                    }
                }
            }
        }
    }

    /// Reports all that `host` has served or requested between its last boot and `now`.
    pub(crate) fn work_of(&self, host: Host, now: f64, mut report: impl FnMut(&Work)) {
        let period = self.booted(host, now)..now;
        match host {
            Host::Node(node) => {
                for flow in self.flows_from(node) {
                    self.work(flow, &period, &mut report);
                }
            }
            Host::Server(server) => {
                let targets = self.devices(server).into_iter();
                for flow in targets.flat_map(|(target, _)| self.flows_to(target)) {
                    self.work(flow, &period, |work| {
                        if work.server == server {
                            report(work);
                        }
                    });
                }
            }
        }
    }
}

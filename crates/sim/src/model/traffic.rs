//! The exact traffic, for comparison with what a monitor reports.

use super::cluster::Cluster;
use crate::site::op::Op;

/// The operations of one kind that one job sent from one client to one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// The index of the target.
    pub target: usize,
    /// The index of the client.
    pub client: usize,
    /// The index of the job. [`Site::job_id`](crate::Site::job_id) gives the id that it sent.
    pub job: Option<usize>,
    /// The kind of operation.
    pub op: Op,
    /// How many were completed.
    pub count: u64,
    /// The file data that they moved.
    pub bytes: u64,
    /// Their total time as exports and jobs count it, which for a write leaves out the disk.
    pub handler_us: u64,
    /// Their total time on the disk, without the journal.
    pub disk_us: u64,
    /// The total time for which they held a thread.
    pub service_us: u64,
    /// The total time for which they waited for a thread.
    pub wait_us: u64,
    /// Their total time as the client sees it.
    pub round_trip_us: u64,
}

impl Cluster {
    /// All traffic between two times, even if its counters were reset. Several entries may have the
    /// same target, client, job and operation, and must then be added up.
    pub fn truth(&self, from: f64, to: f64) -> Vec<Traffic> {
        let on = |target| self.truth_on(target, from, to);
        (0..self.targets.len()).flat_map(on).collect()
    }

    /// The part of [`Cluster::truth`] that went to `target`.
    pub fn truth_on(&self, target: usize, from: f64, to: f64) -> Vec<Traffic> {
        let mut all = Vec::new();
        for flow in self.flows_to(target) {
            self.work(flow, &(from..to), |work| {
                let (op, latency) = (work.request.op, &work.latency);
                all.push(Traffic {
                    target,
                    client: flow.client,
                    job: flow.job,
                    op,
                    count: work.count(),
                    bytes: work.bytes(),
                    handler_us: work.total_us(latency.handler_us(op, self.version)),
                    disk_us: work.total_us(latency.disk_us),
                    service_us: work.total_us(latency.service_us()),
                    wait_us: work.total_us(latency.wait_us),
                    round_trip_us: work.total_us(latency.round_trip_us()),
                });
            });
        }
        all
    }
}

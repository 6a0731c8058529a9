//! What really happened, for comparison with what a monitor says.

use super::{Cluster, Op};

/// One operation of one job from one client to one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// A place in [`Cluster::targets`].
    pub target: usize,
    /// A place in [`Cluster::clients`].
    pub client: usize,
    /// A place in [`Cluster::jobs`]; [`Cluster::job_id`] gives the id that it sent.
    pub job: Option<usize>,
    pub op: Op,
    pub count: u64,
    pub bytes: u64,
    /// As exports and jobs count it: a write's leaves out the disk.
    pub usecs: u64,
    /// For reads and writes, the time on the disk.
    pub disk_usecs: u64,
}

impl Cluster {
    /// All traffic between two times, whether or not a counter kept it. A key may repeat: add up.
    pub fn truth(&self, from: f64, to: f64) -> Vec<Traffic> {
        let targets = 0..self.targets.len();
        targets
            .flat_map(|target| self.truth_on(target, from, to))
            .collect()
    }

    /// The same, on one target.
    pub fn truth_on(&self, target: usize, from: f64, to: f64) -> Vec<Traffic> {
        let mut all = Vec::new();
        let stays = self.stays(target);
        for flow in &self.targets[target].flows {
            self.work(target, flow, &stays, &(from..to), |work| {
                all.push(Traffic {
                    target,
                    client: flow.client,
                    job: flow.job,
                    op: work.op,
                    count: work.count,
                    bytes: work.count * work.bytes_each,
                    usecs: work.usecs,
                    disk_usecs: work.count * work.disk_usecs,
                });
            });
        }
        all
    }
}

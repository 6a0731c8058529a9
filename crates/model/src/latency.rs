//! How long reads and writes take, disk included. The counters of clients and jobs cannot tell:
//! Lustre stops their write clock before the data go to the disk.

use crate::frame::Frame;
use crate::load::ratio;
use crate::op::Op;
use crate::status::{State, TargetStatus};
use crate::target::{Kind, Target};

/// A number of reads or writes, and their summed time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Timing {
    pub count: u64,
    pub micros: u64,
}

impl Timing {
    pub fn mean_us(self) -> Option<f64> {
        ratio(self.micros as f64, self.count as f64)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            micros: self.micros.saturating_add(other.micros),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct IoTimes {
    pub read: Timing,
    pub write: Timing,
}

impl IoTimes {
    /// `op` is a read or a write.
    pub fn of(self, op: Op) -> Timing {
        if op == Op::READ {
            self.read
        } else {
            self.write
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            read: self.read.plus(other.read),
            write: self.write.plus(other.write),
        }
    }

    /// The sum of those that are known.
    pub fn sum(all: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        all.into_iter().flatten().reduce(Self::plus)
    }
}

/// Count and microseconds of reads, then of writes.
impl From<[(u64, u64); 2]> for IoTimes {
    fn from(totals: [(u64, u64); 2]) -> Self {
        let [read, write] = totals.map(|(count, micros)| Timing { count, micros });
        Self { read, write }
    }
}

impl From<IoTimes> for [(u64, u64); 2] {
    fn from(times: IoTimes) -> Self {
        [times.read, times.write].map(|timing| (timing.count, timing.micros))
    }
}

impl Frame {
    pub fn status_of(&self, target: &Target) -> Option<&TargetStatus> {
        let at = self.targets.binary_search_by(|it| it.target.cmp(target));
        self.targets.get(at.ok()?)
    }

    /// A target's disk times, unless an earlier frame has counted them.
    pub fn new_disk_times(&self, status: &TargetStatus) -> Option<IoTimes> {
        let mut answering = self.servers_in(State::Ok);
        status
            .disk
            .filter(|_| answering.any(|server| server.name == status.server))
    }

    /// The time that a server took for whole requests, for one kind of target or for both.
    pub fn service_times(&self, server: &str, kind: Option<Kind>) -> Option<IoTimes> {
        let server = self.servers.iter().find(|it| &*it.name == server)?;
        let services = server
            .services
            .iter()
            .filter(|service| kind.is_none_or(|kind| service.is_metadata() == (kind == Kind::Mdt)));
        IoTimes::sum(services.map(|service| Some(service.io)))
    }
}

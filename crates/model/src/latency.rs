//! The time that reads and writes take, including the disk. The counters of clients and jobs do not
//! show this, because Lustre stops timing a write before the data goes to the disk.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::delta::TargetDelta;
use crate::frame::Frame;
use crate::load::ratio;
use crate::op::Op;
use crate::series::{Series, SeriesSet};
use crate::status::{Service, State, TargetStatus};
use crate::target::{Kind, Target};

/// A number of reads or writes, and their summed time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Timing {
    /// The reads or writes that were timed.
    pub count: u64,
    /// Their total time, in microseconds.
    pub micros: u64,
}

impl Timing {
    /// The mean time in microseconds. `None` if nothing was timed.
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

/// The timings of reads and of writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct IoTimes {
    /// The number and total time of reads.
    pub read: Timing,
    /// The number and total time of writes.
    pub write: Timing,
}

impl IoTimes {
    /// The timing of reads if `op` is a read, and otherwise that of writes.
    pub fn of(self, op: Op) -> Timing {
        if op == Op::READ {
            self.read
        } else {
            self.write
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            read: self.read.plus(other.read),
            write: self.write.plus(other.write),
        }
    }

    /// `None` if neither series is known.
    fn from_series(set: &SeriesSet, read: Series, write: Series) -> Option<Self> {
        let [read, write] = [read, write].map(|series| {
            set.increase(series).map(|samples| Timing {
                count: samples.count,
                micros: samples.sum,
            })
        });
        read.or(write).map(|_| Self {
            read: read.unwrap_or_default(),
            write: write.unwrap_or_default(),
        })
    }
}

impl TargetStatus {
    /// Its disk I/O, with times estimated from `brw_stats`. ZFS times no writes.
    pub fn disk_times(&self) -> Option<IoTimes> {
        IoTimes::from_series(&self.series, Series::DiskReadTime, Series::DiskWriteTime)
    }
}

impl Service {
    /// Its reads and writes, timed from the start of their handling to the reply.
    pub fn io_times(&self) -> Option<IoTimes> {
        IoTimes::from_series(
            &self.series,
            Series::ServiceReadTime,
            Series::ServiceWriteTime,
        )
    }
}

impl Frame {
    /// What its server reports about a target.
    pub fn status_of(&self, target: &Target) -> Option<&TargetStatus> {
        let at = self.targets.binary_search_by(|it| it.target.cmp(target));
        self.targets.get(at.ok()?)
    }

    /// Whether the increases of a server's targets and services are new in this frame.
    pub fn has_new_increases(&self, server: &str) -> bool {
        self.hosts_in(State::Ok).any(|it| &*it.name == server)
    }

    /// A server's services for one kind of target, or for both.
    pub fn services<'a>(
        &'a self,
        server: &str,
        kind: Option<Kind>,
    ) -> impl Iterator<Item = &'a Service> + use<'a> {
        let server = self.hosts.iter().find(|it| &*it.name == server);
        let services = server.into_iter().flat_map(|server| &server.services);
        services.filter(move |it| kind.is_none_or(|kind| it.is_metadata() == (kind == Kind::Mdt)))
    }

    /// The time that a server took for whole reads and writes on one kind of target.
    pub(crate) fn service_times(&self, server: &str, kind: Kind) -> Option<IoTimes> {
        let times = self
            .services(server, Some(kind))
            .filter_map(Service::io_times);
        times.reduce(IoTimes::plus)
    }
}

/// The time that writes wait for the journal, which Lustre counts only in a server's total.
///
/// A target's journal is as slow as its disk. So the part of a server's write time that exceeds its
/// targets' handler and disk times is divided among them in proportion to their disk times.
pub struct CommitTimes<'a> {
    frame: &'a Frame,
    /// By server: the ratio of the total time on disk to the time that `brw_stats` counted.
    factors: OnceCell<BTreeMap<&'a str, Option<f64>>>,
}

#[derive(Default)]
struct ServerWrites {
    count: f64,
    handler_us: f64,
    disk_us: f64,
    untimed: f64,
}

impl<'a> CommitTimes<'a> {
    /// Prepares the estimate for one frame. It is calculated on first use.
    pub fn new(frame: &'a Frame) -> Self {
        Self {
            frame,
            factors: OnceCell::new(),
        }
    }

    /// Adds the journal wait to a target's mean disk write time, in microseconds. `None` if its
    /// server has much unexplained time that may or may not belong to this target.
    pub fn with_journal_wait(&self, disk_us: f64, delta: &TargetDelta) -> Option<f64> {
        if delta.target.kind() != Kind::Ost {
            return Some(disk_us);
        }
        let factors = self.factors.get_or_init(|| self.find_factors());
        Some(disk_us * factors.get(&*delta.server).copied().unwrap_or(Some(1.0))?)
    }

    fn find_factors(&self) -> BTreeMap<&'a str, Option<f64>> {
        let frame = self.frame;
        let mut servers: BTreeMap<&str, ServerWrites> = BTreeMap::new();
        let deltas = frame.clients.deltas.iter().map(|entry| &entry.delta);
        for delta in deltas.filter(|delta| delta.target.kind() == Kind::Ost) {
            let sum = servers.entry(&delta.server).or_default();
            let disk = frame
                .status_of(&delta.target)
                .and_then(TargetStatus::disk_times);
            let disk_us = disk.and_then(|times| times.write.mean_us());
            let ops = delta.cells.iter().flat_map(|cell| &cell.ops);
            for writes in ops.filter(|it| it.op == Op::WRITE) {
                let count = writes.count as f64;
                sum.count += count;
                sum.handler_us += writes.micros as f64;
                match disk_us {
                    Some(disk_us) => sum.disk_us += count * disk_us,
                    None => sum.untimed += count,
                }
            }
        }
        let factor = |(server, sum): (&'a str, ServerWrites)| {
            let whole = frame.service_times(server, Kind::Ost)?.write;
            let on_disk_us = whole.mean_us()? * sum.count - sum.handler_us;
            let factor = ratio(on_disk_us, sum.disk_us)?.max(1.0);
            // The server's time may also be that of writes that are not in view. The two counts
            // are read a moment apart, so they differ a little in any case.
            let unseen = (whole.count as f64 - sum.count).abs() + sum.untimed;
            let is_all = unseen <= 10.0 + sum.count / 4.0;
            let is_explained = on_disk_us - sum.disk_us <= (sum.handler_us + sum.disk_us) / 2.0;
            Some((
                server,
                if is_all {
                    Some(factor)
                } else {
                    is_explained.then_some(1.0)
                },
            ))
        };
        servers.into_iter().filter_map(factor).collect()
    }
}

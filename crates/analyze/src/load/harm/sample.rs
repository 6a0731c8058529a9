//! The timers of one frame.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::Cell;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::lifetime::Lifetimes;
use lltop_model::load::{Load, Weight};
use lltop_model::observation::Timer;
use lltop_model::op::Op;
use lltop_model::series::{Samples, Series, SeriesSet};
use lltop_model::status::{Service, State};
use lltop_model::target::{Kind, Target};
use lltop_model::timeline::Mark;

use super::client_times::{self, Outliers};
use super::times::{Timed, Times};
use crate::load::frame_load::FrameLoad;
use crate::load::measures::{self, class_of};

/// One timer of one target or server.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meter {
    /// The `I/O time` of an OST's `brw_stats`.
    Disk(Target),
    /// The times in a target's exports or, from clients, their round trips. It also has the load.
    Handler(Target),
    /// The whole time of the reads and writes on an OSS.
    Service(Arc<str>),
    /// The wait for a thread on a server, by service.
    Queue(Arc<str>, Arc<str>),
}

/// A queue does not say what its requests are, so they are all kept under this operation.
pub(super) const QUEUED: Op = Op::ENQUEUE;

pub(super) type Meters = BTreeMap<Meter, Times>;

/// The timers of one frame. The requests of a client that is far slower than the others are left
/// out of those of targets and servers.
pub(super) struct Sample {
    pub mark: Mark,
    pub meters: Meters,
    /// Those that repeat an earlier frame.
    pub stale: BTreeSet<Meter>,
    /// The clients that are far slower than the others on some target.
    pub clients: Arc<Outliers>,
}

pub(super) fn handler_timer(load: &FrameLoad) -> Timer {
    match load.is_from_clients() {
        true => Timer::RoundTrip,
        false => Timer::Handler,
    }
}

impl Sample {
    pub fn of(load: &FrameLoad) -> Self {
        let frame = load.frame;
        let (clients, outliers) = client_times::compare(load);
        let (mut meters, mut stale) = (Meters::new(), BTreeSet::new());
        // By server: the requests to its OSTs, and those that were left out.
        let mut servers: BTreeMap<&str, [Times; 2]> = BTreeMap::new();
        for target in (load.targets.iter()).filter(|it| !load.is_recovering(it.target)) {
            let Some(span_s) = target.entry.delta.span_s else {
                continue;
            };
            let kind = target.target.kind();
            let work = measures::work(kind, load.is_from_clients())(&target.load) * span_s;
            let (mut kept, mut left_out) = (Times::default(), Times::default());
            let slow = outliers.get(target.target);
            for (position, cell) in target.entry.delta.cells.iter().enumerate() {
                match slow.is_some_and(|it| it.contains(&position)) {
                    true => add_cell(&mut left_out, cell, kind),
                    false => add_cell(&mut kept, cell, kind),
                }
            }
            let mut own = vec![(Meter::Handler(target.target.clone()), kept)];
            (own[0].1.work, own[0].1.span_s) = (work, span_s);
            if kind == Kind::Ost {
                let [all, excluded] = servers.entry(target.server).or_default();
                add_sizes(all, &target.load);
                excluded.add(&left_out);
                let disk = frame.status_of(target.target);
                let disk = disk.and_then(|status| disk_times(&status.series, span_s));
                own.extend(disk.map(|times| (Meter::Disk(target.target.clone()), times)));
            }
            if target.is_stale() {
                stale.extend(own.iter().map(|it| it.0.clone()));
            }
            meters.extend(own);
        }
        for server in &frame.hosts {
            let [sizes, excluded] = servers.remove(&*server.name).unwrap_or_default();
            for service in &server.services {
                for (meter, mut times) in service_times(&server.name, service, &sizes) {
                    if matches!(meter, Meter::Service(_)) {
                        subtract(&mut times, &excluded);
                    }
                    stale.extend((server.state != State::Ok).then(|| meter.clone()));
                    meters.insert(meter, times);
                }
            }
        }
        Self {
            mark: frame.timing(),
            meters,
            stale,
            clients: Arc::new(clients),
        }
    }
}

/// The timers of the totals from before the run. `frame` says which server has each target.
pub(super) fn of_lifetimes(lifetimes: &Lifetimes, frame: &Frame) -> Vec<(Meter, Times)> {
    let is_from_clients = frame.measured_on == HostRole::Clients;
    let (mut meters, mut sizes) = (Vec::new(), BTreeMap::<&str, Times>::new());
    for lifetime in &lifetimes.targets {
        let (target, span_s) = (&lifetime.target, lifetime.span_s.unwrap_or(0.0));
        let mut load = Load::default();
        load.add_cell(&lifetime.traffic, Weight::over(None, true), |_| true);
        let mut times = Times {
            work: lifetime.span_s.map_or(0.0, |_| {
                measures::work(target.kind(), is_from_clients)(&load)
            }),
            span_s,
            ..Times::default()
        };
        add_cell(&mut times, &lifetime.traffic, target.kind());
        meters.push((Meter::Handler(target.clone()), times));
        if target.kind() == Kind::Ost {
            let disk = disk_times(&lifetime.series, span_s);
            meters.extend(disk.map(|times| (Meter::Disk(target.clone()), times)));
            if let Some(status) = frame.status_of(target) {
                add_sizes(sizes.entry(&status.server).or_default(), &load);
            }
        }
    }
    for (server, service) in &lifetimes.services {
        let sizes = sizes.entry(server).or_default();
        meters.extend(service_times(server, service, sizes));
    }
    meters
}

/// Adds the timed requests of a cell.
pub(super) fn add_cell(times: &mut Times, cell: &Cell, kind: Kind) {
    for counted in &cell.ops {
        if counted.timed > 0 && class_of(counted.op, kind).is_some() {
            let bytes = match counted.op {
                Op::READ => cell.read_bytes,
                Op::WRITE => cell.write_bytes,
                _ => 0,
            };
            let count = counted.timed as f64;
            let timed = Timed {
                count,
                micros: counted.micros as f64,
                bytes: bytes as f64 * count / (counted.count.max(counted.timed) as f64),
            };
            times.add_op(counted.op, timed);
        }
    }
}

/// Adds the reads and writes of a load, timed or not, so that their mean size is known.
fn add_sizes(sizes: &mut Times, load: &Load) {
    for op in [Op::READ, Op::WRITE] {
        let (count, bytes) = (load.count(op).rate, measures::bytes_of(load, op));
        let micros = 0.0;
        sizes.add_op(
            op,
            Timed {
                count,
                micros,
                bytes,
            },
        );
    }
}

fn timed(samples: &Samples, mean_bytes: f64) -> Timed {
    Timed {
        count: samples.count as f64,
        micros: samples.sum as f64,
        bytes: samples.count as f64 * mean_bytes,
    }
}

fn disk_times(series: &SeriesSet, span_s: f64) -> Option<Times> {
    let mut times = Times {
        span_s,
        ..Times::default()
    };
    let sides = [
        (Op::READ, Series::DiskReadTime, Series::DiskReadSize),
        (Op::WRITE, Series::DiskWriteTime, Series::DiskWriteSize),
    ];
    let mut is_known = false;
    for (op, time, size) in sides {
        if let Some(samples) = series.increase(time) {
            let mean_bytes = series.increase(size).and_then(Samples::mean);
            times.add_op(op, timed(samples, mean_bytes.unwrap_or(0.0)));
            is_known = true;
        }
    }
    is_known.then_some(times)
}

/// A service counts no bytes, so `sizes` gives the mean size of the server's reads and writes.
fn service_times(server: &Arc<str>, service: &Service, sizes: &Times) -> Vec<(Meter, Times)> {
    let empty = Times {
        span_s: service.span_s.unwrap_or(0.0),
        ..Times::default()
    };
    let mut meters = Vec::new();
    if let Some(waits) = service.series.increase(Series::QueueWait) {
        let mut times = empty.clone();
        times.add_op(QUEUED, timed(waits, 0.0));
        times.work = waits.count as f64;
        meters.push((Meter::Queue(server.clone(), service.name.clone()), times));
    }
    if &*service.name == "ost_io" {
        let mut times = empty;
        let sides = [
            (Op::READ, Series::ServiceReadTime),
            (Op::WRITE, Series::ServiceWriteTime),
        ];
        for (op, series) in sides {
            if let Some(samples) = service.series.increase(series) {
                let mean_bytes = sizes.get(op).map_or(0.0, Timed::mean_bytes);
                times.add_op(op, timed(samples, mean_bytes));
            }
        }
        meters.push((Meter::Service(server.clone()), times));
    }
    meters
}

/// Takes the requests of slow clients out of a service's times. The two are read a moment apart,
/// so what is left means nothing where those clients had nearly all of the time.
fn subtract(times: &mut Times, excluded: &Times) {
    times.ops.retain_mut(|(op, timed)| {
        let Some(excluded) = excluded.get(*op) else {
            return true;
        };
        let is_usable = excluded.micros < timed.micros / 2.0 && excluded.count < timed.count;
        timed.bytes -= timed.mean_bytes() * excluded.count;
        timed.count -= excluded.count;
        timed.micros -= excluded.micros;
        is_usable
    });
}

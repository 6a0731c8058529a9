//! Frames of a large file system, built from the simulator's true traffic.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::op::Op;
use lltop_model::series::{Owner, Param, Samples, Scale, Series, SeriesSet};
use lltop_model::status::{HostStatus, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;
use lltop_sim::{Cluster, Scenario, Size, Spec, User};

pub const INTERVAL_S: f64 = 10.0;
const CLIENTS: usize = 2000;
const JOBS: usize = 300;

pub struct Day {
    cluster: Cluster,
    names: Arc<Names>,
}

/// Every job has some of the busy clients, so all of them are busy.
fn job_of(client: usize) -> usize {
    client * JOBS / CLIENTS
}

fn job_id(job: usize) -> Arc<str> {
    (4_200_000 + 7 * job).to_string().into()
}

impl Day {
    /// A fifth of the clients are busy. Unless they `only_write`, they move every counter.
    pub fn new(stripes: usize, only_write: bool) -> Self {
        let size = Size {
            oss: 25,
            osts: 200,
            clients: CLIENTS,
            busy_share: 0.2,
            stripes,
            only_write,
            ..Size::default()
        };
        let cluster = Cluster::new(Spec {
            size,
            ..Spec::new(Scenario::Large, 1)
        });
        let mut names = Names::default();
        for (at, client) in cluster.clients.iter().enumerate().take(CLIENTS) {
            names
                .hosts
                .insert(client.nid.as_str().into(), client.host.as_str().into());
            let user = User::ALL[job_of(at) % User::ALL.len()];
            names
                .users
                .insert(user.uid.to_string().into(), user.name.into());
            let job = names.jobs.entry(job_id(job_of(at))).or_insert_with(|| {
                Arc::new(Job {
                    uid: Some(user.uid.to_string().into()),
                    user: Some(user.name.into()),
                    account: Some(user.account.into()),
                    name: Some(format!("run-{}", at * 37 % 1000)),
                    ..Job::default()
                })
            });
            Arc::make_mut(job).nodes.push(client.host.as_str().into());
        }
        Self {
            cluster,
            names: Arc::new(names),
        }
    }

    pub fn frame(&self, number: usize) -> Frame {
        let cluster = &self.cluster;
        let mut random = fastrand::Rng::with_seed(number as u64);
        let from = number as f64 * INTERVAL_S;
        let mut cells = vec![[BTreeMap::new(), BTreeMap::new()]; cluster.targets.len()];
        for traffic in cluster.truth(from, from + INTERVAL_S) {
            let op = Op::named(traffic.op.name());
            let [clients, jobs] = &mut cells[traffic.target];
            let client = clients.entry(traffic.client).or_insert_with(|| {
                Cell::new(Who::Client(
                    cluster.clients[traffic.client].nid.as_str().into(),
                ))
            });
            let job = job_of(traffic.client);
            let job = jobs
                .entry(job)
                .or_insert_with(|| Cell::new(Who::Job(job_id(job))));
            for cell in [Some(client), Some(job).filter(|_| !op.is_lock())]
                .into_iter()
                .flatten()
            {
                let timed = if op.is_lock() { 0 } else { traffic.count };
                cell.add_op(OpCount {
                    op,
                    count: traffic.count,
                    timed,
                    micros: traffic.handler_us,
                });
                cell.read_bytes += traffic.bytes * u64::from(op == Op::READ);
                cell.write_bytes += traffic.bytes * u64::from(op == Op::WRITE);
            }
        }
        let mut frame = Frame {
            span_s: Some(INTERVAL_S),
            interval_s: Some(INTERVAL_S),
            job_stats: JobStats::On,
            names: self.names.clone(),
            ..Frame::default()
        };
        // No two answers are the same time apart.
        let mut span_s = || Some(INTERVAL_S + (fastrand::Rng::f64(&mut random) - 0.5) * 0.02);
        for (about, tables) in cluster.targets.iter().zip(cells) {
            let target = Target::new(about.name.as_str());
            let server: Arc<str> = cluster.servers[about.server].name.as_str().into();
            for (cells, (traffic, locks_known)) in tables
                .into_iter()
                .zip([(&mut frame.clients, true), (&mut frame.jobs, false)])
            {
                let cells = cells.into_values().collect();
                let delta = TargetDelta {
                    target: target.clone(),
                    server: server.clone(),
                    span_s: span_s(),
                    locks_known,
                    cells,
                };
                traffic.deltas.push(FrameDelta {
                    delta: Arc::new(delta),
                    fresh: true,
                });
            }
            frame.targets.push(TargetStatus::new(target, server));
        }
        for status in &mut frame.targets {
            let free_kib = random.u64(1 << 32..1 << 34);
            status.series = busy_series(Owner::Target, &mut random)
                .with(Series::TotalKib, 1_u64 << 35)
                .with(Series::FreeKib, free_kib)
                .with(Series::AvailableKib, free_kib - (1 << 28))
                .with(Series::TotalInodes, 1_u64 << 26)
                .with(Series::FreeInodes, random.u64(..1 << 24))
                .with(Series::Exports, CLIENTS as u64);
        }
        for server in &cluster.servers {
            let service = |name: &str| Service {
                name: name.into(),
                span_s: Some(INTERVAL_S + random.f64() * 0.01),
                series: busy_series(Owner::Service, &mut random),
            };
            let services = ["ost", "ost_io"].map(service).into();
            frame.hosts.push(HostStatus {
                fetch_s: Some(random.f64()),
                services,
                ..HostStatus::new(server.name.as_str().into(), State::Ok)
            });
        }
        frame
    }
}

/// Random values for the counters and histograms of a target or service that is always busy.
fn busy_series(owner: Owner, random: &mut fastrand::Rng) -> SeriesSet {
    let mut set = SeriesSet::default();
    set.extend(Series::of(owner).filter_map(|series| {
        let samples = match series.definition().param {
            Param::Status(_) => return None,
            Param::Number(_) => return Some((series, 64.into())),
            Param::Text(file) => return Some((series, file.into())),
            Param::Count(_) => Samples::new(random.u64(..100_000), 0),
            Param::Sum(_) | Param::TimedRequests => {
                Samples::new(random.u64(1..100_000), random.u64(..10_000_000))
            }
            Param::Histogram(_, scale) => {
                let first_row: u64 = if scale == Scale::Size { 64 << 10 } else { 1 };
                scale.samples((0..5).map(|at| (first_row << at, random.u64(..1000))))?
            }
        };
        Some((series, samples.into()))
    }));
    set
}

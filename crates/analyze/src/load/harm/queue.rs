//! Finds the services whose requests wait long for a thread.

use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::observation::{
    Detail, LoadAdvice, LoadEvidence, Observation, ObservationKind, Reference, RequestClass,
    Severity, Slowdown, Timer,
};
use lltop_model::series::{Samples, Series};
use lltop_model::status::Service;
use lltop_model::target::Kind;

use super::sample::{Meter, QUEUED};
use super::times::Times;
use super::usual::UsualTimes;
use super::window::Window;
use crate::load::frame_load::FrameLoad;

/// A free thread takes a request within some tens of microseconds. A wait is long from the first
/// value if it is also far above its usual value, and from the second in any case.
const MIN_WAIT_US: [f64; 2] = [1000.0, 10_000.0];

/// The mean number of waiting requests. Fewer are a short delay, not a queue.
const MIN_WAITING: f64 = 2.0;

/// With fewer requests, one slow request decides the mean.
const MIN_REQUESTS: f64 = 30.0;

/// A service with so few threads is limited by them, whatever the load.
const FEW_THREADS: f64 = 8.0;

/// A service with a long queue.
pub(super) struct Queue {
    pub server: Arc<str>,
    pub service: Arc<str>,
    pub kind: Kind,
    pub wait: Slowdown,
    pub requests_per_s: f64,
    /// The time for which a request holds a thread, if that is known.
    pub service_us: Option<f64>,
    /// For how many of the newest frames it has lasted.
    pub frames: usize,
    /// The threads that are started, and their limit.
    pub threads: Option<[u64; 2]>,
    pub has_few_threads: bool,
    pub is_stale: bool,
}

impl Queue {
    pub fn meter(&self) -> Meter {
        Meter::Queue(self.server.clone(), self.service.clone())
    }

    /// Whether its requests are those that exports and job statistics count.
    pub fn serves_clients(&self) -> bool {
        matches!(
            &*self.service,
            "ost_io" | "mdt" | "mdt_readpage" | "mdt_out"
        )
    }

    pub fn detail(&self) -> Detail {
        let wait_us = self.wait.mean_us;
        Detail::QueueWait { wait_us }
    }
}

/// Services are evaluated separately, since a busy quick one would hide a stuck one. The result is
/// sorted by the number of waiting requests, highest first.
pub(super) fn long_queues(
    load: &FrameLoad,
    window: &Window,
    usual_times: &UsualTimes,
    threshold: f64,
) -> Vec<Queue> {
    let mut queues = Vec::new();
    for server in &load.frame.hosts {
        for service in &server.services {
            let meter = Meter::Queue(server.name.clone(), service.name.clone());
            let is_long = |times: &Times| {
                (times.get(QUEUED)).is_none_or(|it| it.mean_us() >= MIN_WAIT_US[0] / 2.0)
            };
            let Some(frames) = window.lasting(&meter, is_long) else {
                continue;
            };
            let times = window.sum(&meter, frames);
            let Some((timed, requests_per_s)) = times.get(QUEUED).zip(times.work_per_s()) else {
                continue;
            };
            let (wait_us, service_us) = (timed.mean_us(), service_us(load, &server.name, service));
            let history = usual_times.compare(&meter, &times, |_| true);
            let risen = history.filter(|(it, _)| it.factor() >= threshold);
            let least_us = MIN_WAIT_US[usize::from(risen.is_none())];
            // A wait that is short beside the request itself slows nobody much.
            let least_us = least_us.max(service_us.unwrap_or(0.0) * (threshold - 1.0) / 2.0);
            if timed.count < MIN_REQUESTS
                || wait_us < least_us
                || requests_per_s * wait_us / 1e6 < MIN_WAITING
            {
                continue;
            }
            let (usual_us, compared_with) = match risen {
                Some((it, reference)) => (it.expected.likely_us, reference),
                None => (MIN_WAIT_US[0], Reference::Limit),
            };
            let gauge = |series| service.series.gauge(series);
            let active = service.series.increase(Series::ActiveRequests);
            let limit = gauge(Series::ThreadsMax).map(|max| max as f64);
            let limit = limit.or(active.and_then(Samples::mean));
            // Little's law, which also counts the time that no handler's timer covers.
            let held_us = active
                .and_then(Samples::mean)
                .map(|it| 1e6 * it / requests_per_s);
            queues.push(Queue {
                server: server.name.clone(),
                service: service.name.clone(),
                kind: kind_of(service),
                wait: Slowdown {
                    requests: RequestClass::All,
                    timer: Timer::Queue,
                    mean_us: wait_us,
                    usual_us,
                    compared_with,
                    samples: timed.count as u64,
                },
                requests_per_s,
                service_us: service_us.into_iter().chain(held_us).reduce(f64::max),
                frames,
                threads: (gauge(Series::ThreadsStarted).zip(gauge(Series::ThreadsMax)))
                    .map(Into::into),
                has_few_threads: limit.is_some_and(|threads| threads <= FEW_THREADS),
                is_stale: window.is_stale(&meter),
            });
        }
    }
    let waiting = |it: &Queue| it.requests_per_s * it.wait.mean_us;
    queues.sort_by(|a, b| waiting(b).total_cmp(&waiting(a)));
    queues
}

fn kind_of(service: &Service) -> Kind {
    match service.is_metadata() {
        true => Kind::Mdt,
        false => Kind::Ost,
    }
}

/// An MDS times few of its requests by service, so the times of its exports are used.
fn service_us(load: &FrameLoad, server: &str, service: &Service) -> Option<f64> {
    if &*service.name != "mdt" {
        return service.series.increase(Series::HandlingTime)?.mean();
    }
    let mut all = lltop_model::load::Load::default();
    for mdt in load.of_kind(Kind::Mdt).filter(|it| it.server == server) {
        all.add(&mdt.load, |_| true);
    }
    all.mean_us(|_| true)
}

/// The longest queue on the servers that `is_on` accepts.
pub(super) fn longest(queues: &[Queue], is_on: impl Fn(&str, Kind) -> bool) -> Option<&Queue> {
    queues.iter().find(|it| is_on(&it.server, it.kind))
}

/// One finding for all the queues that have no known cause, longest first.
pub(super) fn finding(queues: &[&Queue]) -> Option<Observation> {
    let worst = queues.first()?;
    let evidence = LoadEvidence::ThreadWait {
        server: worst.server.clone(),
        service: worst.service.clone(),
        wait_us: worst.wait.mean_us,
        requests_per_s: worst.requests_per_s,
    };
    let advice = [
        LoadAdvice::CheckThreads {
            server: worst.server.clone(),
            service: worst.service.clone(),
            is_metadata: worst.kind == Kind::Mdt,
        },
        LoadAdvice::ShowServerUsers {
            server: worst.server.clone(),
        },
    ];
    let mut servers = Vec::from_iter(queues.iter().map(|it| Entity::Host(it.server.clone())));
    servers.sort();
    servers.dedup();
    let threads = (worst.threads).map(|[started, limit]| Detail::Threads { started, limit });
    Some(
        Observation::new(ObservationKind::Queueing, Severity::Warning, evidence)
            .at(servers)
            .with_details(threads)
            .with_details(crate::load::rule::stale_if(worst.is_stale))
            .with_advice(advice),
    )
}

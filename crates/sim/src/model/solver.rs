//! The steady state of a site, as a closed queueing network.
//!
//! Each resource has a *stretch*: the factor by which contention lengthens its use. The stretch
//! stays near 1 until the resource is nearly saturated, and then grows without limit. A request
//! holds a thread while it uses the CPU, the links and the disk, and waits for one when all are
//! taken. A flow has a limited number of requests in flight, so by Little's law a longer round trip
//! lowers its rate. The solver adjusts the stretches until the rates fit the capacities.
//!
//! A solution holds only the state of the resources. The rate and latency of any flow follow from
//! that, so its size does not depend on the number of flows.

use std::ops::Range;

use super::resource::Resource;
use super::route::{CLIENT_LINK, CPU, Conditions, DISK, LOCK, Request, Route, SERVER_LINK, SLOTS};
use crate::site::demand::Flow;
use crate::site::description::Site;
use crate::site::op::{Direction, Op};
use crate::site::version::Version;

/// At utilization `u`, the stretch is `(1 - u^k)^(-1/k)`. For hardware it is 1.3 at 80%.
const HARDWARE_KNEE: i32 = 3;
/// Requests do not wait for a thread until nearly all the threads are busy.
const THREADS_KNEE: i32 = 16;
/// The relative error at which the solver stops.
const TOLERANCE: f64 = 0.002;
const MAX_ROUNDS: usize = 300;

/// The state of one resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queue {
    pub stretch: f64,
    /// The mean number of requests at a disk, CPU or link, or the mean number of busy threads.
    pub in_progress: f64,
    /// For a disk: the share of those requests that write.
    pub write_share: f64,
    /// For threads: the mean time for which a request waits because all of them are busy.
    pub wait_us: f64,
    /// For threads: the requests that arrive each second.
    pub requests_per_s: f64,
}

/// Where the time of one operation goes, in microseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latency {
    pub network_us: f64,
    pub lock_us: f64,
    /// The wait for a thread, which `req_waittime` counts.
    pub wait_us: f64,
    pub cpu_us: f64,
    pub transfer_us: f64,
    /// The disk alone, which the `I/O time` of `brw_stats` counts.
    pub disk_us: f64,
    pub journal_us: f64,
}

impl Latency {
    /// The time for which it holds a thread, which a service's `stats` counts.
    pub fn service_us(&self) -> f64 {
        self.cpu_us + self.transfer_us + self.disk_us + self.journal_us
    }

    /// The time that exports, jobs and targets count. For a write, that stops before the disk.
    pub fn handler_us(&self, op: Op, version: Version) -> f64 {
        let transfer_us = if version >= Version::V2_15 {
            self.transfer_us
        } else {
            0.0
        };
        let disk_us = if op == Op::Write { 0.0 } else { self.disk_us };
        self.cpu_us + transfer_us + disk_us
    }

    /// The time from request to reply, which the client counts.
    pub fn round_trip_us(&self) -> f64 {
        self.network_us + self.wait_us + self.service_us()
    }
}

/// The steady state of a site under fixed demand and conditions.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub conditions: Conditions,
    queues: Vec<Queue>,
}

impl Solution {
    pub fn new<'a>(
        site: &Site,
        conditions: Conditions,
        flows: impl Iterator<Item = &'a Flow>,
    ) -> Self {
        let mut network = Network::new(site, &conditions, flows);
        for _ in 0..MAX_ROUNDS {
            network.apply_load();
            if network.adjust() < TOLERANCE {
                break;
            }
        }
        let queues = network.stations.iter().map(Station::queue).collect();
        Self { conditions, queues }
    }

    pub fn queue(&self, site: &Site, resource: Resource) -> Queue {
        self.queues[resource.index(site)]
    }

    pub fn latency(&self, site: &Site, route: &Route, request: &Request) -> Latency {
        let resources = route.resources(request.direction);
        let stretch = |slot: usize| self.queues[resources[slot].index(site)].stretch;
        let time_us = |slot: usize| request.usage_us[slot] * stretch(slot);
        let queue_us = match request.service {
            Some(service) if request.is_rpc => {
                self.queue(site, Resource::Threads(route.server, service))
                    .wait_us
            }
            _ => 0.0,
        };
        let journal_us = request.journal_us * stretch(DISK);
        Latency {
            network_us: request.network_us,
            lock_us: time_us(LOCK),
            wait_us: request.wake_up_us + queue_us,
            cpu_us: time_us(CPU),
            transfer_us: time_us(SERVER_LINK) + time_us(CLIENT_LINK),
            disk_us: time_us(DISK) - journal_us,
            journal_us,
        }
    }

    /// The requests that `flow` would need in flight to get all that it asks for.
    pub fn needed_in_flight(&self, site: &Site, flow: &Flow, route: &Route) -> f64 {
        let mut in_flight = 0.0;
        for (per_s, request) in accepted_requests(site, flow, route) {
            let latency = self.latency(site, route, &request);
            in_flight += per_s * (latency.round_trip_us() + latency.lock_us) / 1e6;
        }
        in_flight
    }

    /// The share of its demand that `flow` achieves.
    pub fn pace(&self, site: &Site, flow: &Flow, route: &Route) -> f64 {
        (route.max_in_flight / self.needed_in_flight(site, flow, route)).min(1.0)
    }
}

/// The operations of `flow` that its target does not refuse, each with the rate that is asked for.
pub(crate) fn accepted_requests<'a>(
    site: &'a Site,
    flow: &'a Flow,
    route: &'a Route,
) -> impl Iterator<Item = (f64, Request)> + 'a {
    let steps = site.mixes[flow.mix].steps.iter();
    let accepted = steps.filter(|step| route.refusal(step.op).is_none());
    accepted.map(|step| (step.per_s * flow.scale, route.request(step)))
}

/// A resource while the solver runs.
#[derive(Clone, Copy)]
struct Station {
    /// 0 for a resource that no flow uses.
    capacity: f64,
    is_threads: bool,
    stretch: f64,
    wait_s: f64,
    /// The seconds of work that arrive each second.
    load: f64,
    /// For a disk: the part of `load` that writes.
    write_load: f64,
    requests_per_s: f64,
    /// The solver's step size, which grows while `last_error` keeps its sign.
    gain: f64,
    last_error: f64,
}

impl Station {
    const UNUSED: Self = Self {
        capacity: 0.0,
        is_threads: false,
        stretch: 1.0,
        wait_s: 0.0,
        load: 0.0,
        write_load: 0.0,
        requests_per_s: 0.0,
        gain: 1.0,
        last_error: 0.0,
    };

    /// Moves the stretch toward the one that fits the load, and returns the error before that.
    fn adjust(&mut self) -> f64 {
        let knee = if self.is_threads {
            THREADS_KNEE
        } else {
            HARDWARE_KNEE
        };
        let utilization = self.load / self.capacity;
        let error = (self.stretch.powi(-knee) + utilization.powi(knee)).ln() / f64::from(knee);
        if error * self.last_error > 0.0 {
            self.gain = (self.gain * 1.3).min(100.0);
        } else if error * self.last_error < 0.0 {
            self.gain = (self.gain * 0.4).max(0.3);
        }
        self.last_error = error;
        self.stretch = (self.stretch * (self.gain * error).clamp(-1.0, 1.0).exp()).max(1.0);
        if !self.is_threads || self.requests_per_s == 0.0 {
            return error.abs();
        }
        // Threads take requests in order of arrival, so all requests wait equally long.
        let service_s = self.load / self.requests_per_s;
        let old_wait_s = std::mem::replace(&mut self.wait_s, service_s * (self.stretch - 1.0));
        let change = (self.wait_s - old_wait_s).abs() / (service_s + self.wait_s);
        error.abs().max(change)
    }

    fn queue(&self) -> Queue {
        Queue {
            stretch: self.stretch,
            in_progress: self.load * if self.is_threads { 1.0 } else { self.stretch },
            write_share: self.write_load / self.load.max(f64::MIN_POSITIVE),
            wait_us: self.wait_s * 1e6,
            requests_per_s: self.requests_per_s,
        }
    }
}

/// The operations of one flow that use the same resources, at the full rate that it asks for.
struct Visit {
    stations: [usize; SLOTS],
    threads: usize,
    direction: Direction,
    /// The seconds of work for each slot, each second.
    load: [f64; SLOTS],
    requests_per_s: f64,
    /// The threads that it would keep busy at the present stretches.
    busy_threads: f64,
}

/// A flow while the solver runs.
struct Sender {
    visits: Range<usize>,
    max_in_flight: f64,
    /// Its requests that are on the wire or waking a thread, which no contention changes.
    in_transit: f64,
}

struct Network {
    stations: Vec<Station>,
    used: Vec<usize>,
    senders: Vec<Sender>,
    visits: Vec<Visit>,
}

impl Network {
    fn new<'a>(
        site: &Site,
        conditions: &Conditions,
        flows: impl Iterator<Item = &'a Flow>,
    ) -> Self {
        let mut stations = vec![Station::UNUSED; Resource::count(site)];
        let (mut used, mut senders, mut visits) = (Vec::new(), Vec::new(), Vec::<Visit>::new());
        let mut station_of = |resource: Resource| {
            let index = resource.index(site);
            let station = &mut stations[index];
            if station.capacity == 0.0 {
                station.capacity = conditions.capacity(site, resource).into();
                station.is_threads = matches!(resource, Resource::Threads(..));
                used.push(index);
            }
            index
        };
        for flow in flows {
            let Some(route) = conditions.route(site, flow) else {
                continue;
            };
            let (first, mut in_transit) = (visits.len(), 0.0);
            for (per_s, request) in accepted_requests(site, flow, &route) {
                let Some(service) = request.service else {
                    continue;
                };
                let threads = station_of(Resource::Threads(route.server, service));
                let stations = route.resources(request.direction).map(&mut station_of);
                let is_alike = |it: &Visit| it.threads == threads && it.stations == stations;
                let position = visits[first..]
                    .iter()
                    .position(is_alike)
                    .unwrap_or_else(|| {
                        visits.push(Visit {
                            stations,
                            threads,
                            direction: request.direction,
                            load: [0.0; SLOTS],
                            requests_per_s: 0.0,
                            busy_threads: 0.0,
                        });
                        visits.len() - 1 - first
                    });
                let visit = &mut visits[first + position];
                for (load, usage_us) in visit.load.iter_mut().zip(request.usage_us) {
                    *load += per_s * usage_us / 1e6;
                }
                visit.requests_per_s += if request.is_rpc { per_s } else { 0.0 };
                in_transit += per_s * (request.network_us + request.wake_up_us) / 1e6;
            }
            senders.push(Sender {
                visits: first..visits.len(),
                max_in_flight: route.max_in_flight,
                in_transit,
            });
        }
        Self {
            stations,
            used,
            senders,
            visits,
        }
    }

    /// Finds each flow's rate at the present stretches, and adds up the load on each station.
    fn apply_load(&mut self) {
        let stations = &mut self.stations[..];
        for &index in &self.used {
            let station = &mut stations[index];
            (station.load, station.write_load, station.requests_per_s) = (0.0, 0.0, 0.0);
        }
        for sender in &self.senders {
            let visits = &mut self.visits[sender.visits.clone()];
            let mut in_flight = sender.in_transit;
            for visit in visits.iter_mut() {
                let at = |slot: usize| visit.load[slot] * stations[visit.stations[slot]].stretch;
                let busy_threads = at(CPU) + at(DISK) + at(SERVER_LINK) + at(CLIENT_LINK);
                in_flight +=
                    busy_threads + at(LOCK) + visit.requests_per_s * stations[visit.threads].wait_s;
                visit.busy_threads = busy_threads;
            }
            let pace = (sender.max_in_flight / in_flight).min(1.0);
            for visit in visits {
                for slot in 0..SLOTS {
                    stations[visit.stations[slot]].load += pace * visit.load[slot];
                }
                if visit.direction == Direction::Write {
                    stations[visit.stations[DISK]].write_load += pace * visit.load[DISK];
                }
                stations[visit.threads].load += pace * visit.busy_threads;
                stations[visit.threads].requests_per_s += pace * visit.requests_per_s;
            }
        }
    }

    /// Returns the largest error of any station.
    fn adjust(&mut self) -> f64 {
        let errors = self.used.iter().map(|&index| self.stations[index].adjust());
        errors.fold(0.0, f64::max)
    }
}

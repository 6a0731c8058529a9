//! What a request needs on its way from a client to a target, before any queueing.

use super::placement::{mount_at, mounts};
use super::resource::Resource;
use crate::site::demand::{Flow, Step};
use crate::site::description::Site;
use crate::site::fault::{Fault, FaultKind};
use crate::site::hardware::{Disk, Link, Role};
use crate::site::op::{Direction, Op, Service};

/// The time that an idle thread takes to pick up a request on a typical server.
const WAKE_UP_US: f64 = 60.0;
/// How much the retransmissions on a flaky link slow it down.
const FLAKY_LINK_FACTOR: f64 = 20.0;

/// A request uses its resources in these slots. It holds a thread for all of them but the lock.
pub(crate) const CPU: usize = 0;
pub(crate) const DISK: usize = 1;
pub(crate) const SERVER_LINK: usize = 2;
pub(crate) const CLIENT_LINK: usize = 3;
pub(crate) const LOCK: usize = 4;
pub(crate) const SLOTS: usize = 5;

/// The state of a site's hardware at one time.
#[derive(Clone, Debug)]
pub(crate) struct Conditions {
    at: f64,
    active_faults: Vec<Fault>,
    /// For each target, the server on which it serves requests.
    serving: Vec<Option<usize>>,
}

impl Conditions {
    /// The conditions at the time `at` if the site had only `faults`.
    pub fn new(site: &Site, faults: &[&Fault], at: f64) -> Self {
        let serving = |target| {
            let mount = mount_at(&mounts(site, faults.iter().copied(), target), at)?;
            (at >= mount.recovered).then_some(mount.server)
        };
        let active = faults.iter().filter(|fault| fault.is_active(at));
        Self {
            at,
            active_faults: active.map(|&fault| fault.clone()).collect(),
            serving: (0..site.targets.len()).map(serving).collect(),
        }
    }

    /// How many requests `resource` serves at once.
    pub fn capacity(&self, site: &Site, resource: Resource) -> u32 {
        match resource {
            Resource::Disk(target) => site.targets[target].disk.parallelism,
            Resource::Cpu(server) => site.servers[server].cpus,
            Resource::Threads(server, service) => {
                let limits = self
                    .active_faults
                    .iter()
                    .filter_map(|fault| match fault.kind {
                        FaultKind::FewThreads {
                            server,
                            service,
                            threads,
                        } if resource == Resource::Threads(server, service) => Some(threads),
                        _ => None,
                    });
                limits.fold(site.servers[server].threads_of(service), u32::min)
            }
            Resource::Lock(_) | Resource::ServerLink(..) | Resource::ClientLink(..) => 1,
        }
    }

    /// The route of `flow`, or `None` while its requests cannot be served at all.
    pub fn route(&self, site: &Site, flow: &Flow) -> Option<Route> {
        use FaultKind::*;
        let mut route = Route::healthy(site, flow, self.serving[flow.target]?);
        let holder = route.server;
        let is_on = |target| target == flow.target;
        let is_from = |client| client == flow.client;
        let shares_job = |client| {
            flow.job
                .is_some_and(|job| site.jobs[job].nodes.contains(&client))
        };
        for fault in &self.active_faults {
            match fault.kind {
                DeadServer { server } | HungServer { server }
                    if server == holder
                        || site.clients[flow.client].role == Role::Server(server) =>
                {
                    return None;
                }
                LinkDown { client } | DeadClient { client } | FrozenClient { client, .. }
                    if is_from(client) =>
                {
                    return None;
                }
                FrozenClient { client, target }
                    if is_on(target)
                        && shares_job(client)
                        && self.at < fault.during.start + Fault::LOCK_TIMEOUT_S =>
                {
                    return None;
                }
                Eviction { client, target } if is_from(client) && is_on(target) => return None,
                SlowDisk {
                    target,
                    reads,
                    writes,
                } if is_on(target) => {
                    route.disk_slowness[Direction::Read as usize] *= reads;
                    route.disk_slowness[Direction::Write as usize] *= writes;
                }
                SlowClientLink { client, factor } if is_from(client) => {
                    slow_down(&mut route.client_link, factor)
                }
                FlakyLink { client } if is_from(client) => {
                    slow_down(&mut route.client_link, FLAKY_LINK_FACTOR)
                }
                SlowServerLink { server, factor } if server == holder => {
                    slow_down(&mut route.server_link, factor)
                }
                FullTarget { target } if is_on(target) => route.is_full = true,
                NoInodes { target } if is_on(target) => route.lacks_inodes = true,
                FailedHealthCheck { target } if is_on(target) => route.is_read_only = true,
                LockContention {
                    job,
                    target,
                    handoff_us,
                } if is_on(target) && flow.job == Some(job) => {
                    route.handoff_us = handoff_us;
                }
                _ => {}
            }
        }
        Some(route)
    }
}

fn slow_down(link: &mut Link, factor: f64) {
    link.bytes_per_s /= factor;
    link.latency_us *= factor;
}

/// The hardware between one client and one target, with the faults that affect it.
pub(crate) struct Route {
    pub server: usize,
    /// The most requests that the flow has outstanding.
    pub max_in_flight: f64,
    target: usize,
    client: usize,
    is_to_mdt: bool,
    is_from_server: bool,
    cpu_slowness: f64,
    disk: Disk,
    disk_slowness: [f64; 2],
    server_link: Link,
    client_link: Link,
    handoff_us: f64,
    is_full: bool,
    lacks_inodes: bool,
    is_read_only: bool,
}

/// The cost of one operation on idle hardware.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub op: Op,
    pub bytes: u64,
    pub direction: Direction,
    /// `None` for a callback.
    pub service: Option<Service>,
    /// Whether it is a request of its own, rather than a callback or part of a lock request.
    pub is_rpc: bool,
    /// The time for which it uses the resource in each slot.
    pub usage_us: [f64; SLOTS],
    /// The part of the disk time that is spent on the journal, after the data is written.
    pub journal_us: f64,
    /// The number of disk accesses, journal included.
    pub disk_accesses: f64,
    /// The time until an idle thread takes it.
    pub wake_up_us: f64,
    /// The travel time of the request and its reply.
    pub network_us: f64,
}

impl Route {
    fn healthy(site: &Site, flow: &Flow, server: usize) -> Self {
        let (target, client) = (&site.targets[flow.target], &site.clients[flow.client]);
        let concurrency = site.mixes[flow.mix].concurrency * flow.scale;
        Self {
            server,
            max_in_flight: concurrency.min(client.max_rpcs_in_flight.into()),
            target: flow.target,
            client: flow.client,
            is_to_mdt: target.is_mdt,
            is_from_server: client.role != Role::Node,
            cpu_slowness: site.servers[server].cpu_slowness,
            disk: target.disk,
            disk_slowness: [1.0; 2],
            server_link: site.servers[server].link,
            client_link: client.link,
            handoff_us: 0.0,
            is_full: false,
            lacks_inodes: false,
            is_read_only: false,
        }
    }

    /// The resource in each slot, for data that moves in `direction`.
    pub fn resources(&self, direction: Direction) -> [Resource; SLOTS] {
        [
            Resource::Cpu(self.server),
            Resource::Disk(self.target),
            Resource::ServerLink(self.server, direction),
            Resource::ClientLink(self.client, direction),
            Resource::Lock(self.target),
        ]
    }

    /// The error number with which the target refuses `op`, if it does.
    pub fn refusal(&self, op: Op) -> Option<u8> {
        const ENOSPC: u8 = 28;
        const EROFS: u8 = 30;
        if self.is_read_only && op.disk_accesses().0 == Direction::Write {
            return Some(EROFS);
        }
        ((self.is_full && op == Op::Write) || (self.lacks_inodes && op.creates())).then_some(ENOSPC)
    }

    /// The cost of one operation of `step`.
    pub fn request(&self, step: &Step) -> Request {
        let Step { op, bytes, .. } = *step;
        let bytes = if op.is_bulk() { bytes } else { 0 };
        let service = match (self.is_to_mdt, self.is_from_server) {
            (false, _) => Service::on_ost(op),
            (true, false) => Service::on_mdt(op),
            (true, true) => Service::on_mdt(op).and(Some(Service::MdtOut)),
        };
        let is_in_enqueue = self.is_to_mdt && matches!(op, Op::Open | Op::Getattr | Op::Mknod);
        let is_rpc = service.is_some() && !is_in_enqueue;
        let only_for_rpc = |time_us: f64| if is_rpc { time_us } else { 0.0 };

        let (disk, (direction, accesses)) = (&self.disk, op.disk_accesses());
        let slowness = self.disk_slowness[direction as usize];
        let transfer_us = |bytes_per_s: f64| bytes as f64 * 1e6 / bytes_per_s;
        let data_us =
            accesses * disk.access_us + transfer_us(disk.bytes_per_s / f64::from(disk.parallelism));
        let journal_writes = if op == Op::Write {
            disk.journal_writes
        } else {
            0.0
        };
        let journal_us = journal_writes * disk.access_us * slowness;
        let lock_us = if direction == Direction::Write {
            self.handoff_us
        } else {
            0.0
        };
        Request {
            op,
            bytes,
            direction,
            service,
            is_rpc,
            usage_us: [
                op.cpu_us() * self.cpu_slowness,
                data_us * slowness + journal_us,
                transfer_us(self.server_link.bytes_per_s),
                transfer_us(self.client_link.bytes_per_s),
                lock_us,
            ],
            journal_us,
            disk_accesses: accesses + journal_writes,
            wake_up_us: only_for_rpc(WAKE_UP_US * self.cpu_slowness),
            network_us: only_for_rpc(
                2.0 * (self.client_link.latency_us + self.server_link.latency_us),
            ),
        }
    }
}

//! The state of a host's hardware and kernel, which the files of `/proc` and `/sys` report.

use std::cell::OnceCell;

use crate::model::cluster::Cluster;
use crate::model::resource::Resource;
use crate::site::description::Host;
use crate::site::fault::FaultKind;
use crate::site::hardware::Backend;
use crate::site::op::Direction;

/// How slowly gauges and rates wander, in seconds for each radian.
const WANDER_S: f64 = 5.0;

/// One host at one time. Its disks and Lustre traffic come from the model; the rest is typical.
pub(super) struct Machine<'a> {
    cluster: &'a Cluster,
    host: Host,
    now: f64,
    /// Tells it from the other hosts, and seeds its noise.
    pub number: u64,
    pub uptime_s: f64,
    traffic: OnceCell<Transfers>,
}

/// The data that a host's Lustre network interface has moved.
#[derive(Clone, Copy, Default)]
pub(super) struct Transfers {
    pub received_bytes: u64,
    pub sent_bytes: u64,
    /// The messages in each direction.
    pub messages: u64,
}

/// The work of a block device. Each pair is reads, then writes.
#[derive(Clone, Default)]
pub(super) struct DiskCounters {
    pub name: String,
    pub requests: [u64; 2],
    pub bytes: [u64; 2],
    pub time_us: [u64; 2],
    /// The time for which it had any request in progress.
    pub busy_us: u64,
}

impl<'a> Machine<'a> {
    pub fn new(cluster: &'a Cluster, host: Host, now: f64) -> Self {
        // The kernel gives the uptime in hundredths of a second, and counters must agree with it.
        let booted = cluster.booted(host, now);
        let uptime_s = ((now - booted).max(0.0) * 100.0).round() / 100.0;
        Self {
            cluster,
            host,
            now: booted + uptime_s,
            number: cluster
                .as_client(host)
                .map_or(0, |client| client as u64 + 1),
            uptime_s,
            traffic: OnceCell::new(),
        }
    }

    /// A number from 0 to 1 that is fixed for this host and `salt`.
    fn random(&self, salt: u64) -> f64 {
        fastrand::Rng::with_seed(self.number << 16 | salt).f64()
    }

    /// A gauge that wanders within 5% of `usual`.
    pub fn gauge(&self, usual: f64, salt: u64) -> f64 {
        usual * (0.96 + 0.08 * self.random(salt) + 0.01 * self.angle(salt).cos())
    }

    /// A counter that has risen since the boot at the rate that [`Machine::gauge`] gives.
    pub fn counter(&self, usual_per_s: f64, salt: u64) -> u64 {
        let steady = self.uptime_s * (0.96 + 0.08 * self.random(salt));
        (usual_per_s * (steady + 0.01 * WANDER_S * self.angle(salt).sin())) as u64
    }

    fn angle(&self, salt: u64) -> f64 {
        self.uptime_s / WANDER_S + 100.0 * self.random(salt)
    }

    /// How many times it has booted.
    pub fn boot_count(&self) -> usize {
        self.cluster
            .boots(self.host)
            .filter(|&at| at <= self.now)
            .count()
    }

    pub fn has_infiniband(&self) -> bool {
        let client = self.cluster.as_client(self.host);
        client.is_some_and(|client| !self.cluster.clients[client].uses_tcp())
    }

    /// How many times slower than usual its link is.
    pub fn link_slowness(&self) -> f64 {
        let mut faults = self.cluster.active_faults(self.now);
        let factor = faults.find_map(|kind| match kind {
            FaultKind::SlowClientLink { client, factor } if self.host == Host::Node(client) => {
                Some(factor)
            }
            FaultKind::SlowServerLink { server, factor } if self.host == Host::Server(server) => {
                Some(factor)
            }
            _ => None,
        });
        factor.unwrap_or(1.0)
    }

    pub fn leaked_bytes(&self) -> f64 {
        let leaks = self.cluster.faults.iter().map(|fault| match fault.kind {
            FaultKind::SlabLeak {
                client,
                bytes_per_s,
            } if self.host == Host::Node(client) && fault.is_active(self.now) => {
                bytes_per_s * (self.now - fault.during.start).min(self.uptime_s)
            }
            _ => 0.0,
        });
        leaks.sum()
    }

    pub fn celsius(&self, socket: u64) -> f64 {
        let hot = self
            .cluster
            .active_faults(self.now)
            .find_map(|kind| match kind {
                FaultKind::Overheating { client, celsius }
                    if self.host == Host::Node(client) && socket == 0 =>
                {
                    Some(celsius)
                }
                _ => None,
            });
        hot.unwrap_or_else(|| self.gauge(66.0, 300 + socket).round())
    }

    /// The names of a server's ldiskfs targets, each with its device.
    pub fn ldiskfs_devices(&self) -> Vec<(&str, String)> {
        let Host::Server(server) = self.host else {
            return Vec::new();
        };
        let devices = self.cluster.devices(server).into_iter();
        let mounted =
            devices.filter(|(index, _)| self.cluster.holder(*index, self.now) == Some(server));
        let targets = mounted.map(|(index, device)| (&self.cluster.targets[index], device));
        let ldiskfs = targets.filter(|(target, _)| target.backend == Backend::Ldiskfs);
        ldiskfs
            .map(|(target, device)| (target.name.as_str(), device))
            .collect()
    }

    /// The devices of a server's targets, or the system disk of a node.
    pub fn disks(&self) -> Vec<DiskCounters> {
        let Host::Server(server) = self.host else {
            let requests = [40.0, 60.0].map(|per_s| self.counter(per_s, 100));
            let time_us = requests.map(|count| (count as f64 * self.constant(6000.0, 200)) as u64);
            let (bytes, busy_us) = (
                requests.map(|count| count << 19),
                (time_us[0] + time_us[1]) / 2,
            );
            return vec![DiskCounters {
                name: "sda".to_owned(),
                requests,
                bytes,
                time_us,
                busy_us,
            }];
        };
        let period = self.now - self.uptime_s..self.now;
        let counters = |(target, name): (usize, String)| {
            let mut disk = DiskCounters {
                name,
                ..DiskCounters::default()
            };
            for flow in self.cluster.flows_to(target) {
                self.cluster.work(flow, &period, |work| {
                    if work.server != server {
                        return;
                    }
                    let side = work.request.direction as usize;
                    let time_us = work.latency.disk_us + work.latency.journal_us;
                    let in_progress = work
                        .solution
                        .queue(self.cluster, Resource::Disk(target))
                        .in_progress;
                    disk.requests[side] += work.total(work.request.disk_accesses);
                    disk.bytes[side] += work.bytes();
                    disk.time_us[side] += work.total_us(time_us);
                    // With random arrivals, a device is idle for the share `exp(-in_progress)`.
                    let in_progress = in_progress.max(1e-6);
                    disk.busy_us += work.total(time_us * -(-in_progress).exp_m1() / in_progress);
                });
            }
            disk
        };
        self.cluster
            .devices(server)
            .into_iter()
            .map(counters)
            .collect()
    }

    /// A constant within 5% of `usual`.
    fn constant(&self, usual: f64, salt: u64) -> f64 {
        usual * (0.95 + 0.1 * self.random(salt))
    }

    /// The Lustre traffic since the boot.
    pub fn transfers(&self) -> Transfers {
        *self.traffic.get_or_init(|| {
            let inbound = match self.host {
                Host::Node(_) => Direction::Read,
                Host::Server(_) => Direction::Write,
            };
            let mut sum = Transfers::default();
            self.cluster.work_of(self.host, self.now, |work| {
                let side = if work.request.direction == inbound {
                    &mut sum.received_bytes
                } else {
                    &mut sum.sent_bytes
                };
                *side += work.bytes();
                sum.messages += if work.request.is_rpc { work.count() } else { 0 };
            });
            sum
        })
    }
}

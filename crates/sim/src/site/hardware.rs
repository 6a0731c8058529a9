//! Servers, targets and clients, with the capacity of their parts.

use strum::IntoStaticStr;

use super::op::Service;
use super::version::Version;

/// The block device behind a target, usually an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disk {
    /// The time of one access before any data moves, in microseconds.
    pub access_us: f64,
    /// The bandwidth when it is fully used. One request gets its share of this.
    pub bytes_per_s: f64,
    /// How many requests it serves at once without a queue.
    pub parallelism: u32,
    /// The journal writes that each bulk write waits for, on average. `brw_stats` omits them.
    pub journal_writes: f64,
    /// Whether it reports itself as flash.
    pub nonrotational: bool,
}

impl Disk {
    /// An array of spinning disks behind a caching controller.
    pub const ARRAY: Self = Self {
        access_us: 1000.0,
        bytes_per_s: 4e9,
        parallelism: 8,
        journal_writes: 0.1,
        nonrotational: false,
    };

    /// An array of NVMe devices.
    pub const FLASH: Self = Self {
        access_us: 100.0,
        bytes_per_s: 10e9,
        parallelism: 16,
        journal_writes: 0.1,
        nonrotational: true,
    };
}

/// A host's full-duplex connection to the Lustre network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The bandwidth in each direction.
    pub bytes_per_s: f64,
    /// The delay that it adds to a message, in microseconds.
    pub latency_us: f64,
}

impl Link {
    /// 100 Gbit/s InfiniBand.
    pub const EDR: Self = Self {
        bytes_per_s: 12.5e9,
        latency_us: 20.0,
    };
}

/// The file system in which a target stores its objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    /// Lustre's variant of ext4.
    Ldiskfs,
    /// ZFS, whose `brw_stats` has no times for writes.
    Zfs,
}

/// An MDS or an OSS.
#[derive(Clone, Debug)]
pub struct Server {
    /// Its host name.
    pub name: String,
    /// Its address on the Lustre network.
    pub nid: String,
    /// Whether it serves MDTs rather than OSTs.
    pub is_mds: bool,
    /// How many CPUs can work on requests at once.
    pub cpus: u32,
    /// The CPU time of a request, as a multiple of a typical server's.
    pub cpu_slowness: f64,
    /// Its network connection.
    pub link: Link,
    /// The `threads_max` of the service that moves file data.
    pub io_threads: u32,
    /// The `threads_max` of each other service.
    pub threads: u32,
}

impl Server {
    pub(crate) fn threads_of(&self, service: Service) -> u32 {
        match service {
            Service::OstIo | Service::MdtIo => self.io_threads,
            _ => self.threads,
        }
    }
}

/// An MDT or an OST.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its full name, such as `demo-OST0003`.
    pub name: String,
    /// Whether it is an MDT rather than an OST.
    pub is_mdt: bool,
    /// The server that has it mounted until it fails over.
    pub server: usize,
    /// The device that holds it.
    pub disk: Disk,
    /// The file system on that device.
    pub backend: Backend,
    /// Its size in KiB.
    pub kib: u64,
    /// How many files or objects it can hold.
    pub inodes: u64,
    /// The share of its space that is in use. Half of that share of its inodes is in use.
    pub used_share: f64,
}

/// A peer that has exports on targets.
#[derive(Clone, Debug)]
pub struct Client {
    /// Its address on the Lustre network.
    pub nid: String,
    /// Its host name.
    pub host: String,
    /// Whether it is a node that users work on, or a server.
    pub role: Role,
    /// Its network connection.
    pub link: Link,
    /// The most requests that a job on it has in flight to one target.
    pub max_rpcs_in_flight: u32,
    /// The value of its `osc.*.max_dirty_mb`. It is reported, but does not limit writes.
    pub max_dirty_mb: u32,
    /// Whether it mounts the file system with `flock`.
    pub has_flock: bool,
    /// The Lustre release that it runs, if that differs from the site's.
    pub version: Option<Version>,
}

impl Client {
    /// Whether it reaches Lustre over Ethernet rather than InfiniBand.
    pub(crate) fn uses_tcp(&self) -> bool {
        self.nid.ends_with("@tcp")
    }
}

/// What kind of peer a [`Client`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A compute or login node.
    Node,
    /// The server with this index, as a client of other servers' targets.
    Server(usize),
    /// `0@lo`: an MDS as a client of its own targets.
    Loopback,
}

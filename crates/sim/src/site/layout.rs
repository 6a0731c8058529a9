//! Builds the hosts and targets of a site of a given size.

use std::net::Ipv4Addr;

use super::demand::JobIds;
use super::description::Site;
use super::hardware::{Backend, Client, Disk, Link, Role, Server, Target};
use super::version::Version;

/// How large a site is. Counts that are too small or too large are adjusted.
#[derive(Clone, Debug)]
pub struct Size {
    /// The number of metadata servers.
    pub mds: usize,
    /// The number of MDTs, which are spread evenly over them.
    pub mdts: usize,
    /// The number of object storage servers.
    pub oss: usize,
    /// The number of OSTs, which are spread evenly over them.
    pub osts: usize,
    /// The number of nodes. The last one is the login node.
    pub clients: usize,
    /// For `large` and `churn`: the number of jobs. By default they have none and 100,000.
    pub jobs: Option<usize>,
    /// For `large`: the share of the clients, and of the jobs, that are busy.
    pub busy_share: f64,
    /// For `large`: how many OSTs a busy client uses.
    pub stripes: usize,
    /// For `large`: whether busy clients only write, instead of using every operation.
    pub only_write: bool,
}

impl Default for Size {
    fn default() -> Self {
        Self {
            mds: 2,
            mdts: 2,
            oss: 4,
            osts: 8,
            clients: 64,
            jobs: None,
            busy_share: 0.1,
            stripes: 16,
            only_write: false,
        }
    }
}

/// The addresses are from the range that is reserved for benchmarks, 198.18.0.0/15.
const FIRST_NODE: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
const FIRST_SERVER: Ipv4Addr = Ipv4Addr::new(198, 19, 224, 1);

impl Site {
    /// A site with typical hardware, and no jobs or faults. Its hosts are `mds1`, `oss1`, `n01`
    /// and so on, and `login1`.
    pub fn idle(size: &Size) -> Self {
        let mut site = Self {
            epoch: 1_800_000_000.0,
            boot: -86_400.0,
            version: Version::default(),
            job_ids: JobIds::default(),
            job_cleanup_s: 600.0,
            servers: Vec::new(),
            targets: Vec::new(),
            clients: Vec::new(),
            jobs: Vec::new(),
            mixes: Vec::new(),
            flows: Vec::new(),
            faults: Vec::new(),
            solve_interval_s: None,
            history: None,
            expected_finding: None,
        };
        // The upper limits are those of the address ranges and of a target's four hex digits.
        let [mdts, osts] = [size.mdts, size.osts].map(|count| count.clamp(1, 0xffff));
        site.add_servers(&MDS, size.mds.clamp(1, mdts.min(1000)), mdts);
        site.add_servers(&OSS, size.oss.clamp(1, osts.min(4000)), osts);
        site.add_clients(size.clients.clamp(1, 120_000));
        site
    }

    fn add_servers(&mut self, model: &ServerModel, servers: usize, targets: usize) {
        let first = self.servers.len();
        self.targets.extend((0..targets).map(|index| Target {
            name: format!("{}-{}{index:04x}", Self::FILE_SYSTEM, model.target_prefix),
            is_mdt: model.is_mds,
            server: first + index * servers / targets,
            disk: model.disk,
            backend: Backend::Ldiskfs,
            kib: model.kib,
            inodes: model.inodes,
            used_share: model.used_share,
        }));
        self.servers.extend((0..servers).map(|index| Server {
            name: format!("{}{}", model.host_prefix, index + 1),
            nid: nid(FIRST_SERVER, first + index),
            is_mds: model.is_mds,
            cpus: model.cpus,
            cpu_slowness: 1.0,
            link: Link::EDR,
            io_threads: 512,
            threads: 128,
        }));
    }

    fn add_clients(&mut self, nodes: usize) {
        let client = |nid, host, role| Client {
            nid,
            host,
            role,
            link: Link::EDR,
            max_rpcs_in_flight: 8,
            max_dirty_mb: 2000,
            has_flock: true,
            version: None,
        };
        let digits = (nodes - 1).to_string().len();
        self.clients.extend((1..=nodes).map(|number| {
            let host = match number == nodes {
                true => "login1".to_owned(),
                false => format!("n{number:0digits$}"),
            };
            client(nid(FIRST_NODE, number - 1), host, Role::Node)
        }));
        for (index, server) in self.servers.iter().enumerate() {
            let (nid, host) = (server.nid.clone(), server.name.clone());
            self.clients.push(client(nid, host, Role::Server(index)));
        }
        (self.clients).push(client("0@lo".into(), "localhost".into(), Role::Loopback));
    }
}

struct ServerModel {
    is_mds: bool,
    host_prefix: &'static str,
    target_prefix: &'static str,
    cpus: u32,
    disk: Disk,
    kib: u64,
    inodes: u64,
    used_share: f64,
}

const MDS: ServerModel = ServerModel {
    is_mds: true,
    host_prefix: "mds",
    target_prefix: "MDT",
    // An MDS has more CPUs than this, but its locks keep them from all working at once.
    cpus: 4,
    disk: Disk::FLASH,
    kib: 2 << 30,
    inodes: 1 << 30,
    used_share: 0.2,
};

const OSS: ServerModel = ServerModel {
    is_mds: false,
    host_prefix: "oss",
    target_prefix: "OST",
    cpus: 16,
    disk: Disk::ARRAY,
    kib: 128 << 30,
    inodes: 1 << 27,
    used_share: 0.55,
};

fn nid(first: Ipv4Addr, offset: usize) -> String {
    format!(
        "{}@o2ib",
        Ipv4Addr::from_bits(first.to_bits() + offset as u32)
    )
}

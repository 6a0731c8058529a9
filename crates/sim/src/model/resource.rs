//! The parts of a site for which requests can queue.

use strum::EnumCount;

use crate::site::description::Site;
use crate::site::op::{Direction, Service};

/// Something with a limited capacity. Each variant holds the index of its owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    /// The disk of a target.
    Disk(usize),
    /// The contended lock on a target, which one node holds at a time.
    Lock(usize),
    /// The CPUs of a server.
    Cpu(usize),
    /// One direction of a server's link.
    ServerLink(usize, Direction),
    /// The threads of a service on a server.
    Threads(usize, Service),
    /// One direction of a client's link.
    ClientLink(usize, Direction),
}

const PER_TARGET: usize = 2;
const PER_SERVER: usize = 3 + Service::COUNT;
const PER_CLIENT: usize = 2;

impl Resource {
    /// How many resources `site` has.
    pub(crate) fn count(site: &Site) -> usize {
        Self::ClientLink(site.clients.len(), Direction::Read).index(site)
    }

    /// Its position in a list of all the resources of `site`.
    pub(crate) fn index(self, site: &Site) -> usize {
        let of_server = |server: usize| site.targets.len() * PER_TARGET + server * PER_SERVER;
        match self {
            Self::Disk(target) => target * PER_TARGET,
            Self::Lock(target) => target * PER_TARGET + 1,
            Self::Cpu(server) => of_server(server),
            Self::ServerLink(server, direction) => of_server(server) + 1 + direction as usize,
            Self::Threads(server, service) => of_server(server) + 3 + service as usize,
            Self::ClientLink(client, direction) => {
                of_server(site.servers.len()) + client * PER_CLIENT + direction as usize
            }
        }
    }
}

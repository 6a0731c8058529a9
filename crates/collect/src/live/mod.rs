//! Joins sources, the driver and a frame builder, for each kind of host.

mod clients;
mod logs;
mod nodes;
mod options;
mod sampler;
mod servers;
mod topology;

pub use self::clients::{NamedHost, clients};
pub use self::logs::{LogConsumer, LogHosts};
pub use self::nodes::{NodeOptions, nodes};
pub use self::options::{JobUse, LoadOptions};
pub use self::servers::{mount, servers};
pub use self::topology::hosts_of;

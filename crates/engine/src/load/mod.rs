//! Live frames of Lustre load, from the counters of servers or of clients.

pub(crate) mod clients;
pub(crate) mod finish;
mod frames;
mod missing;
mod options;
pub(crate) mod servers;
mod waiting;

pub use frames::Frames;
pub use missing::MissingServers;
pub use options::{LiveHosts, LiveOptions, NameOptions};
pub use servers::open;

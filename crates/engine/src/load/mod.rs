//! Live frames of Lustre load, from the counters of servers or of clients.

pub(crate) mod clients;
mod combined;
mod feed;
pub(crate) mod finish;
mod missing;
mod options;
mod pending;
pub(crate) mod servers;

pub use combined::CombinedFeed;
pub use feed::LoadFeed;
pub use missing::MissingServers;
pub use options::{LiveHosts, LiveOptions, NameOptions};
pub use servers::open;

//! Makes frames from the samples of servers, which arrive at different times or not at all.

mod changes;
mod evictions;
mod servers;
mod track;

pub use self::servers::ServerAssembler;

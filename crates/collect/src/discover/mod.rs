//! Finds the targets and servers of a mount point from this client's own parameters.
//!
//! A mount hangs when a server is down, so discovery does not touch it. The exception is
//! `lfs getname`, with a time limit, for a path that `/proc/mounts` does not explain.

mod error;
mod file_system;
mod imports;
mod pools;
mod space;
mod topology;

pub use self::error::Error;
pub use self::file_system::{FileSystem, find, mounted};
pub use self::imports::{discover, why_no_imports};
pub use self::pools::{PoolListError, Pools, pools};
pub use self::space::{Space, parse_kbytes, space};
pub use self::topology::{Server, Target, Topology};

//! Finds the processes of a node that use Lustre, from `/proc` alone.
//!
//! `sample.sh` runs on the node, `response` collects its lines, and `usage` decides from them what
//! each process did in Lustre.

mod kernel;
mod read;
mod response;
#[cfg(test)]
mod tests;
mod usage;

pub use self::read::{command, failure, read};
pub use self::response::Response;
pub use self::usage::{NodeProcesses, Scope, processes};

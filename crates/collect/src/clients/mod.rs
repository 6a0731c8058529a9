//! Parses the load that clients count, for sites where nobody can log in to a server.

pub(crate) mod assembler;
mod baselines;
pub(crate) mod counters;
pub(crate) mod errors;
pub(crate) mod identity;
mod meaning;
pub(crate) mod paths;
pub(crate) mod pods;
mod replay;
pub(crate) mod response;
#[cfg(test)]
mod tests;

pub use self::replay::Replay;

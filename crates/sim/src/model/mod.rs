//! The queueing model: from a site to rates, latencies, counts and harm.
//!
//! Time is cut into phases at each change of demand or faults. `solver` finds the steady state of a
//! phase, `work` turns the phases into whole-number counts, and `harm` compares solutions.

pub mod cluster;
pub mod connection;
pub mod harm;
pub mod placement;
pub mod resource;
pub mod route;
pub mod solver;
pub mod space;
pub mod traffic;
pub mod work;

//! Keeps memory use within `ulimit -v`, which login nodes often set.
//!
//! A failed allocation aborts the process, so code whose memory grows with its input checks here
//! first. If there is no limit, every check succeeds.

mod checks;
mod limit;

pub use checks::{ensure_room_for, ensure_room_to_grow, threads, uses_less_than};
pub use limit::Limit;

//! Plain data and pure functions. No I/O and no clock: time is an argument.

pub mod hostlist;
pub mod table;
pub mod text;
pub mod units;
pub mod when;

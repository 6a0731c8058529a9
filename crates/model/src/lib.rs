//! Plain data and pure functions. No I/O and no clock: time is an argument.

pub mod assemble;
pub mod check;
pub mod episode;
pub mod finding;
pub mod frame;
pub mod group;
pub mod hostlist;
pub mod jobid;
pub mod latency;
pub mod load;
pub mod median;
pub mod merge;
pub mod mount;
pub mod names;
pub mod node;
pub mod notice;
pub mod op;
pub mod query;
pub mod slice;
pub mod status;
pub mod table;
pub mod target;
pub mod text;
mod thin;
pub mod timeline;
pub mod units;
pub mod when;

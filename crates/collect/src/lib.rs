//! The only place where bytes become rates.

mod attendance;
mod banner;
pub mod clients;
pub mod discover;
pub mod ledger;
pub mod live;
pub mod lookup;
pub mod nid_map;
pub mod nodes;
pub mod pace;
pub mod reduce;
mod refusal;
pub mod replay;
mod stopwatch;

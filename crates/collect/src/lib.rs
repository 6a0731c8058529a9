//! The only place where bytes become rates.

pub mod discover;
pub mod nid_map;
pub mod nodes;

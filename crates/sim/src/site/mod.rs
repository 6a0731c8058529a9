//! The input of the simulator: hardware, demand and faults, as plain data.

pub mod demand;
pub mod description;
pub mod fault;
pub mod hardware;
pub mod layout;
pub mod names;
pub mod op;
pub mod validate;
pub mod version;

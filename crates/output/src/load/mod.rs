//! One view of one frame of load, in each batch format.

pub mod csv;
pub mod json;
pub mod mounts;
pub mod text;

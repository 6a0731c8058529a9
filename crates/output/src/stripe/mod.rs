//! Where the bytes of a file lie, or would lie.

pub mod data;
pub(crate) mod document;
pub mod draw;

//! One view of one frame of load, in each batch format.

pub mod csv;
pub(crate) mod document;
pub mod json;
mod mount_document;
pub mod mounts;
mod series_document;
pub mod text;

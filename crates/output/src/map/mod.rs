//! Which server holds which target.

mod document;
pub mod tables;

pub use document::{MapDocument, ServerEntry, TargetAvailability, TargetEntry};

//! What a layout means for a file of some size: how fast it can be read, and what to change.

mod case;
mod ceiling;
mod report;
mod rules;

pub use case::OstSpace;
pub use ceiling::{Bandwidth, Ceiling};
pub use report::{LayoutFacts, LayoutKind, LayoutQuestion, LayoutReport};

//! What a layout means for a file of some size: how fast it can be read, and what to change.

mod advice;
mod ceiling;
mod report;

pub use advice::{Advice, Case, Room, advise};
pub use ceiling::{Bandwidth, Ceiling};
pub use report::{LayoutFacts, LayoutQuestion, LayoutReport};

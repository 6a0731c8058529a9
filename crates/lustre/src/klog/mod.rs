//! Finds and classifies Lustre's messages in kernel logs of any common format.
//!
//! [`events`] parses a whole text, and [`Reader`] parses a stream. Counts are lower bounds: Lustre
//! rate-limits messages by source line, so a `Skipped N` may include other targets than the message
//! before it, and the end of a burst is never reported.

mod events;
mod export;
mod header;
mod message;
mod reader;
mod recent;
/// Parses the timestamps at the start of a log line from any program.
mod stamp;
#[cfg(test)]
mod tests;

pub use events::{Event, events, stamp};
pub use message::{Hint, Kind, Message};
pub use reader::{Line, Reader};
pub use recent::Recent;
pub use stamp::{Stamp, WallTime};

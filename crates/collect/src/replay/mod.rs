//! Frames from saved `lctl get_param` text: one for each pair of neighbouring readings.

mod error;
pub(crate) mod file;
mod hosts;
pub(crate) mod layout;
mod limits;
mod logs;
pub(crate) mod series;
mod servers;

pub use self::error::Error;

/// An iterator over the frames of the servers' saved text.
pub type Replay = series::ReadingSequence<servers::Servers>;

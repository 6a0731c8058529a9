//! Counts the events of kernel logs in bounded memory, and says what they point to.
//!
//! Logs may come in any order and may overlap. No time is made up: a line that only has the time
//! since boot is compared with the lines of its own node alone.

mod background;
mod calendar;
mod client;
mod deactivated;
mod episode;
mod histogram;
mod nodes;
mod outbreak;
mod overlap;
mod summary;
mod tally;
mod verdict;

pub use episode::Clock;
pub use histogram::Chart;
pub use summary::{Count, Row, Summary};
pub use tally::{Log, Origin, Tally};
pub use verdict::{Verdict, VerdictKind};

//! Counts the events of kernel logs in bounded memory, and says what they point to.
//!
//! `counter` counts the lines and gathers each target's errors into episodes, `analysis` sorts those
//! by their pattern, and `rules` turns the patterns into verdicts.
//!
//! Logs may come in any order and may overlap. No time is guessed: a line that has only the time
//! since boot is compared only with the lines of its own node.

mod analysis;
mod background;
mod calendar;
mod count;
mod counter;
mod deactivated;
mod disruption;
mod episode;
mod faulty;
mod histogram;
mod node_set;
mod overlap;
mod rules;
mod summary;

pub use count::Count;
pub use counter::{Log, LogCounter, LogOrigin};
pub use episode::Clock;
pub use histogram::Chart;
pub use summary::{LogNote, Row, Summary};

//! Reads the targets' quota accounting, from servers or from saved text.

mod commands;
mod gather;
mod intake;
mod live;
mod saved;

pub(crate) use self::commands::sampling_command;
pub use self::commands::{accounting_command, pools_command};
pub(crate) use self::gather::Gatherer;
pub use self::intake::{Collected, Wanted};
pub(crate) use self::intake::{HostIntake, Sums};
pub(crate) use self::live::check_reply;
pub use self::live::{read_pool, read_servers};
pub use self::saved::{read_saved, read_saved_pool};

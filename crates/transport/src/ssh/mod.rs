//! Everything specific to OpenSSH: its options, its host key policy and its error messages.

mod command;
mod host_keys;
pub mod known_hosts;
pub(crate) mod messages;
mod options;

pub(crate) use command::{command, workaround};
pub(crate) use host_keys::HostKeys;
pub(crate) use messages::was_refused;
pub use messages::{last_words, was_turned_away};

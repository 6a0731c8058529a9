//! Reads bytes from scripts on remote hosts and from saved files. It knows nothing about Lustre's
//! formats.
//!
//! A [`Connector`] creates one [`Session`] for each host. [`Session::ask`] runs a [`Script`] there,
//! streams its output to a [`Sink`], and returns a [`Reply`] only if the complete response arrived.

#![warn(missing_docs)]

mod child;
mod connector;
pub mod denial;
mod fault;
pub mod framing;
pub mod hosts;
mod limits;
mod link;
pub mod local;
pub mod memory;
mod overdue;
mod reply;
mod responder;
pub mod saved;
pub mod script;
mod session;
pub mod ssh;
pub mod state;
pub mod sudo;

pub use child::UnkillableProcess;
pub use connector::{Connector, Options};
pub use fault::Fault;
pub use limits::{MAX_LINE_BYTES, MAX_RESPONSE_BYTES, TooManyHosts};
pub use reply::{Reply, Section, Sections, Sink};
pub use responder::{Responder, Response};
pub use script::Script;
pub use session::Session;

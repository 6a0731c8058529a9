//! Runs sources on hosts, either at every interval ([`Driver`]) or once ([`for_each_host`]).
//!
//! A [`Source`] knows its commands and its parser. Everything that is the same for all sources is
//! here: when to read, how to get root, what to do after a refusal or a timeout, how much output
//! to accept, and whether a host is ok, late or missing.

pub(crate) mod attached;
pub(crate) mod background;
mod backoff;
pub(crate) mod command;
pub(crate) mod error;
pub(crate) mod hosts;
pub(crate) mod once;
pub(crate) mod periodic;
pub(crate) mod plan;
pub(crate) mod read_error;
pub(crate) mod reader;
pub(crate) mod remedy;
pub(crate) mod sampler;
pub(crate) mod scheduler;
pub(crate) mod shell;
pub(crate) mod single;
pub(crate) mod source;

pub use self::command::{HostCommand, Privilege};
pub use self::error::{ErrorCause, HostError};
pub use self::once::for_each_host;
pub use self::periodic::{Driver, DriverUpdate};
pub use self::plan::CommandPlan;
pub use self::reader::SourceReader;
pub use self::remedy::{HostKind, Remedy};
pub use self::scheduler::FirstFrame;
pub use self::shell::HostShell;
pub use self::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};

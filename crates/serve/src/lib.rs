//! The exporter: frames as Prometheus metrics, over HTTP or in a file.
//!
//! [`Exporter`] consumes the frames of a live run and puts each into a cache. The HTTP server and
//! the text file read only that cache, so a scrape never waits for a Lustre server.

#![warn(missing_docs)]

mod accept;
mod acl;
mod cache;
mod change_log;
mod error;
mod exporter;
mod guard;
mod listener;
mod peer;
mod readers;
mod routes;
mod textfile;
mod web_config;

pub use accept::wanted_format;
pub use error::ExportError;
pub use exporter::{ExportOptions, Exporter, PreparedExporter};
pub use readers::LocalAccess;
pub use web_config::WebConfigError;

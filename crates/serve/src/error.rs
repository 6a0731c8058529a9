//! Why the exporter cannot start.

use std::io;
use std::path::PathBuf;

use crate::web_config::WebConfigError;

/// A failure at the start. Once the exporter runs, its problems are only warnings.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// A web configuration was given, but nothing is served over HTTP.
    #[error(
        "--web.config.file does not protect --textfile; add --listen, or give the file to node_exporter"
    )]
    UnusedWebConfig,
    /// The web configuration at this path cannot be used.
    #[error("cannot use the web configuration {}: {}", .0.display(), .1)]
    WebConfig(PathBuf, WebConfigError),
    /// The text file's path is a directory, a link or a device.
    #[error("--textfile replaces a plain file, which {} is not; name one such as lltop.prom in node_exporter's folder", .0.display())]
    NotAFile(PathBuf),
    /// No file can be created beside the text file.
    #[error("cannot write {} (its folder must exist, and be writable): {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
    /// This address cannot be bound.
    #[error("cannot listen on {0} (--listen takes another address): {1}")]
    Listen(String, io::Error),
}

impl ExportError {
    /// Whether the command line or the web configuration was wrong.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Unwritable(..) | Self::Listen(..))
    }
}

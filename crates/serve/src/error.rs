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
    #[error("--textfile needs a plain file, but {} is not one; name a file such as lltop.prom in node_exporter's directory", .0.display())]
    NotAFile(PathBuf),
    /// No file can be created beside the text file.
    #[error("cannot write {} (its directory must exist and be writable): {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
    /// This address cannot be bound.
    #[error(
        "cannot listen on {0} (choose another address with --listen, or with `listen` in the configuration): {1}"
    )]
    Listen(String, io::Error),
}

impl ExportError {
    /// Whether the command line or the web configuration was invalid.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Unwritable(..) | Self::Listen(..))
    }
}

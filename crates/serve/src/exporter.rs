//! Starts the listener and the text file, and feeds both with frames.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use lltop_engine::run::{Consumer, Update};
use lltop_engine::warning::warn;
use lltop_model::frame::Frame;
use lltop_output::prometheus::{Limits, Totals};
use tokio::net::TcpListener;

use crate::cache::MetricsCache;
use crate::change_log::ChangeLog;
use crate::error::ExportError;
use crate::guard::AccessGuard;
use crate::listener;
use crate::readers::{AllowedReaders, LocalAccess};
use crate::textfile::Textfile;

/// Where the metrics go, and who may read them.
pub struct ExportOptions {
    /// The address and port to serve on.
    pub listen: Option<String>,
    /// The file to replace after every frame, for node_exporter.
    pub textfile: Option<PathBuf>,
    /// Prometheus's web configuration file, for TLS and basic authentication.
    pub web_config: Option<PathBuf>,
    /// Which local accounts may read the metrics.
    pub access: LocalAccess,
    /// How many series there may be.
    pub limits: Limits,
}

/// An exporter whose files have been checked, so that mistakes show before any host is contacted.
pub struct PreparedExporter {
    listen: Option<String>,
    guard: AccessGuard,
    textfile: Option<Textfile>,
    limits: Limits,
}

/// The consumer of `lltop export`.
pub struct Exporter {
    cache: Arc<MetricsCache>,
    totals: Totals,
    change_log: ChangeLog,
}

impl PreparedExporter {
    /// Reads the web configuration, and checks that the text file can be written.
    pub fn new(options: ExportOptions) -> Result<Self, ExportError> {
        if options.web_config.is_some() && options.listen.is_none() {
            return Err(ExportError::UnusedWebConfig);
        }
        let readers = Arc::new(AllowedReaders::new(&options.access));
        let guard = AccessGuard::new(readers.clone(), options.web_config)?;
        let textfile = options.textfile.map(|path| Textfile::new(path, readers));
        Ok(Self {
            listen: options.listen,
            guard,
            textfile: textfile.transpose()?,
            limits: options.limits,
        })
    }

    /// Starts serving. Its tasks end with the runtime.
    pub async fn start(self) -> Result<Exporter, ExportError> {
        let cache = Arc::new(MetricsCache::new());
        if let Some(address) = self.listen {
            let socket = bind(&address, &self.guard).await;
            let socket = socket.map_err(|error| ExportError::Listen(address, error))?;
            tokio::spawn(listener::serve(socket, cache.clone(), Arc::new(self.guard)));
        }
        if let Some(textfile) = self.textfile {
            tokio::spawn(textfile.follow(cache.subscribe()));
        }
        Ok(Exporter {
            cache,
            totals: Totals::new(self.limits),
            change_log: ChangeLog::default(),
        })
    }
}

/// Binds the address, and tells the user where the metrics are.
async fn bind(address: &str, guard: &AccessGuard) -> io::Result<TcpListener> {
    let socket = TcpListener::bind(address).await?;
    let address = socket.local_addr()?;
    let scheme = guard.initial.tls.as_ref().map_or("http", |_| "https");
    warn(format_args!("listening on {scheme}://{address}/metrics"));
    if !address.ip().to_canonical().is_loopback() && !guard.initial.authenticates() {
        warn(
            "other machines can read job and user names from this address; --web.config.file can require a password",
        );
    }
    Ok(socket)
}

impl Consumer<Frame> for Exporter {
    async fn accept(&mut self, update: Update<Frame>) -> io::Result<()> {
        if let Update::Frame(frame, no_data) = update {
            let snapshot = self.totals.add(&frame, self.cache.now_s());
            self.cache.replace(snapshot, &frame);
            let messages = self.change_log.messages(&frame, no_data);
            messages.into_iter().for_each(warn);
        }
        Ok(())
    }
}

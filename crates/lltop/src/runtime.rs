//! The async runtime, and the signals that end a run.

use std::io;

use lltop_transport::{Connector, memory};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use crate::failure::warn;

pub fn build() -> io::Result<Runtime> {
    Builder::new_multi_thread()
        .worker_threads(memory::threads())
        .enable_all()
        .build()
}

/// Runs `work`, then leaves without waiting for a name lookup that hangs.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    result
}

/// Ready at SIGINT, SIGTERM or SIGHUP. They are caught from this call on, so make it inside the
/// runtime and before any child starts.
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + use<>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Ends every child, and names on stderr those that survive.
pub async fn disconnect(connector: &Connector) {
    connector.shutdown().await.into_iter().for_each(warn);
}

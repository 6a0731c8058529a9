//! Accepts connections, with a limit on everything that a client can use up.
//!
//! `axum::serve` has no limits on connections or request heads, and cannot read the TLS settings
//! again for each connection, so this hands each connection to the router itself.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use crate::cache::MetricsCache;
use crate::guard::AccessGuard;
use crate::peer::Connection;
use crate::routes::{self, RequestContext};

const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 16 * 1024;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection carries one request, and lasts this long at most.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);

/// Accepting fails while the process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves each connection in a task of its own, until the runtime ends.
pub async fn serve(listener: TcpListener, cache: Arc<MetricsCache>, guard: Arc<AccessGuard>) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let Ok((stream, client)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        // Close the oldest, not the newest; otherwise idle connections could lock Prometheus out.
        if open.len() >= MAX_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            tracing::info!("too many connections; closing the oldest");
            oldest.abort();
        }
        let connection = serve_connection(stream, client, cache.clone(), guard.clone());
        open.push_back(tokio::spawn(async move {
            // Unlike a timeout in the router, this also covers a client that reads slowly.
            let result = timeout(CONNECTION_TIMEOUT, connection).await;
            if let Err(error) = result.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                tracing::info!(%client, %error, "a connection failed");
            }
        }));
    }
}

async fn serve_connection(
    stream: TcpStream,
    client: SocketAddr,
    cache: Arc<MetricsCache>,
    guard: Arc<AccessGuard>,
) -> io::Result<()> {
    let Some(config) = guard.web_config().await else {
        return Ok(());
    };
    let server = stream.local_addr()?;
    let tls = config.tls.clone();
    let mut context = RequestContext {
        cache,
        guard,
        config,
        connection: Connection { client, server },
        has_certificate: false,
    };
    let Some(tls) = tls else {
        return serve_request(stream, routes::router(context)).await;
    };
    let stream = timeout(HEAD_TIMEOUT, TlsAcceptor::from(tls).accept(stream)).await??;
    context.has_certificate = stream.get_ref().1.peer_certificates().is_some();
    serve_request(stream, routes::router(context)).await
}

async fn serve_request(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
) -> io::Result<()> {
    http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
        .await
        .map_err(io::Error::other)
}

//! `/metrics` and `/healthz`, with a limit on everything that a client can use up.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use lltop_output::prometheus::Format;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::board::Board;
use super::guard::Guard;
use super::peer::Connection;
use super::web_config::WebConfig;

const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 16 * 1024;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection carries one request, and lasts this long at most.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);

/// Accepting fails while the process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Response = hyper::Response<Full<Bytes>>;

pub async fn serve(listener: TcpListener, board: Arc<Board>, guard: Arc<Guard>) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let Ok((stream, client)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        // The oldest goes, not the newest, or idle connections could lock Prometheus out.
        if open.len() >= MAX_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        let conversation = converse(stream, client, board.clone(), guard.clone());
        open.push_back(tokio::spawn(async {
            // A client that breaks off harms only itself.
            let _ = timeout(CONNECTION_TIMEOUT, conversation).await;
        }));
    }
}

async fn converse(
    stream: TcpStream,
    client: SocketAddr,
    board: Arc<Board>,
    guard: Arc<Guard>,
) -> io::Result<()> {
    let Some(config) = guard.web_config().await else {
        return Ok(());
    };
    let server = stream.local_addr()?;
    let mut visit = Visit {
        board: &board,
        guard: &guard,
        config: &config,
        connection: Connection { client, server },
        has_certificate: false,
    };
    let Some(tls) = config.tls.clone() else {
        return visit.serve(stream).await;
    };
    let stream = timeout(HEAD_TIMEOUT, TlsAcceptor::from(tls).accept(stream)).await??;
    visit.has_certificate = stream.get_ref().1.peer_certificates().is_some();
    visit.serve(stream).await
}

/// One connection, and what is known of its client.
struct Visit<'a> {
    board: &'a Board,
    guard: &'a Guard,
    config: &'a WebConfig,
    connection: Connection,
    /// The client showed a certificate, and it was verified.
    has_certificate: bool,
}

impl Visit<'_> {
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let service = service_fn(|request| self.respond(request.map(drop)));
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .keep_alive(false)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service)
            .await
            .map_err(io::Error::other)
    }

    async fn respond(&self, request: Request<()>) -> io::Result<Response> {
        let mut response = self.answer(&request).await?;
        response.headers_mut().extend(self.config.headers.clone());
        Ok(response)
    }

    async fn answer(&self, request: &Request<()>) -> io::Result<Response> {
        let users = &self.config.users;
        if !users.is_empty() && !self.guard.has_password(request.headers(), users).await? {
            let mut response = plain(StatusCode::UNAUTHORIZED, "give a valid user and password\n");
            set(
                &mut response,
                header::WWW_AUTHENTICATE,
                "Basic realm=\"lltop\"",
            );
            return Ok(response);
        }
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "use GET\n");
            set(&mut response, header::ALLOW, "GET, HEAD");
            return Ok(response);
        }
        let guide = "lltop serves /metrics and /healthz\n";
        Ok(match request.uri().path() {
            "/metrics" => self.metrics(request.headers()).await?,
            "/healthz" => match self.board.health(self.board.now_s()) {
                Ok(text) => plain(StatusCode::OK, text),
                Err(text) => plain(StatusCode::SERVICE_UNAVAILABLE, text),
            },
            "/" => plain(StatusCode::OK, guide),
            _ => plain(StatusCode::NOT_FOUND, guide),
        })
    }

    async fn metrics(&self, headers: &HeaderMap) -> io::Result<Response> {
        let is_authenticated = self.has_certificate || !self.config.users.is_empty();
        if !is_authenticated && let Some(why) = self.guard.refusal(self.connection).await {
            return Ok(plain(StatusCode::FORBIDDEN, why + "\n"));
        }
        let (format, gzip) = negotiate(headers);
        let mut response = Response::new(self.board.page().body(format, gzip).await?.into());
        set(&mut response, header::CONTENT_TYPE, format.content_type());
        set(&mut response, header::VARY, "Accept, Accept-Encoding");
        if gzip {
            set(&mut response, header::CONTENT_ENCODING, "gzip");
        }
        Ok(response)
    }
}

/// The format that a request asks for, and whether it takes gzip.
pub fn negotiate(headers: &HeaderMap) -> (Format, bool) {
    let wanted = |media_type| quality(headers, header::ACCEPT, media_type);
    let open_metrics = wanted("application/openmetrics-text");
    let format = if open_metrics > 0.0 && open_metrics >= wanted("text/plain") {
        Format::OpenMetrics
    } else {
        Format::Prometheus
    };
    let gzip = quality(headers, header::ACCEPT_ENCODING, "gzip") > 0.0;
    (format, gzip)
}

/// The highest `q` that a header such as `Accept` gives to `item`; 0 if it does not name it.
fn quality(headers: &HeaderMap, name: HeaderName, item: &str) -> f32 {
    let of_entry = |entry: &str| {
        let mut parts = entry.split(';').map(str::trim);
        parts.next().filter(|it| it.eq_ignore_ascii_case(item))?;
        let weight = parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('='));
        weight.map_or(Some(1.0), |weight| weight.parse().ok())
    };
    let values = headers.get_all(name).into_iter();
    values
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split(','))
        .filter_map(of_entry)
        .fold(0.0, f32::max)
}

fn plain(status: StatusCode, text: impl Into<Full<Bytes>>) -> Response {
    let mut response = Response::new(text.into());
    *response.status_mut() = status;
    set(&mut response, header::CONTENT_TYPE, "text/plain");
    response
}

fn set(response: &mut Response, name: HeaderName, value: &'static str) {
    let value = HeaderValue::from_static(value);
    response.headers_mut().insert(name, value);
}

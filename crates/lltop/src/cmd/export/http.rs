//! `/metrics` and `/healthz`, with a limit on everything that a client can use up.

use std::collections::VecDeque;
use std::io;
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
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use super::board::Board;

const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 16 * 1024;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection carries one request, and lasts this long at most.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);

/// Accepting fails while the process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Response = hyper::Response<Full<Bytes>>;

pub async fn serve(listener: TcpListener, board: Arc<Board>) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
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
        open.push_back(tokio::spawn(converse(stream, board.clone())));
    }
}

async fn converse(stream: TcpStream, board: Arc<Board>) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(
            TokioIo::new(stream),
            service_fn(|request| answer(request.map(drop), &board)),
        );
    // A client that breaks off harms only itself.
    let _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
}

async fn answer(request: Request<()>, board: &Board) -> io::Result<Response> {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "use GET\n");
        set(&mut response, header::ALLOW, "GET, HEAD");
        return Ok(response);
    }
    let guide = "lltop serves /metrics and /healthz\n";
    Ok(match request.uri().path() {
        "/metrics" => metrics(&request, board).await?,
        "/healthz" => match board.health(board.now_s()) {
            Ok(text) => plain(StatusCode::OK, text),
            Err(text) => plain(StatusCode::SERVICE_UNAVAILABLE, text),
        },
        "/" => plain(StatusCode::OK, guide),
        _ => plain(StatusCode::NOT_FOUND, guide),
    })
}

async fn metrics(request: &Request<()>, board: &Board) -> io::Result<Response> {
    let headers = request.headers();
    let (format, gzip) = negotiate(headers);
    let mut response = Response::new(board.page().body(format, gzip).await?.into());
    set(&mut response, header::CONTENT_TYPE, format.content_type());
    set(&mut response, header::VARY, "Accept, Accept-Encoding");
    if gzip {
        set(&mut response, header::CONTENT_ENCODING, "gzip");
    }
    Ok(response)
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

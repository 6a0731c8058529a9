//! `/metrics` and `/healthz`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, VARY, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::timeout::TimeoutLayer;

use crate::accept::wanted_format;
use crate::cache::{ExporterHealth, MetricsCache};
use crate::guard::AccessGuard;
use crate::peer::Connection;
use crate::web_config::WebConfig;

const GUIDE: &str = "lltop serves /metrics and /healthz\n";

/// A hung directory service gives the client a status before its connection is closed.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(50);

/// One connection, and what is known of its client.
#[derive(Clone)]
pub struct RequestContext {
    pub cache: Arc<MetricsCache>,
    pub guard: Arc<AccessGuard>,
    /// As it was when the client connected.
    pub config: Arc<WebConfig>,
    pub connection: Connection,
    /// The client showed a certificate, and it was verified.
    pub has_certificate: bool,
}

/// The routes for one connection, with authentication, a timeout and logging.
pub fn router(context: RequestContext) -> Router {
    let timeout = TimeoutLayer::with_status_code(StatusCode::SERVICE_UNAVAILABLE, RESPONSE_TIMEOUT);
    let compression = CompressionLayer::new().quality(CompressionLevel::Fastest);
    // The last layer sees each request first.
    Router::new()
        .route("/", get(GUIDE))
        .route("/metrics", get(metrics).layer(compression))
        .route("/healthz", get(health))
        .fallback((StatusCode::NOT_FOUND, GUIDE))
        .layer(from_fn_with_state(context.clone(), require_password))
        .layer(timeout)
        .layer(from_fn_with_state(context.clone(), add_headers_and_log))
        .with_state(context)
}

async fn add_headers_and_log(
    State(context): State<RequestContext>,
    request: Request,
    next: Next,
) -> Response {
    // The query is left out, because it could hold a secret.
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let began = Instant::now();
    let mut response = next.run(request).await;
    tracing::info!(
        client = %context.connection.client,
        %method,
        path,
        status = response.status().as_u16(),
        took = ?began.elapsed(),
        "served a request"
    );
    response
        .headers_mut()
        .extend(context.config.headers.clone());
    response
}

async fn require_password(
    State(context): State<RequestContext>,
    request: Request,
    next: Next,
) -> Response {
    let users = &context.config.users;
    if users.is_empty() || context.guard.has_password(request.headers(), users).await {
        return next.run(request).await;
    }
    let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"lltop\"")];
    let text = "give a valid user and password\n";
    (StatusCode::UNAUTHORIZED, challenge, text).into_response()
}

async fn metrics(State(context): State<RequestContext>, headers: HeaderMap) -> Response {
    let is_authenticated = context.has_certificate || !context.config.users.is_empty();
    if !is_authenticated && let Some(why) = context.guard.refusal(context.connection).await {
        return (StatusCode::FORBIDDEN, why + "\n").into_response();
    }
    let format = wanted_format(&headers);
    let headers = [(CONTENT_TYPE, format.content_type()), (VARY, "Accept")];
    match context.cache.page().body(format).await {
        Ok(body) => (headers, body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

async fn health(State(context): State<RequestContext>) -> Response {
    match context.cache.health(context.cache.now_s()) {
        ExporterHealth::Starting => "ok: taking the first reading\n".into_response(),
        ExporterHealth::Running {
            servers_up,
            servers,
        } => format!("ok: {servers_up} of {servers} servers respond\n").into_response(),
        ExporterHealth::Stalled => (
            StatusCode::SERVICE_UNAVAILABLE,
            "stalled: the metrics are old\n",
        )
            .into_response(),
    }
}

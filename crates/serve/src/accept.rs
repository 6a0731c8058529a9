//! Chooses between the two text formats of Prometheus.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use lltop_output::prometheus::Format;

/// OpenMetrics if the `Accept` header names it and ranks it no lower than plain text.
pub fn wanted_format(headers: &HeaderMap) -> Format {
    let open_metrics = quality(headers, "application/openmetrics-text");
    if open_metrics > 0.0 && open_metrics >= quality(headers, "text/plain") {
        Format::OpenMetrics
    } else {
        Format::Prometheus
    }
}

/// The highest `q` that `Accept` gives to the media type; 0 if it does not name it.
fn quality(headers: &HeaderMap, media_type: &str) -> f32 {
    let of_entry = |entry: &str| {
        let mut parts = entry.split(';').map(str::trim);
        parts
            .next()
            .filter(|it| it.eq_ignore_ascii_case(media_type))?;
        let weight = parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('='));
        weight.map_or(Some(1.0), |weight| weight.parse().ok())
    };
    let values = headers.get_all(ACCEPT).into_iter();
    values
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split(','))
        .filter_map(of_entry)
        .fold(0.0, f32::max)
}

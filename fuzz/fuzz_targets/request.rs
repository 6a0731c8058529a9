//! The `Accept` headers of a request to the exporter, one a line. It gets nothing that it did not name, and
//! letter case changes nothing.

#![no_main]

use http::header::{ACCEPT, HeaderMap, HeaderValue};
use lltop_output::prometheus::Format;
use lltop_serve::wanted_format;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let lower = input.to_ascii_lowercase();
    let names = |item: &str| memchr::memmem::find(&lower, item.as_bytes()).is_some();
    let format = wanted_format(&headers(input));
    assert!(format == Format::Prometheus || names("application/openmetrics-text"));
    assert_eq!(format, wanted_format(&headers(&lower)));
});

fn headers(text: &[u8]) -> HeaderMap {
    let lines = text.split(|&byte| byte == b'\n').take(100);
    let values = lines.flat_map(HeaderValue::from_bytes);
    values.map(|value| (ACCEPT, value)).collect()
}

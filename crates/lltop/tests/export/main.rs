//! `lltop export`, as Prometheus, node_exporter and a person with curl meet it.

mod exporter;
mod http;
mod lab;
mod packaging;
mod prometheus;
mod serving;
mod story;
mod truth;

use std::time::{Duration, Instant};

const LLTOP: &str = env!("CARGO_BIN_EXE_lltop");

/// Tries until `attempt` succeeds. Its last error is the failure's message.
#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(why) => assert!(began.elapsed().as_secs() < 120, "{why}"),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

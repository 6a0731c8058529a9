//! Waits for conditions instead of fixed times, so that a busy machine only makes a test slower.

use std::time::{Duration, Instant};

/// How long a test waits for anything before it fails.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Retries `attempt` until it succeeds. On timeout, it panics with the last error.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(why) => assert!(began.elapsed() < PATIENCE, "{why}"),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Waits until `condition` is true. `what` is for the failure message.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let timed_out = || format!("timed out waiting until {what}");
    eventually(|| condition().then_some(()).ok_or_else(timed_out));
}

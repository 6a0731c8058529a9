//! Skips a test whose data or programs are missing.

use std::io::Write;

/// Reports the running test as skipped, and returns `None`. If `LLTOP_NO_SKIP` is set, as it is in
/// CI, the test fails instead.
pub fn skip<T>(why: &str) -> Option<T> {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(
        std::env::var_os("LLTOP_NO_SKIP").is_none(),
        "{test} may not skip: {why}"
    );
    // Unlike `eprintln!`, this is not captured by the test harness.
    let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {why}");
    None
}

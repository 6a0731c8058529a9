//! What the tests of every crate share: their data, how they skip and wait, and what they run.

pub mod exporter;
pub mod http;
pub mod process;
pub mod run;
pub mod slurm;
pub mod sshd;
pub mod stand_in;
pub mod sudoers;
pub mod tmux;

mod daemon;
mod port;
mod programs;
mod wait;
mod watch;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use daemon::Daemon;
pub use programs::Programs;
pub use wait::{PATIENCE, eventually, wait_until};
pub use watch::Watch;

/// The root of the checkout.
pub fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A path below `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    project_root().join("fixtures").join(path)
}

/// A path below `../shared`, or `None` after saying that the test skipped.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = project_root().join("../shared").join(path);
    if path.exists() {
        Some(path)
    } else {
        skip(&format!("{} is not there", path.display()))
    }
}

/// Real Lustre output, by its path in the lab (`VERSION/SCENARIO/...`).
///
/// This is the reduced copy in `fixtures/lab` if there is one. Otherwise it is the full capture in
/// `../shared/lab`, and without that the test is skipped.
pub fn lab_capture(path: &str) -> Option<PathBuf> {
    let reduced = fixture("lab").join(path);
    if reduced.exists() {
        Some(reduced)
    } else {
        shared(&format!("lab/{path}"))
    }
}

/// A program on `PATH` or in the `sbin` folders, or `None` after saying that the test skipped.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin", "/sbin"].map(PathBuf::from))
        .map(|folder| folder.join(name))
        .find(|candidate| candidate.is_file())
        .or_else(|| skip(&format!("{name} is not installed")))
}

/// Says that the running test skipped. With `LLTOP_NO_SKIP` set, as in CI, it fails instead.
pub fn skip<T>(why: &str) -> Option<T> {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(
        std::env::var_os("LLTOP_NO_SKIP").is_none(),
        "{test} may not skip: {why}"
    );
    // Unlike `eprintln!`, this gets past the harness's capture.
    let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {why}");
    None
}

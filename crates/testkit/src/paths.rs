//! Finds test data and installed programs.

use std::path::{Path, PathBuf};

use crate::skip::skip;

/// The root of the checkout.
pub fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A path below `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    project_root().join("fixtures").join(path)
}

/// A path below `../shared`. If it does not exist, this reports the test as skipped and returns
/// `None`.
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

/// Finds a program on `PATH` or in the `sbin` directories. If there is none, this reports the test
/// as skipped and returns `None`.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin", "/sbin"].map(PathBuf::from))
        .map(|folder| folder.join(name))
        .find(|candidate| candidate.is_file())
        .or_else(|| skip(&format!("{name} is not installed")))
}

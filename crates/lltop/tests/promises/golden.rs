//! Lists of promises, which only grow, and files that are made from the code.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use lltop_testkit::project_root;

const UPDATE: &str = "LLTOP_UPDATE=1 cargo test -p lltop --test promises";

fn is_updating() -> bool {
    std::env::var_os("LLTOP_UPDATE").is_some()
}

fn path_of(list: &str) -> PathBuf {
    project_root().join(format!("crates/lltop/tests/promises/golden/{list}.txt"))
}

/// The lines of `golden/LIST.txt` that are not among `found`.
pub fn broken(list: &str, found: &BTreeSet<String>) -> Vec<String> {
    let text = fs::read_to_string(path_of(list)).expect("a list of promises");
    assert!(is_updating() || !text.is_empty(), "run {UPDATE}");
    let gone = text.lines().filter(|line| !found.contains(*line));
    gone.map(str::to_owned).collect()
}

#[track_caller]
pub fn hold(list: &str, found: impl IntoIterator<Item = String>) {
    let found = BTreeSet::from_iter(found);
    let broken = broken(list, &found);
    assert!(broken.is_empty(), "released, and now gone: {broken:#?}");
    if is_updating() {
        let lines = found.iter().flat_map(|line| [line, "\n"]);
        fs::write(path_of(list), String::from_iter(lines)).expect("a writable checkout");
    }
}

/// Fails unless the file at `path` in the checkout holds `text`.
#[track_caller]
pub fn assert_current(path: &str, text: &str) {
    let file = project_root().join(path);
    if fs::read_to_string(&file).unwrap_or_default() != text {
        assert!(is_updating(), "{path} is out of date; run {UPDATE}");
        fs::write(file, text).expect("a writable checkout");
    }
}

//! `lltop usage`, and the samples of usage that the recorder and the exporter take.

mod live;
mod sampled;
mod saved;

use lltop_testkit::run::list;
use serde_json::Value;

/// The only row whose `key` has this value.
#[track_caller]
fn row<'a>(document: &'a Value, key: &str, value: &str) -> &'a Value {
    let rows = list(document, "rows")
        .iter()
        .filter(|row| row["key"][key] == value);
    let [only] = Vec::from_iter(rows).try_into().expect("one row");
    only
}

/// The KiB and the files of a row.
#[track_caller]
fn kib_and_files(row: &Value) -> (u64, Option<u64>) {
    (
        row["bytes"].as_u64().expect("bytes") / 1024,
        row["files"].as_u64(),
    )
}

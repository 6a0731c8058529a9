//! Faults that other monitors have had, each with its right rates.

use lltop_testkit::fixture;
use serde_json::{Value, json};

use crate::{MIB, delta, replay, row, rows};

fn case(name: &str, flags: &str) -> Value {
    let folder = fixture("rates").join(name);
    replay(
        &[folder.join("before.txt"), folder.join("after.txt")],
        flags,
    )
    .pop()
    .unwrap()
}

#[test]
fn every_expected_row_and_no_other() {
    let cases = fixture("rates");
    let mut compared = 0;
    for folder in cases
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let table = std::fs::read_to_string(folder.join("expect.tsv")).unwrap();
        let lines: Vec<Vec<&str>> = table
            .lines()
            .map(|line| line.split('\t').collect())
            .collect();
        for expected in lines.chunk_by(|a, b| a[0] == b[0]) {
            let name = folder.file_name().unwrap().to_str().unwrap();
            let frame = case(name, &format!("--by {}", expected[0][0]));
            for line in expected {
                let shown = [
                    "req_per_s",
                    "read_bytes_per_s",
                    "write_bytes_per_s",
                    "lock_per_s",
                ]
                .map(|rate| row(&frame, line[1])[rate].as_f64().unwrap_or(0.0));
                let is_right = shown
                    .iter()
                    .zip(&line[2..])
                    .all(|(shown, right)| (shown - right.parse::<f64>().unwrap()).abs() < 1e-6);
                assert!(is_right, "{name}: {line:?}, not {shown:?}");
                compared += 1;
            }
            let is_expected = |row: &Value| {
                expected.iter().any(|line| row["key"][line[0]] == line[1])
                    || row["estimated"] == true
            };
            assert!(rows(&frame).iter().all(is_expected), "{name}: {frame}");
        }
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn a_torn_id_charges_no_user_and_loses_no_traffic() {
    let frame = case("07-torn-ids", "--by user");
    assert_eq!(
        Vec::from_iter(rows(&frame).iter().map(|row| row["key"]["user"].clone())),
        [Value::Null, json!("2001")]
    );
    assert_eq!(
        delta(row(&frame, "2001"), "write_bytes"),
        (1 + 2 + 3 + 8) * 10 * MIB
    );
    assert_eq!(delta(&frame["total"], "write_bytes"), 360 * MIB);
}

#[test]
fn a_clock_that_counts_from_boot_is_no_date() {
    let frame = case("10-lustre-2.15.0-headers", "");
    assert_eq!(
        (&frame["time"], &frame["span_s"]),
        (&Value::Null, &json!(10.0))
    );
}

#[test]
fn a_wrapped_sum_of_times_still_gives_the_latency() {
    let frame = case("12-negative-and-huge", "");
    assert_eq!(
        row(&frame, "192.0.2.11@o2ib")["ops"]["write"]["mean_us"],
        4000.0
    );
    assert_eq!(
        row(&frame, "192.0.2.12@o2ib")["ops"]["read"]["mean_us"],
        1000.0
    );
}

#[test]
fn resets_are_flagged_and_servers_labelled() {
    let frame = case("14-counter-reset", "");
    assert_eq!(frame["gaps"], json!(["demo-MDT0000", "old-MDT0000"]));
    assert_eq!(
        row(&case("21-client-count", ""), "192.0.2.2@tcp")["label"],
        "server"
    );
}

//! Format 1 must open for ever: never make the fixture anew.
//!
//! It has three frames of 10 s, ending at 03:00:10, :20 and :30 UTC on 2026-12-24. In each, the
//! client `192.0.2.N@tcp` (N from 1 to 3; host `nN`) makes 100 N writes of 1 MiB and 500 us to each
//! of two OSTs, as job `7` of the user `ada`. The second frame keeps only its two largest cells.
//! In the third, `oss1` is late and its delta is held.

use lltop_model::frame::Frame;
use lltop_store::{Subject, pack};
use serde_json::json;

use super::*;

#[test]
fn format_1_gives_its_known_figures() {
    let replayed = json_lines(&stdout("replay @ --format json", &[&format_1()]));
    for (frame, writes) in replayed.iter().zip([600, 600, 300]) {
        let row = &frame["rows"][0];
        assert_eq!(
            (&row["key"]["client"], &row["names"]["client"]),
            (&json!("192.0.2.3@tcp"), &json!("n3"))
        );
        assert_eq!(row["delta"]["write_bytes"], writes << 20);
        assert_eq!(
            frame["rows"][2]["ops"]["write"],
            json!({"per_s": 20.0, "mean_us": 500.0})
        );
        assert_eq!(frame["findings"][0]["kind"], "bandwidth_hog");
    }
    assert_eq!(replayed[2]["servers"][1]["state"], "late");
    let summary = json_lines(&stdout(
        "replay @ --summary --by user --format json",
        &[&format_1()],
    ));
    let row = &summary[0]["rows"][0];
    assert_eq!(
        (
            &row["names"]["user"],
            &row["delta"]["req"],
            &row["req_per_s"]
        ),
        (&json!("ada"), &json!(3000), &json!(120.0))
    );
    let drilled = stdout(
        "replay @ --by client,target --from 2026-12-24T03:00:20Z -c 1",
        &[&format_1()],
    );
    assert!(drilled.contains("Partial"), "{drilled}");
}

#[test]
fn fields_and_kinds_of_a_later_lltop_are_passed_over() {
    let later = json!({
        "span_s": 10.0,
        "weather": {"wind": [1, 2]},
        "clients": {"slices": {"colour": ["red"]}},
        "unchecked": ["moon_phase", "queueing"],
        "events": [{"target": "fs-OST0000", "kind": "eclipse"}],
    });
    let frame = Frame::decode(1, &pack(&later).unwrap()).unwrap();
    assert_eq!(
        (
            frame.span_s,
            frame.results.unchecked.len(),
            frame.events.len()
        ),
        (Some(10.0), 1, 0)
    );
    let ragged = json!({"clients": {"slices": {"cells": [u64::MAX]}}});
    assert!(Frame::decode(1, &pack(&ragged).unwrap()).is_err());
}

#[test]
fn pypis_mcap_reads_a_recording() {
    let python = std::env::var_os("LLTOP_TEST_PYTHON").unwrap_or("python3".into());
    let has_mcap = Command::new(&python)
        .args(["-c", "import mcap, msgpack"])
        .output();
    if !has_mcap.is_ok_and(|output| output.status.success()) {
        lltop_testkit::skip::<()>("LLTOP_TEST_PYTHON names no Python with mcap and msgpack");
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let live = json_lines(&stdout(
        "demo -i 0.1 -c 3 --format json --rotate 1000w --record @",
        &[directory.path()],
    ));
    let script = "import sys, msgpack, mcap.reader
for _, channel, message in mcap.reader.make_reader(open(sys.argv[1], 'rb'), validate_crcs=True).iter_messages():
    table = msgpack.unpackb(message.data[1:])['clients']
    fresh = [f for f, n in zip(table['slices']['fresh'], table['slices']['cells']) for _ in range(n)]
    print(channel.topic, message.data[0], sum(b for b, f in zip(table['cells']['counts']['write_bytes'], fresh) if f))";
    let read = Command::new(python)
        .args(["-c", script])
        .args(files_in(directory.path()))
        .output()
        .unwrap();
    let expected: String = live
        .iter()
        .map(|frame| format!("load 3 {}\n", frame["total"]["delta"]["write_bytes"]))
        .collect();
    assert_eq!(
        String::from_utf8_lossy(&read.stdout),
        expected,
        "{}",
        stderr(&read)
    );
}

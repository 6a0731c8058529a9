//! Small files and frames that would expand to huge sizes if they were not limited.

use std::fs::{self, File};

use lltop_model::frame::Frame;
use lltop_model::node::NodeFrame;
use lltop_model::op::Op;
use serde_json::{Map, Value, json};
use tempfile::tempdir;

use super::*;

fn refusal(frame: Value) -> String {
    Frame::decode(1, &pack(&frame).unwrap())
        .unwrap_err()
        .to_string()
}

/// `{"gaps": [VALUE, ...]}`, for a value of one byte.
fn list_of(value: u8, count: u32) -> Vec<u8> {
    let values = vec![value; count as usize];
    [&b"\x81\xa4gaps\xdd"[..], &count.to_be_bytes(), &values].concat()
}

#[test]
fn values_are_counted_before_they_are_kept() {
    let (nil, empty_text) = (0xc0, 0xa0);
    for (body, limit) in [
        (list_of(nil, 5_000_001), "limit of 5000000 numbers"),
        (list_of(empty_text, 1_500_001), "limit of 1500000 texts"),
    ] {
        let why = NodeFrame::decode(1, &body).unwrap_err().to_string();
        assert!(why.contains(limit), "{why}");
    }
}

/// 400 clients that are busy on 300 OSTs fill most of the 32 MiB, and format 1 has always held them.
#[test]
fn a_large_frame_of_clients_connections_opens() {
    let connection = json!({
        "target": "fs-OST0000", "span_s": 10.0, "read_bytes": 1, "write_bytes": 1,
        "ops": {"read": 1, "write": 1}, "round_trips": {"read": [1, 9], "write": [1, 9]},
        "rpcs": 2, "rpc_micros": 18, "lock_waits": 0, "in_flight": [0, 8], "dirty_bytes": 0,
    });
    let mount = json!({
        "node": "c1", "instance": "fs-1", "path": null, "fresh": true, "application": null,
        "connections": vec![connection; 300], "caches": [], "histograms": [],
    });
    let body = pack(&std::collections::BTreeMap::from([(
        "mounts",
        vec![&mount; 400],
    )]))
    .unwrap();
    let frame = Frame::decode(1, &body).unwrap();
    assert_eq!(frame.clients.cell_count(), 400 * 300);
}

#[test]
fn what_multiplies_with_the_rows_is_limited() {
    let ops = Map::from_iter((0..257).map(|number| (format!("op{number}"), json!({}))));
    for (frame, limit) in [
        (
            json!({"jobs": {"cells": {"who": vec![0; 200_001]}}}),
            "200000 rows",
        ),
        (
            json!({"clients": {"folded": {"counts": {"ops": ops}}}}),
            "256 operations",
        ),
        (
            json!({"jobs": {"cells": {"counts": {"ops": {"a": {"count": vec![1; 1_000_001]}}}}}}),
            "1000000 counts",
        ),
        (json!({"op_order": vec!["a"; 257]}), "256 operations"),
        (
            json!({"jobs": {"ids": ["a".repeat(1025)]}}),
            "1024 bytes in an id",
        ),
        (
            json!({"names": {"jobid_formats": vec!["%j"; 257]}}),
            "256 job id formats",
        ),
        (json!({"mounts": [{}]}), "missing field"),
    ] {
        let why = refusal(frame);
        assert!(why.contains(limit), "{why}");
    }
}

#[test]
fn odd_text_names_no_operation_and_long_text_is_not_quoted() {
    let long = "a".repeat(10_000);
    Frame::decode(1, &pack(&json!({"op_order": [long, "a\x1b"]})).unwrap()).unwrap();
    assert!(!Op::learnt().contains(&long.as_str()) && !Op::learnt().contains(&"a\x1b"));
    assert!(refusal(json!({"time_ns": long})).len() <= 200);
}

#[test]
fn a_source_that_is_listed_twice_is_read_once() {
    let cpu = json!({"name": "cpu", "figures": ["user_pct"]});
    let frame = json!({"time_ms": 0, "interval_s": 1.0, "sources": [cpu, cpu], "nodes": []});
    let frame = NodeFrame::decode(1, &pack(&frame).unwrap()).unwrap();
    assert_eq!(frame.sources.len(), 1);
}

#[test]
fn a_sparse_file_is_not_searched_to_its_end() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), [10, 20]);
    let path = &files_in(directory.path())[0];
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(300 << 20).unwrap();
    let (times, said) = read(path);
    fs::remove_file(path).unwrap();
    assert_eq!(times, [10, 20]);
    assert!(said.contains("within the limit of 256 MiB"), "{said}");
}

#[test]
fn gaps_after_the_first_thousand_are_only_counted() {
    let directory = tempdir().unwrap();
    let mut writer = Writer::<Tick>::new(Options::new(directory.path()));
    (0..1004).for_each(|number| writer.write(2 * number, &Tick(1)).unwrap());
    writer.close().unwrap();
    let problems = open(directory.path(), Reading::default()).problems();
    assert_eq!(problems.len(), 1001);
    assert!(
        problems[1000].to_string().ends_with("not listed: 3"),
        "{}",
        problems[1000]
    );
}

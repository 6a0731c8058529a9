//! What users stored with a released lltop. Never make these fixtures anew.
//! `tests/recording/format.rs` has the recording of servers in format 1.

use lltop_testkit::run::frames;
use serde_json::{Value, json};

use crate::{lltop, stdout};

const MIB: f64 = 1_048_576.0;

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    let ratio = value.as_f64().expect("a number") / expected;
    assert!((0.99..1.01).contains(&ratio), "{value} is not {expected}");
}

/// Two frames of `lltop demo --scenario steady --source clients`, whose rates `docs/reference/demo.md` gives.
#[test]
fn a_recording_of_clients_in_format_1_opens() {
    let replayed = frames(&mut lltop(
        "replay recordings/clients-format-1.mcap --by job --details",
    ));
    assert_eq!(replayed.len(), 2);
    for frame in replayed {
        let (writer, reader) = (&frame["rows"][0], &frame["rows"][1]);
        assert_eq!(writer["key"]["job"], "1001");
        assert_eq!(writer["names"]["nodes"], "n[01-04]");
        assert_near(&writer["write_bytes_per_s"], 400.0 * MIB);
        assert_near(&writer["app"]["write_bytes_per_s"], 400.0 * MIB);
        assert_near(&writer["lock_per_s"], 32.0);
        assert_near(&reader["read_bytes_per_s"], 160.0 * MIB);
        assert_eq!(frame["mounts"].as_array().map(Vec::len), Some(64));
    }
}

/// Two frames of `lltop demo --scenario steady`, which has eight OSTs.
#[test]
fn a_recording_of_servers_in_format_2_opens() {
    let replay = |flags: &str| {
        frames(&mut lltop(&format!(
            "replay recordings/load-format-2.mcap {flags}"
        )))
    };
    let by_job = replay("--by job --sort write");
    assert_eq!(by_job.len(), 2);
    for (by_job, by_target) in by_job.iter().zip(replay("--by job,target --sort write")) {
        assert_eq!(by_job["rows"][0]["key"]["job"], "1001");
        assert_near(&by_job["rows"][0]["write_bytes_per_s"], 400.0 * MIB);
        assert_near(&by_job["total"]["read_bytes_per_s"], 160.0 * MIB);
        assert_eq!(by_target["rows"][0]["key"]["job"], "1001");
        assert_near(
            &by_target["rows"][0]["write_bytes_per_s"],
            400.0 * MIB / 8.0,
        );
    }
}

/// Four frames of live Lustre 2.16.1. Client .101 writes 20 MiB to OST0000 in pieces of 1 MiB and
/// then looks up missing names, and an administrator evicts client .102 from OST0003.
#[test]
fn a_recording_of_servers_in_format_3_opens() {
    let replayed = frames(&mut lltop(
        "replay recordings/load-format-3.mcap --by target --sort write",
    ));
    let [written, busy, _, last] = &replayed[..] else {
        panic!("{replayed:?}")
    };
    let ost = &written["rows"][0];
    assert_eq!(ost["key"]["target"], "labfs-OST0000");
    assert_eq!(ost["delta"]["write_bytes"], 20 << 20);
    assert_eq!(ost["device"], "/dev/vda");
    let sizes = &ost["targets"][0]["series"]["disk_write_size"]["buckets"];
    assert_eq!(*sizes, json!([{"le": 1 << 20, "count": 20}]));
    assert_eq!(busy["remarks"][0]["who"]["client"], "192.0.2.101@tcp");
    assert_eq!(busy["remarks"][0]["evidence"]["mostly"], "failed_lookups");
    assert_eq!(last["log_events"][0]["kind"], "evicting");
    let eviction = &last["findings"][0];
    assert_eq!(eviction["where"], json!(["labfs-OST0003"]));
    assert_eq!(eviction["who"]["client"], "192.0.2.102@tcp");
    assert_eq!(eviction["evidence"]["by_administrator"], true);
}

/// Two frames of `lltop demo nodes --scenario slow-disk --show disk,memory`.
#[test]
fn a_recording_of_nodes_in_format_1_opens() {
    let replayed = frames(&mut lltop("replay recordings/nodes-format-1.mcap"));
    assert_eq!(replayed.len(), 2);
    for frame in replayed {
        let slowest = &frame["rows"][0];
        assert_eq!([&slowest["node"], &slowest["item"]], ["store17", "sdh"]);
        assert_near(&slowest["values"]["await_ms"], 180.0);
        assert_eq!(frame["rows"].as_array().map(Vec::len), Some(288 + 24));
    }
}

#[test]
fn a_configuration_in_format_1_means_what_it_meant() {
    for (words, said) in [
        ("--dry-run", "# Servers: mds[1-2],oss[01-16]\n"),
        ("--dry-run", "ssh -T -J gateway monitor@mds1 "),
        ("--dry-run", "\nmonitor ALL=(root) NOPASSWD: "),
        (
            "--dry-run --source clients",
            "# Clients: c[001-004],login1\n",
        ),
        (
            "--dry-run --fs home",
            "# Servers: admin@home-oss[1-2],home-mds\n",
        ),
        ("--dry-run --fs home", "restrict,command="),
        ("doctor --dry-run --fs scratch c1", "monitor@c1"),
        ("replay --by job", "ada"),
    ] {
        let text = stdout(lltop(words).env("LLTOP_CONFIG", "configuration/format-1.toml"));
        assert!(text.contains(said), "{words}: {said}: {text}");
    }
}

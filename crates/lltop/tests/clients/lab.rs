//! Text from real clients. The expected figures are those of the workloads.

use std::path::Path;
use std::process::Command;

use lltop_testkit::lab_capture;
use lltop_testkit::run::{lltop, refusal, stdout};
use serde_json::json;

use crate::{MIB, frames, row};

const VERSIONS: [&str; 2] = ["2.15.8", "2.17.0"];

fn replay(scenario: &Path, steps: &[&str], flags: &str) -> Command {
    let mut command = lltop(&format!("replay --source clients --numeric {flags}"));
    command.args(steps.iter().map(|step| scenario.join(step)));
    command
}

#[test]
fn wire_bytes_are_the_workloads_and_cached_reads_stand_beside_them() {
    for version in VERSIONS {
        let Some(lab) = lab_capture(&format!("{version}/02-write64-read32")) else {
            return;
        };
        let all = frames(&mut replay(&lab, &["00", "01", "02"], ""));
        let (writer, reader) = (row(&all[0], "client", "c1"), row(&all[0], "client", "c2"));
        assert_eq!(writer["delta"]["write_bytes"], 64 * MIB);
        assert_eq!(writer["delta"]["ops"]["write"], 64);
        assert_eq!(writer["app"]["delta"]["write_bytes"], 64 * MIB);
        assert_eq!(reader["delta"]["read_bytes"], 32 * MIB);
        assert_eq!(reader["app"]["cache_share"], 0.0);
        assert!(writer["mean_us"].is_null() && writer["round_trip_us"].is_f64());

        let again = row(&all[1], "client", "c2");
        assert_eq!(all[1]["total"]["delta"]["read_bytes"], 0);
        assert_eq!(again["app"]["delta"]["read_bytes"], 32 * MIB);
        assert_eq!(again["app"]["cache_share"], 1.0);

        let places = &frames(&mut replay(&lab, &["00", "01"], "--by target,server"))[0];
        let ost = row(places, "target", "labfs-OST0002");
        assert_eq!(ost["delta"]["read_bytes"], 32 * MIB);
        assert!(ost["key"]["server"].is_null() && ost["app"].is_null());

        let one = &frames(&mut replay(&lab, &["00/c1", "01/c1"], ""))[0];
        assert_eq!(
            row(one, "client", "saved")["app"]["delta"]["write_bytes"],
            64 * MIB
        );
    }
}

#[test]
fn clients_of_2_16_count_the_bytes_of_the_workload() {
    let lab = lab_capture("2.16.1/01-write64-read32").unwrap();
    let frame = &frames(&mut replay(&lab, &["00", "01"], ""))[0];
    let (writer, reader) = (row(frame, "client", "c1"), row(frame, "client", "c2"));
    assert_eq!(writer["delta"]["write_bytes"], 80 * MIB);
    assert_eq!(writer["app"]["delta"]["write_bytes"], 80 * MIB);
    assert_eq!(reader["delta"]["read_bytes"], 32 * MIB);
}

#[test]
fn each_change_to_an_mdt_counts_once() {
    let Some(lab) = lab_capture("2.15.8/03-metadata-storm") else {
        return;
    };
    let steps = ["00", "01", "02", "03", "04", "05", "06"];
    let all = frames(&mut replay(&lab, &steps, "--mdt"));
    let requests = all
        .iter()
        .map(|frame| frame["total"]["delta"]["req"].as_u64());
    assert!(requests.eq([1000, 0, 0, 100, 100, 500].map(Some)));
    for (frame, op, count) in [
        (0, "create", 500),
        (0, "close", 500),
        (3, "rename", 100),
        (5, "unlink", 500),
    ] {
        assert_eq!(all[frame]["total"]["delta"]["ops"][op], count);
    }
}

#[test]
fn two_mounts_of_one_node_are_two_rows() {
    let Some(lab) = lab_capture("2.17.0/07b-client-churn") else {
        return;
    };
    let totals = &frames(&mut replay(&lab, &["03"], "--by mount"))[0];
    let rows = totals["rows"].as_array().unwrap().iter();
    let mut read = Vec::from_iter(rows.map(|row| row["delta"]["read_bytes"].as_u64()));
    read.sort();
    assert_eq!(read, [Some(MIB), Some(3 * MIB)]);
    assert_eq!(totals["total"]["delta"]["write_bytes"], 2 * MIB);
    assert!(totals["total"]["write_bytes_per_s"].is_null());
}

#[test]
fn appends_from_two_nodes_are_a_lock_fight() {
    for version in VERSIONS {
        let Some(lab) = lab_capture(&format!("{version}/04-lock-pingpong")) else {
            return;
        };
        let frame = &frames(&mut replay(&lab, &["00", "01"], ""))[0];
        assert_eq!(
            row(frame, "client", "c1")["app"]["delta"]["write_bytes"],
            20_000
        );
        assert_eq!(frame["findings"][0]["kind"], "lock_fight");
        assert_eq!(frame["findings"][0]["where"], json!(["labfs-OST0001"]));
    }
}

#[test]
fn counters_read_without_root_are_never_shown() {
    for version in VERSIONS {
        let Some(lab) = lab_capture(&format!("{version}/12-client-healthy")) else {
            return;
        };
        for steps in [&["02"][..], &["01", "02"]] {
            let said = refusal(&mut replay(&lab, steps, ""), 1);
            assert!(said.contains("c1: ") && said.contains("root"), "{said}");
        }
    }
}

#[test]
fn details_have_each_process_and_its_sizes() {
    for version in VERSIONS {
        let Some(lab) = lab_capture(&format!("{version}/12-client-healthy")) else {
            return;
        };
        let flags = "--details --filter client=c1";
        let frame = &frames(&mut replay(&lab, &["01"], flags))[0];
        let histograms = frame["mounts"][0]["histograms"].as_array().unwrap();
        let of_processes = histograms.iter().filter(|it| it["pid"].is_u64());
        assert_eq!(
            Vec::from_iter(of_processes.map(|it| it["buckets"].clone())),
            [(4096, 0, 100), (MIB, 0, 8), (128 << 10, 256, 0)].map(
                |(size, reads, writes)| json!([{"bucket": size, "reads": reads, "writes": writes}])
            )
        );
        assert_eq!(
            frame["total"]["max_rpcs_in_flight"]
                .as_u64()
                .map(|it| it >= 7),
            Some(true)
        );
        let text = stdout(&mut replay(&lab, &["01"], flags));
        assert!(
            text.contains("Only the monitored clients are shown"),
            "{text}"
        );
        assert!(text.contains("RPCs to all OSTs by pages per rpc"), "{text}");
    }
}

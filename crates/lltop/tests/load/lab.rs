//! Real Lustre under known workloads. The figures are those that the workloads must give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lltop_testkit::run::{refusal, stdout};
use lltop_testkit::{fixture, lab_capture, shared};
use serde_json::{Value, json};

use crate::{MIB, delta, replay, replay_command, row, rows};

const C1: &str = "192.0.2.101@tcp";
const C2: &str = "192.0.2.102@tcp";
const C3: &str = "192.0.2.231@tcp1";
const C4: &str = "2001:db8::104@tcp2";
const VERSIONS: [&str; 2] = ["2.15.8", "2.17.0"];

fn steps(scenario: &str, steps: impl IntoIterator<Item = u32>) -> Option<Vec<PathBuf>> {
    let folder = lab_capture(scenario)?;
    Some(
        steps
            .into_iter()
            .map(|step| folder.join(format!("{step:02}")))
            .collect(),
    )
}

fn sum(frames: &[Value], key: impl Into<Value> + Copy, figure: &str) -> u64 {
    frames
        .iter()
        .map(|frame| delta(row(frame, key), figure))
        .sum()
}

#[test]
fn a_write_and_a_read_to_the_byte_on_both_versions() {
    for version in VERSIONS {
        let frame = &replay(
            &["00", "01"].map(|step| fixture("readings").join(version).join(step)),
            "",
        )[0];
        assert_eq!(
            (
                delta(row(frame, C1), "write_bytes"),
                delta(row(frame, C1), "ops/write")
            ),
            (64 * MIB, 64)
        );
        assert_eq!(delta(row(frame, C2), "read_bytes"), 32 * MIB);
        assert_eq!(row(frame, "192.0.2.10@tcp")["label"], "server");
        assert_eq!(
            (&row(frame, "0@lo")["label"], &row(frame, "0@lo")["server"]),
            (&json!("loopback"), &json!("mds1"))
        );
        let locks = if version == "2.17.0" {
            Value::Null
        } else {
            json!(3)
        };
        assert_eq!(row(frame, C1)["delta"]["lock"], locks);
    }
}

#[test]
fn clients_jobs_and_targets_of_2_16_agree_with_the_workload() {
    let steps = steps("2.16.1/01-write64-read32", 0..=1).unwrap();
    for (flags, key, metric, expected) in [
        ("", C1, "write_bytes", 80 * MIB),
        ("", C2, "read_bytes", 32 * MIB),
        ("", C2, "ops/unlink", 100),
        ("--by jobid", "dd.1001", "write_bytes", 80 * MIB),
        ("--by user", "1002", "read_bytes", 32 * MIB),
        ("--by target", "labfs-OST0000", "write_bytes", 68 * MIB),
        ("--by target", "labfs-MDT0001", "ops/mknod", 100),
    ] {
        assert_eq!(sum(&replay(&steps, flags), key, metric), expected, "{key}");
    }
}

#[test]
fn cached_striped_and_tiny_io() {
    for (version, tiny_client) in VERSIONS.into_iter().zip([C2, C4]) {
        let Some(steps) = steps(&format!("{version}/02-write64-read32"), 1..=3) else {
            return;
        };
        let frames = replay(&steps, "");
        assert_eq!(
            delta(&frames[0]["total"], "read_bytes") + delta(&frames[0]["total"], "write_bytes"),
            0
        );
        assert_eq!(delta(row(&frames[1], tiny_client), "write_bytes"), 1000);
        let by_target = &replay(&steps, &format!("--by target --ost --filter client={C3}"))[1];
        assert_eq!(
            Vec::from_iter(rows(by_target).iter().map(|row| delta(row, "write_bytes"))),
            [4 * MIB; 4]
        );
    }
}

#[test]
fn an_idle_file_system_has_only_traffic_between_servers() {
    for version in VERSIONS {
        let Some(steps) = steps(&format!("{version}/01-idle"), 0..=1) else {
            return;
        };
        let frame = &replay(&steps, "")[0];
        assert!(
            !rows(frame).is_empty() && rows(frame).iter().all(|row| row["label"].is_string()),
            "{frame}"
        );
    }
}

/// Each `TRUTH.md` lists the raw differences, as counted by a program that is not ours.
#[test]
fn every_listed_difference_of_every_scenario() {
    let Some(lab) = shared("lab") else { return };
    let mut compared = 0;
    for scenario in VERSIONS
        .iter()
        .flat_map(|version| lab.join(version).read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
    {
        let truth = std::fs::read_to_string(scenario.join("TRUTH.md")).unwrap();
        for section in truth.split("### observed delta, step ").skip(1) {
            let (steps, listed) = section.split_once('\n').unwrap();
            // A plain difference is wrong across a reset or a remount.
            if !listed.contains("[exports.txt]")
                || ["06-clear", "08a-ost-umount"]
                    .iter()
                    .any(|name| scenario.ends_with(name))
            {
                continue;
            }
            let readings: Vec<_> = steps
                .split(" -> ")
                .map(|step| scenario.join(step))
                .collect();
            let frame = &replay(&readings, "--by target,client")[0];
            let mut shown = BTreeMap::new();
            for row in rows(frame) {
                let mut figures: BTreeMap<String, u64> =
                    serde_json::from_value(row["delta"]["ops"].clone()).unwrap();
                figures.extend(
                    ["read_bytes", "write_bytes"].map(|name| (name.to_owned(), delta(row, name))),
                );
                for (name, amount) in figures.into_iter().filter(|(_, amount)| *amount > 0) {
                    shown.insert(
                        format!(
                            "{}.exports.{} {name}",
                            row["key"]["target"].as_str().unwrap(),
                            row["key"]["client"].as_str().unwrap()
                        ),
                        amount,
                    );
                }
            }
            // Some scenarios list one client only.
            let expected = listed_exports(listed);
            let client = |name: &str| {
                name.split(".exports.")
                    .nth(1)
                    .unwrap()
                    .split(' ')
                    .next()
                    .unwrap()
                    .to_owned()
            };
            shown.retain(|name, _| expected.keys().any(|listed| client(listed) == client(name)));
            assert_eq!(shown, expected, "{} {steps}", scenario.display());
            compared += shown.len();
        }
    }
    assert!(compared > 500, "{compared}");
}

fn listed_exports(listed: &str) -> BTreeMap<String, u64> {
    let mut expected = BTreeMap::new();
    for (name, changes) in listed
        .lines()
        .filter(|line| line.contains(".exports."))
        .filter_map(|line| line.split_once("stats: "))
    {
        let is_lock_file = name.ends_with("ldlm_");
        let export = name.split_once('.').unwrap().1.rsplit_once('.').unwrap().0;
        for change in changes.split(", ").filter(|change| {
            !change.contains("GONE") && change.starts_with("ldlm_") == is_lock_file
        }) {
            let words: Vec<_> = change
                .split([' ', '(', '+'])
                .filter(|word| !word.is_empty())
                .collect();
            let amount = words[if words[0].ends_with("_bytes") { 2 } else { 1 }]
                .parse()
                .unwrap();
            if !words[0].contains("_rename") && !words[0].starts_with("rename_") {
                expected.insert(format!("{export} {}", words[0]), amount);
            }
        }
    }
    expected
}

#[test]
fn cleared_counters_give_the_true_traffic_and_a_gap() {
    let Some(steps) = steps("2.15.8/06-clear", 0..=7) else {
        return;
    };
    for (flags, key) in [("", C1), ("--by job", "600")] {
        let frames = replay(&steps, flags);
        let written = Vec::from_iter(
            frames
                .iter()
                .map(|frame| delta(row(frame, key), "write_bytes") / MIB),
        );
        assert_eq!(written, [0, 3, 0, 5, 0, 2, 20]);
        assert!(
            frames[6]["gaps"]
                .as_array()
                .unwrap()
                .contains(&json!("labfs-OST0000"))
        );
        assert_eq!(frames[5]["gaps"], json!([]));
    }
}

#[test]
fn a_target_that_vanishes_is_named_and_its_return_makes_no_spike() {
    for version in VERSIONS {
        let Some(steps) = steps(&format!("{version}/08a-ost-umount"), [0, 1, 3]) else {
            return;
        };
        let frames = replay(&steps, "");
        assert_eq!(
            (&frames[0]["missing_targets"], &frames[0]["complete"]),
            (&json!(["labfs-OST0001"]), &json!(false))
        );
        assert!(
            frames[0]["servers"]
                .as_array()
                .unwrap()
                .iter()
                .all(|server| server["state"] == "ok")
        );
        assert_eq!(
            (
                delta(row(&frames[1], C1), "write_bytes"),
                &frames[1]["complete"]
            ),
            (5 * MIB, &json!(true))
        );
    }
}

#[test]
fn a_target_in_recovery_is_named() {
    let Some(steps) = steps("2.17.0/08a-ost-umount", 1..=2) else {
        return;
    };
    let frame = &replay(&steps, "--by target")[0];
    let notices = frame["notices"].to_string();
    assert!(
        notices.contains("labfs-OST0001 waiting for clients"),
        "{notices}"
    );
}

#[test]
fn a_frozen_server_is_missing_and_its_traffic_comes_later() {
    for version in VERSIONS {
        let Some(steps) = steps(&format!("{version}/08b-oss-frozen"), 0..=3) else {
            return;
        };
        let frames = replay(&steps, "");
        assert_eq!(
            (
                &frames[0]["servers"][2]["name"],
                &frames[0]["servers"][2]["state"]
            ),
            (&json!("oss2"), &json!("missing"))
        );
        assert_eq!(frames[1]["total"]["read_bytes_per_s"], Value::Null);
        assert_eq!(sum(&frames, C1, "read_bytes"), 6 * MIB);
    }
}

#[test]
fn counters_garbled_without_root_are_refused() {
    let Some(garbled) = steps("2.17.0/13-paths-and-errors", [2]) else {
        return;
    };
    assert!(refusal(&mut replay_command(&garbled, ""), 1).contains("without root"));
}

#[test]
fn jobs_users_and_compound_ids() {
    let Some(steps) = steps("2.17.0/05-jobstats", 0..=7) else {
        return;
    };
    let (ids, jobs, users) = (
        replay(&steps, "--by jobid"),
        replay(&steps, "--by job"),
        replay(&steps, "--by user"),
    );
    assert_eq!(delta(row(&ids[0], "dd.1000"), "write_bytes"), 12 * MIB);
    assert_eq!(delta(row(&ids[0], "wl.1000"), "ops/mknod"), 20);
    assert_eq!(
        (
            delta(row(&users[0], "1000"), "write_bytes"),
            delta(row(&users[0], "0"), "read_bytes")
        ),
        (12 * MIB, 8 * MIB)
    );
    assert_eq!(
        (
            delta(row(&jobs[1], "4242"), "write_bytes"),
            delta(row(&users[1], "1000"), "write_bytes")
        ),
        (8 * MIB, MIB)
    );
    assert_eq!(
        (
            delta(row(&jobs[2], "5000"), "write_bytes"),
            delta(row(&users[2], "1000"), "write_bytes")
        ),
        (8 * MIB, 9 * MIB)
    );
    assert_eq!(
        delta(
            row(&replay(&steps, "--by client --filter job=5000")[2], "c2"),
            "write_bytes"
        ),
        3 * MIB
    );
    // Expiry is no traffic, and a job that returns counts from zero.
    assert_eq!(delta(&jobs[4]["total"], "write_bytes"), 0);
    assert_eq!(
        (
            delta(row(&jobs[5], "7777"), "write_bytes"),
            delta(row(&jobs[6], "4242"), "write_bytes")
        ),
        (MIB, MIB)
    );
}

#[test]
fn awkward_ids_show_whole_and_harmless() {
    let Some(steps) = steps("2.17.0/05-jobstats", 3..=4) else {
        return;
    };
    let frame = &replay(&steps, "--by jobid")[0];
    let ids = [
        "my job name",
        "a:b: c",
        "say\"hi\"",
        "it's",
        "données-日本語",
        "L123456789012345678901234567890",
        "0012345",
        "wl.1000",
        "two\nlines",
        "esc\x1b[31mred",
        "back\\slash",
        "@at",
        "{x}, #y=z",
        "a/b-c_d.e@f",
        "bad\\xFF\\xFEutf",
        "123456789012345678901234567890\\xC3",
        "-",
        "true",
    ];
    for (id, pages) in ids.into_iter().zip(1..) {
        assert_eq!(delta(row(frame, id), "write_bytes"), 4096 * pages, "{id}");
    }
    for format in ["table", "csv"] {
        let flags = format!("--by jobid -n 0 --why --format {format}");
        let text = stdout(&mut replay_command(&steps, &flags));
        assert!(
            text.contains("esc\\x1B[31mred") && !text.contains('\x1b'),
            "{text}"
        );
    }
}

#[test]
fn steady_jobs_leave_no_untagged_bytes() {
    let Some(steps) = steps("2.17.0/10-steady-mixed", 0..=11) else {
        return;
    };
    let (clients, jobs) = (replay(&steps, ""), replay(&steps, "--by job"));
    for (client, job, figure, amount) in [
        (C1, "1001", "write_bytes", 192 * MIB),
        (C2, "1002", "read_bytes", 96 * MIB),
        (C3, "1003", "ops/unlink", 480),
        (C4, "1004", "write_bytes", 409_600),
    ] {
        assert_eq!(
            (
                sum(&clients, client, figure),
                sum(&jobs, job, figure),
                sum(&jobs, (), figure)
            ),
            (amount, amount, 0)
        );
    }
    for frame in &clients[1..8] {
        let rate = row(frame, C1)["write_bytes_per_s"].as_f64().unwrap() / MIB as f64;
        assert!((3.4..4.6).contains(&rate), "{rate}");
    }
    assert_eq!(row(&jobs[3], ())["estimated"], true);
    let targets = replay(&steps, "--by target --filter job=1001");
    assert_eq!(sum(&targets, "labfs-OST0003", "write_bytes"), 48 * MIB);
}

#[test]
fn with_job_statistics_off_it_says_how_to_turn_them_on() {
    let Some(steps) = steps("2.15.8/02-write64-read32", 0..=1) else {
        return;
    };
    let frame = &replay(&steps, "--by job")[0];
    assert!(
        frame["notices"]
            .to_string()
            .contains("lctl set_param -P jobid_var=")
    );
    assert_eq!(delta(row(frame, ()), "write_bytes"), 64 * MIB);
}

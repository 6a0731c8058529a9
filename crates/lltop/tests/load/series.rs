//! Disk histograms, service times, threads and devices, against a count of the raw text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use lltop_testkit::fixture;
use lltop_testkit::run::{list, stdout};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::servers::Servers;
use crate::{replay, replay_command, row};

const VERSIONS: [&str; 3] = ["2.15.8", "2.16.1", "2.17.0"];
const OST: &str = "labfs-OST0000";

fn readings(version: &str) -> [PathBuf; 2] {
    ["00", "01"].map(|step| fixture(&format!("series/{version}/{step}")))
}

fn texts(version: &str) -> [String; 2] {
    readings(version).map(|folder| fs::read_to_string(folder.join("oss1.txt")).unwrap())
}

/// Saves each text as a reading of one server.
fn save(folder: &Path, server: &str, texts: &[String]) -> Vec<PathBuf> {
    let save_one = |(step, text): (usize, &String)| {
        let reading = folder.join(format!("{step}-{server}"));
        fs::create_dir(&reading).unwrap();
        fs::write(reading.join(server), text).unwrap();
        reading
    };
    texts.iter().enumerate().map(save_one).collect()
}

/// The words of each line below the first copy of a parameter.
fn lines_of<'a>(text: &'a str, param: &str) -> impl Iterator<Item = Vec<&'a str>> + use<'a> {
    let below = text.split_once(&format!("{param}=\n")).unwrap().1.lines();
    let lines = below.take_while(|line| !line.contains('='));
    lines.map(|line| line.split_whitespace().collect())
}

/// What each row of a table gained. The count of reads is word 1, and that of writes word 5.
fn gained_rows(texts: &[String; 2], ost: &str, title: &str, word: usize) -> BTreeMap<u64, u64> {
    let [before, after] = texts.each_ref().map(|text| {
        let lines = lines_of(text, &format!("{ost}.brw_stats"));
        let table = lines.skip_while(|words| !words.join(" ").starts_with(title));
        let rows = table.skip(1).take_while(|words| !words.is_empty());
        BTreeMap::from_iter(rows.map(|words| {
            let digits = words[0].trim_end_matches([':', 'K', 'M']);
            let factor = match &words[0][digits.len()..] {
                "K:" => 1024,
                "M:" => 1024 * 1024,
                _ => 1,
            };
            (
                digits.parse::<u64>().unwrap() * factor,
                words[word].parse::<u64>().unwrap(),
            )
        }))
    });
    let gain = |(label, count)| (label, count - before.get(&label).unwrap_or(&0));
    after.into_iter().map(gain).collect()
}

/// The samples and the sum that one line of `ost_io.stats` gained.
fn gained_line(texts: &[String; 2], name: &str) -> Value {
    let [before, after] = texts.each_ref().map(|text| {
        let line = lines_of(text, "ost_io.stats").find(|words| words[0] == name);
        line.map_or([0; 2], |words| {
            [1, 6].map(|at| words[at].parse::<u64>().unwrap())
        })
    });
    json!({"count": after[0] - before[0], "sum": after[1] - before[1]})
}

fn service<'a>(row: &'a Value, name: &str) -> &'a Value {
    let mut services = list(row, "services").iter();
    &services.find(|it| it["name"] == name).unwrap()["series"]
}

/// The cells of a target's row in the batch table, by their titles.
fn cells(readings: &[PathBuf], target: &str) -> BTreeMap<String, String> {
    let table = stdout(&mut replay_command(readings, "--by target -n0 -t0"));
    let split = |start: &str| {
        let line = table
            .lines()
            .find(|it| it.starts_with(&format!("{start}  ")))
            .unwrap();
        let cells = line.split("  ").map(str::trim).filter(|it| !it.is_empty());
        Vec::from_iter(cells.map(str::to_owned))
    };
    split("TARGET").into_iter().zip(split(target)).collect()
}

#[test]
fn every_histogram_of_every_version_matches_the_raw_rows() {
    let mut events = [0; 2];
    for (version, ost) in VERSIONS.into_iter().zip([OST, OST, "labfs-OST0001"]) {
        let (texts, frame) = (
            texts(version),
            &replay(&readings(version), "--by target")[0],
        );
        for (name, title) in [
            ("time", "I/O time"),
            ("size", "disk I/O size"),
            ("depth", "disk I/Os in"),
        ] {
            for (direction, (op, word)) in [("read", 1), ("write", 5)].into_iter().enumerate() {
                let rows = gained_rows(&texts, ost, title, word);
                let series = &row(frame, ost)["targets"][0]["series"][format!("disk_{op}_{name}")];
                let context = format!("{version} {op} {name}: {series}");
                assert_eq!(series["count"], rows.values().sum::<u64>(), "{context}");
                events[direction] += rows.values().sum::<u64>();
                // A time in row N is below N + 1 ms.
                let top = |label: u64| {
                    if name == "time" {
                        (label + 1) * 1000
                    } else {
                        label
                    }
                };
                let mut below = 0;
                for bucket in list(series, "buckets") {
                    below += bucket["count"].as_u64().unwrap();
                    let le = bucket["le"].as_u64().unwrap_or(u64::MAX);
                    let fitting = rows.iter().filter(|(label, _)| top(**label) <= le);
                    assert_eq!(below, fitting.map(|it| it.1).sum::<u64>(), "{context}");
                }
                assert_eq!(series["count"], below, "{context}");
                if name != "time" {
                    let sum: u64 = rows.iter().map(|(label, count)| label * count).sum();
                    assert_eq!(series["sum"], sum, "{context}");
                }
            }
        }
    }
    assert!(events.iter().all(|&count| count > 0), "{events:?}");
}

#[test]
fn the_service_counters_of_every_version_match_the_raw_lines() {
    for version in VERSIONS {
        let (texts, frame) = (
            texts(version),
            &replay(&readings(version), "--by server")[0],
        );
        let series = service(row(frame, "oss1"), "ost_io");
        for (name, line) in [
            ("wait_time", "req_waittime"),
            ("active_requests", "req_active"),
            ("write_time", "ost_write"),
            ("read_time", "ost_read"),
        ] {
            assert_eq!(series[name], gained_line(&texts, line), "{version} {name}");
        }
        assert_eq!(series["requests"], series["wait_time"]["count"]);
    }
}

#[test]
fn a_saturated_ost_shows_its_disk_its_threads_and_its_device() {
    // 20 writers send 256 KiB each. ost_io handled 514 writes in 90,026,722 us, and ost_create
    // handled 8 statfs in 586 us. The 485 depths on OST0000 add up to 1,565, and OST0001 had 40 of 1.
    let readings = readings("2.16.1");
    let (targets, servers) = (
        replay(&readings, "--by target"),
        replay(&readings, "--by server"),
    );
    let (ost, oss) = (row(&targets[0], OST), row(&servers[0], "oss1"));
    for (field, of_ost, of_oss) in [
        ("disk_write_size_bytes", json!(262_144.0), json!(262_144.0)),
        ("disk_read_size_bytes", Value::Null, Value::Null),
        ("service_threads_started", json!(15), json!(15)),
        ("service_threads_max", json!(69), json!(69)),
        ("device", json!("/dev/vdb"), json!("/dev/vdb,/dev/vdc")),
        ("backing_fs", json!("ldiskfs"), json!("ldiskfs")),
        ("nonrotational", json!(0), json!(0)),
    ] {
        assert_eq!((&ost[field], &oss[field]), (&of_ost, &of_oss), "{field}");
    }
    for (value, expected) in [
        (&ost["disk_write_queue_depth"], 1565.0 / 485.0),
        (&oss["disk_write_queue_depth"], 1605.0 / 525.0),
        (&oss["service_active_requests"], 4043.0 / 514.0),
        (
            &servers[0]["servers"][0]["service_handling_us"],
            90_027_308.0 / 522.0,
        ),
    ] {
        assert!(
            (value.as_f64().unwrap() - expected).abs() < 1e-6,
            "{value} {expected}"
        );
    }

    let cells = cells(&readings, OST);
    let shown = ["IOSIZE W", "IOSIZE R", "QD W", "THREADS", "DEVICE"].map(|title| &cells[title]);
    assert_eq!(shown, ["~256 KiB", "-", "3.2", "15", "/dev/vdb"]);
    let csv = stdout(&mut replay_command(&readings, "--by target --format csv"));
    let [heading, first] = [0, 1].map(|at| csv.lines().nth(at).unwrap());
    assert!(heading.contains(",delta_lock,disk_write_us,disk_read_us,service_write_us,service_read_us,disk_write_size_bytes,"));
    assert!(first.contains(",15,69,0,ldiskfs,/dev/vdb"), "{first}");
}

#[test]
fn what_was_not_read_is_unknown() {
    let frame = &replay(&readings("2.15.8"), "--by target")[0];
    for field in ["service_threads_started", "device", "nonrotational"] {
        assert_eq!(row(frame, OST).get(field), Some(&Value::Null), "{field}");
    }
    assert_eq!(cells(&readings("2.15.8"), OST)["THREADS"], "?");
}

#[test]
fn a_reset_or_a_failover_makes_increases_unknown_and_keeps_the_gauges() {
    let [before, after] = texts("2.16.1");
    let (folder, other_folder) = (tempdir().unwrap(), tempdir().unwrap());
    // The disks and the services get a new start_time, and the exports go on.
    let clear = |body: &str| match body.contains("start_time:") || body.contains("req_waittime") {
        true => body.replace(" 1798563", " 1798564"),
        false => body.to_owned(),
    };
    let cleared = [
        before.clone(),
        after.split_inclusive('=').map(clear).collect(),
    ];
    let cleared = save(folder.path(), "oss1", &cleared);
    let moved = [("oss1", before), ("oss2", after)]
        .map(|(server, text)| save(other_folder.path(), server, &[text]).remove(0));
    for readings in [&cleared[..], &moved[..]] {
        let cells = cells(readings, OST);
        let shown = ["DISK W", "QD W", "SRV ALL", "WAIT", "DEVICE"].map(|title| &cells[title]);
        assert_eq!(shown, ["?", "?", "?", "?", "/dev/vdb"]);
    }
    let frame = &replay(&cleared, "--by server")[0];
    let oss = row(frame, "oss1");
    assert_eq!(
        service(oss, "ost_io"),
        &json!({"threads_started": 15, "threads_max": 69})
    );
    let attributes = json!({"nonrotational": 0, "backing_fs": "ldiskfs", "device": "/dev/vdb"});
    assert_eq!(oss["targets"][0]["series"], attributes);
    assert_eq!(oss.get("disk_write_queue_depth"), Some(&Value::Null));
}

#[test]
fn zfs_has_the_sizes_of_writes_but_no_times() {
    let as_zfs = |text: String| {
        let mut is_time_table = false;
        let lines = text.lines().filter(|line| {
            let is_time_row = is_time_table && !line.is_empty();
            is_time_table = is_time_row || line.starts_with("I/O time");
            !is_time_row
        });
        String::from_iter(lines.flat_map(|line| [line, "\n"])).replace("ldiskfs", "zfs")
    };
    let folder = tempdir().unwrap();
    let cells = cells(
        &save(folder.path(), "oss1", &texts("2.16.1").map(as_zfs)),
        OST,
    );
    let shown = ["DISK W", "IOSIZE W", "FSTYPE"].map(|title| &cells[title]);
    assert_eq!(shown, ["?", "~256 KiB", "zfs"]);
}

#[test]
fn threads_and_devices_are_read_live_with_only_the_released_sudoers_rules() {
    for way in ["", "--no-persist"] {
        let servers = Servers::with(
            r#"case "$*" in *threads_max*mntdev* | *mntdev*threads_max*)
            echo ost.OSS.ost_io.threads_max=512; echo osd-zfs.fs-OST0002.mntdev=tank/ost2; exit 2; esac"#,
        );
        servers.install_released_rules();
        let mut watch = servers.watch(&format!("--by target {way} oss2"));
        watch.until(|frame| {
            let ost = row(frame, "fs-OST0002");
            ost["service_threads_max"] == 512 && ost["device"] == "tank/ost2"
        });
    }
}

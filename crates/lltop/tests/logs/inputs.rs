//! Files and pipes: overlap, periods, and what is printed.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use tempfile::TempDir;

use super::*;

/// Runs on files with these names and contents, last written a day after noon.
fn on_files(files: &[(&str, &str)]) -> (Command, TempDir) {
    let folder = TempDir::new().expect("a folder");
    let mut command = logs();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(&path, content).expect("a file");
        let written = UNIX_EPOCH + Duration::from_secs(NOON as u64 + 86_400);
        fs::File::open(&path)
            .and_then(|file| file.set_modified(written))
            .expect("a date");
        command.arg(name);
    }
    command.current_dir(&folder);
    (command, folder)
}

fn of_files(files: &[(&str, &str)]) -> Value {
    let (mut command, _folder) = on_files(files);
    json(&mut command)
}

#[test]
fn json_and_csv_keep_skipped_apart() {
    let log = [
        (0, lost(1)),
        (0, skipped(7)),
        (90, lost(1)),
        (91, "eth0: up".into()),
    ];
    let log: String = log
        .iter()
        .map(|(second, text)| syslog("c1", *second, text))
        .collect();
    let document = piped(log.clone());
    assert_eq!(
        (&document["schema"], &document["lines"]),
        (&json!(1), &json!(4))
    );
    assert_eq!(
        document["events"],
        json!([{"kind": "connection_lost", "node": "c1", "target": "fs-OST0001", "nid": "192.0.2.21@tcp",
                "count": 2, "skipped": 7, "first": "2025-06-01T12:00:00Z", "last": "2025-06-01T12:01:30Z"}])
    );
    assert_eq!(
        stdout(logs().args(["--format", "csv"]).stdin(pipe_of(log))),
        "kind,node,target,nid,count,skipped,first,last\n\
         connection_lost,c1,fs-OST0001,192.0.2.21@tcp,2,7,2025-06-01T12:00:00Z,2025-06-01T12:01:30Z\n"
    );
}

#[test]
fn overlapping_files_count_each_line_once_wherever_they_are_cut() {
    let lines = [
        (0, lost(1)),
        (5, lost(1)),
        (5, skipped(3)),
        (9, slow(1, 1)),
        (9, lost(2)),
        (20, lost(1)),
    ];
    let lines = lines.map(|(second, text)| syslog("c1", second, &text));
    for end in 0..=lines.len() {
        for start in 0..=end {
            let document = of_files(&[
                ("old", &lines[..end].concat()),
                ("new", &lines[start..].concat()),
            ]);
            assert_eq!(
                counted(&document, "connection_lost"),
                (4, 3),
                "{start} {end}"
            );
            assert_eq!(counted(&document, ""), (5, 3), "{start} {end}");
        }
    }
}

#[test]
fn equal_lines_count_within_a_log_and_across_nodes() {
    let twice = syslog("c1", 0, &lost(1)).repeat(2);
    let document = of_files(&[
        ("a", &twice),
        ("b", &syslog("c2", 0, &lost(1))),
        ("c", &twice),
    ]);
    assert_eq!(counted(&document, ""), (3, 0));
    let nameless = format!("[Sun Jun  1 12:00:00 2025] {}\n", lost(1));
    assert_eq!(
        counted(&of_files(&[("c1", &nameless), ("c2", &nameless)]), ""),
        (2, 0)
    );
    let folded = syslog(
        "c1",
        0,
        &format!("message repeated 4 times: [ {}]", lost(1)),
    );
    assert_eq!(counted(&piped(folded), "connection_lost"), (4, 0));
}

#[test]
fn a_period_selects_lines_and_their_skipped() {
    let hour =
        |hour: i64| syslog("c1", hour * 3600, &lost(1)) + &syslog("c1", hour * 3600, &skipped(2));
    let period = ["--from", "2025-06-01 13:00", "--to", "14:30"];
    let document = json(
        logs()
            .args(period)
            .stdin(pipe_of(String::from_iter((0..5).map(hour)))),
    );
    assert_eq!(counted(&document, ""), (2, 4));
}

#[test]
fn a_period_that_misses_every_message_is_not_taken_for_a_clean_log() {
    let log = syslog("c1", 0, &lost(1)) + &syslog("c1", 60, &lost(2));
    let page = stdout(logs().args(["--from", "2025-06-02"]).stdin(pipe_of(log)));
    assert!(page.contains("in that period"), "{page}");
    assert!(page.contains("2 lines outside --from and --to"), "{page}");
}

#[test]
fn no_date_is_made_up() {
    let log = format!("[  808.121170] {}\n", lost(1));
    let document = piped(log.clone());
    assert_eq!(document["events"][0]["first"], Value::Null);
    assert_eq!(document["timeline"]["start_uptime_s"], 808);
    let said = refusal(logs().args(["--from", "-2h"]).stdin(pipe_of(log)), 2);
    assert!(said.contains("dmesg -T"), "{said}");

    let document = of_files(&[(
        "messages",
        &format!("Dec 31 23:00:00 c1 kernel: {}\n", lost(1)),
    )]);
    assert_eq!(document["events"][0]["first"], "2024-12-31T23:00:00Z");
    assert!(document["notes"].to_string().contains("no year"));
}

#[test]
fn headings_and_export_folders_name_the_node() {
    let rule = "---------------";
    let gathered = format!(
        "{rule}\nc1\n{rule}\n[1.5] {0}\n{rule}\nc2\n{rule}\n[2.5] {0}\n",
        lost(1)
    );
    let exported = syslog("ip-1", 0, &lost(1));
    let document = of_files(&[("clush", &gathered), ("task/i-0a1/000000", &exported)]);
    let nodes = Vec::from_iter(list(&document, "events").iter().map(|event| &event["node"]));
    assert_eq!(nodes, ["c1", "c2", "i-0a1"]);
}

#[test]
fn one_bad_file_makes_the_answer_partial_and_only_bad_files_fail() {
    let (mut command, _folder) = on_files(&[("good", &syslog("c1", 0, &lost(1)))]);
    let document = json(command.arg("absent"));
    assert_eq!(
        (counted(&document, ""), &document["complete"]),
        ((1, 0), &json!(false))
    );
    assert_eq!(document["failures"][0]["log"], "absent");
    refusal(logs().arg("/absent/log"), 1);
    refusal(logs().arg("/"), 2);
}

#[test]
fn the_table_draws_time_and_keeps_job_ids_as_text() {
    let hostile = slow(1, 1).replace("dd.0", "\u{9b}2J\x07");
    let seconds = [0, 0, 0, 0, 0, 0, 0, 3];
    let log: String = seconds
        .map(|second| syslog("c1", second, &hostile))
        .concat();
    let page = stdout(logs().stdin(pipe_of(log)));
    assert!(
        page.contains("slow_reply      8        0  |#  .|"),
        "{page}"
    );
    assert!(page.contains(r"\xC2\x9B2J\x07"), "{page}");
}

#[test]
fn past_the_limits_lines_still_count() {
    let job = |number: i64| {
        syslog(
            "c1",
            0,
            &slow(1, number).replace("dd.0", &number.to_string()),
        )
    };
    let document = piped((0..20_010).map(job).collect::<String>());
    assert_eq!(counted(&document, "slow_reply"), (20_010, 0));
    assert_eq!(
        (list(&document, "jobs").len(), &document["complete"]),
        (20_000, &json!(false))
    );
}

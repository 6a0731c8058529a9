//! Saved text that has lost its end, or the ends of its lines.

use std::fs;

use lltop_testkit::lab_capture;
use serde_json::Value;

use super::{by_line, exports};
use crate::{MIB, delta, replay};

#[test]
fn a_file_cut_at_any_byte_never_gives_more_than_the_truth() {
    let folder = tempfile::tempdir().unwrap();
    let (before, after) = (exports("00", "oss1"), exports("01", "oss1"));
    let paths = ["a", "b", "c"].map(|name| folder.path().join(name));
    let later = after.replace(
        "snapshot_time             17",
        "snapshot_time             18",
    );
    let line = after.find("write_bytes").unwrap();
    for cut in (line - 40..line + 90).step_by(3) {
        for (path, text) in paths.iter().zip([&before, &after[..cut], &later]) {
            fs::write(path, text).unwrap();
        }
        let written: Vec<_> = replay(&paths, "")
            .iter()
            .map(|frame| delta(&frame["total"], "write_bytes"))
            .collect();
        assert!(
            [[0, 0], [0, 64 * MIB], [64 * MIB, 0]].contains(&[written[0], written[1]]),
            "cut at {cut}: {written:?}"
        );
    }
}

fn wrapped(text: &str, columns: usize) -> Vec<u8> {
    let pieces = text
        .lines()
        .flat_map(|line| line.as_bytes().chunks(columns));
    pieces
        .flat_map(|piece| [piece, b"\n"])
        .flatten()
        .copied()
        .collect()
}

#[test]
fn text_wrapped_by_a_terminal_reads_alike_or_says_so_and_never_gives_more() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    let mut said = 0;
    for prefix in ["", "oss1: "] {
        let [before, after] = ["00", "01"].map(|step| {
            let text = by_line(&exports(step, "oss1"), |line| format!("{prefix}{line}\n"));
            String::from_utf8(text).unwrap()
        });
        // The first reading holds the 64 MiB too, so a sum that is cut there would show as traffic.
        let later = after.replace(
            "snapshot_time             17",
            "snapshot_time             18",
        );
        for columns in (62..=84).step_by(2).map(|columns| columns + prefix.len()) {
            for (first, second, truth) in [
                (
                    before.clone().into_bytes(),
                    wrapped(&after, columns),
                    64 * MIB,
                ),
                (wrapped(&after, columns), later.clone().into_bytes(), 0),
            ] {
                fs::write(&paths[0], first).unwrap();
                fs::write(&paths[1], second).unwrap();
                let frame = replay(&paths, "").remove(0);
                let written = delta(&frame["total"], "write_bytes");
                let says_so = frame["notices"].to_string().contains("must not be wrapped");
                said += usize::from(says_so);
                assert!(
                    written == truth || (written == 0 && says_so),
                    "{prefix}{columns}: {frame}"
                );
            }
        }
    }
    assert!(said > 0);
}

#[test]
fn a_cut_sum_is_no_baseline_though_an_editor_has_ended_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    let text = |second, count, sum: &str| {
        format!(
            "obdfilter.fs-OST0000.exports.192.0.2.1@tcp.stats=\nsnapshot_time {second}.0 secs.nsecs\n\
             write_bytes {count} samples [bytes] 1000 1000 {sum}\n"
        )
    };
    fs::write(&paths[1], text(1_800_000_010, 9010, "9010000")).unwrap();
    for (sum, written, skipped) in [("9000000", 10_000, false), ("900000", 0, true)] {
        fs::write(&paths[0], text(1_800_000_000, 9000, sum)).unwrap();
        let frame = replay(&paths, "").remove(0);
        assert_eq!(delta(&frame["total"], "write_bytes"), written);
        assert_eq!(frame["notices"].to_string().contains("Damaged"), skipped);
    }
}

/// The same counters at a later time: nothing has happened in between.
fn later(text: &str, leading_digits: &str) -> String {
    let stamp = |digits| format!("snapshot_time             {digits}");
    text.replace(&stamp("17"), &stamp(leading_digits))
}

/// The starts of `text` that end with a line, and hold `least`.
fn cuts<'a>(text: &'a str, least: &str) -> impl Iterator<Item = &'a str> {
    let starts = text.match_indices('\n').map(|(at, _)| &text[..=at]);
    starts.filter(move |start| start.contains(least))
}

fn replay_texts(readings: &[&str], flags: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let paths = Vec::from_iter(readings.iter().zip(0..).map(|(text, number)| {
        let path = folder.path().join(format!("{number}"));
        fs::write(&path, text).unwrap();
        path
    }));
    replay(&paths, flags)
}

fn assert_idle(readings: &[&str], flags: &str) -> Vec<Value> {
    let frames = replay_texts(readings, flags);
    assert_eq!(frames.len(), readings.len() - 1);
    for frame in &frames {
        let gained =
            ["write_bytes", "read_bytes", "req", "lock"].map(|it| delta(&frame["total"], it));
        let lines = Vec::from_iter(readings.iter().map(|text| text.lines().count()));
        assert_eq!(gained, [0; 4], "readings of {lines:?} lines");
    }
    frames
}

#[test]
fn lines_lost_from_a_first_reading_are_no_traffic() {
    let whole = exports("01", "oss1");
    for cut in cuts(&whole, "snapshot_time") {
        assert_idle(&[cut, &later(&whole, "18")], "");
    }
    let before_writes = &whole[..whole.find("write_bytes").unwrap()];
    let frames = assert_idle(&[before_writes, &later(&whole, "18")], "");
    assert!(frames[0]["gaps"].to_string().contains("labfs-OST0000"));
}

#[test]
fn lines_lost_from_a_later_reading_are_no_reset() {
    let whole = exports("01", "oss1");
    let lines = whole.split_inclusive('\n');
    let without_start = String::from_iter(lines.filter(|line| !line.starts_with("start_time")));
    for whole in [&whole, &without_start] {
        let first_record = &whole[..whole.find("\nobdfilter").unwrap() + 1];
        for cut in cuts(first_record, "snapshot_time") {
            assert_idle_however_often_cut(whole, cut, "");
        }
    }
}

#[test]
fn a_cut_before_the_locks_and_then_one_among_them() {
    let whole = exports("01", "mds1");
    let ends = [
        whole.find("ldlm_stats="),
        whole.find("ldlm_enqueue"),
        Some(whole.len()),
    ];
    let start = |end: Option<usize>| &whole[..=whole[..end.unwrap()].rfind('\n').unwrap()];
    let cut = Vec::from_iter(
        ends.iter()
            .zip(["18", "19", "20"])
            .map(|(end, at)| later(start(*end), at)),
    );
    assert_idle(&[&whole, &cut[0], &cut[1], &cut[2]], "");
}

fn assert_idle_however_often_cut(whole: &str, cut: &str, flags: &str) {
    for times in 1..=3 {
        let mut readings = vec![whole.to_owned()];
        readings.extend((0..times).map(|step| later(cut, &format!("{}", 18 + step))));
        readings.push(later(whole, "21"));
        assert_idle(&Vec::from_iter(readings.iter().map(String::as_str)), flags);
    }
}

fn written_by_frame(readings: &[String], flags: &str) -> Vec<u64> {
    let frames = replay_texts(&Vec::from_iter(readings.iter().map(String::as_str)), flags);
    Vec::from_iter(
        frames
            .iter()
            .map(|frame| delta(&frame["total"], "write_bytes")),
    )
}

#[test]
fn a_reset_that_looks_like_a_cut_costs_only_what_it_hides() {
    let reading = |second: u64, writes: u64, last_line: &str| {
        format!(
            "obdfilter.fs-OST0000.exports.192.0.2.1@tcp.stats=\nsnapshot_time {second}.0 secs.nsecs\n\
             write_bytes {writes} samples [bytes] 1 1 {writes}\n{last_line}"
        )
    };
    let readings = [
        reading(1_800_000_000, 10, "punch 1 samples [reqs]\n"),
        reading(1_800_000_010, 50, ""),
        reading(1_800_000_020, 70, ""),
        reading(1_800_000_030, 75, ""),
    ];
    // Cut or cleared, at least 60 of the first 70 are new.
    assert_eq!(written_by_frame(&readings, ""), [0, 60, 5]);
}

#[test]
fn copies_in_place_of_lock_counters_are_no_sign_of_a_cut() {
    let reading = |second: u64, written: u64| {
        let times =
            format!("snapshot_time {second}.0 secs.nsecs\nstart_time 1700000000.0 secs.nsecs\n");
        let mut text = String::new();
        for file in ["stats", "ldlm_stats"] {
            for (host, counters) in [(1, ""), (2, "statfs 1 samples [reqs]\n")] {
                text += &format!(
                    "obdfilter.fs-OST0000.exports.192.0.2.{host}@tcp.{file}=\n{times}{counters}"
                );
            }
        }
        text + &format!(
            "obdfilter.fs-OST0000.job_stats=\njob_stats:\n- job_id: 4242\n  snapshot_time: {second}\n  \
             write_bytes: {{ samples: {written}, unit: bytes, min: 1, max: 1, sum: {written} }}\n"
        )
    };
    let readings = [reading(1_800_000_000, 0), reading(1_800_000_010, 7)];
    assert_eq!(written_by_frame(&readings, "--by job"), [7]);
}

#[test]
fn a_job_with_fewer_lines_than_the_one_above_was_cut() {
    let Some(saved) = lab_capture("2.17.0/05-jobstats/02/oss1/job_stats.txt") else {
        return;
    };
    let whole = fs::read_to_string(saved).unwrap();
    let job = whole.find("- job_id:          4242").unwrap();
    let last_line = whole[job..].find("  prealloc").unwrap();
    for cut in cuts(&whole[..job + last_line], "- job_id:          4242") {
        let frames = assert_idle(&[cut, &whole], "--by job");
        assert!(frames[0]["gaps"].to_string().contains("labfs-OST0000"));
    }
}

#[test]
fn lines_lost_from_a_clients_reading_are_no_traffic() {
    let Some(saved) = lab_capture("2.15.8/02-write64-read32/01/c1/osc_stats.txt") else {
        return;
    };
    let whole = fs::read_to_string(saved).unwrap();
    let last_file = whole.rfind("\nosc.").unwrap();
    for cut in cuts(&whole[..=last_file], "samples") {
        assert_idle(&[cut, &later(&whole, "18")], "--source clients");
    }
    let before_writes = &whole[..whole.find("write_bytes").unwrap()];
    assert_idle_however_often_cut(&whole, before_writes, "--source clients");
}

#[test]
fn a_new_line_at_the_end_of_a_whole_file_counts() {
    let idle = exports("01", "oss1");
    let idle = &idle[..idle.find("write_bytes").unwrap()];
    let busy = later(idle, "18") + "write_bytes 2 samples [bytes] 512 512 1024 524288\n";
    assert_eq!(written_by_frame(&[idle.to_owned(), busy], ""), [1024]);
}

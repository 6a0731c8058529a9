//! Damaged files, writes that fail, and recorders that stop.

use std::fs;

use lltop_testkit::tmux::Tmux;
use tempfile::tempdir;

use super::*;

#[test]
fn a_flipped_bit_costs_its_frame_and_is_told() {
    let directory = tempdir().unwrap();
    let (mut bytes, path) = (fs::read(format_1()).unwrap(), directory.path().join("copy"));
    bytes[300] ^= 4;
    fs::write(&path, bytes).unwrap();
    let output = run("replay @ --format json", &[&path]);
    assert!(stderr(&output).contains("the frame of 2026-12-24 03:00:10 UTC is missing"));
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 2);
}

/// A limit on the size of files fails writes midway, as a full disk does.
#[test]
fn writes_that_fail_stop_no_view_and_damage_no_frame() {
    let directory = tempdir().unwrap();
    let script =
        r#"trap '' XFSZ; ulimit -f 40; exec "$0" demo -i 0.1 -c 10 --format json --record "$1""#;
    let live = Command::new("sh")
        .args(["-c", script, LLTOP])
        .env("LLTOP_CONFIG", "/dev/null")
        .env("TZ", "UTC")
        .arg(directory.path())
        .output()
        .unwrap();
    assert!(
        live.status.success() && stderr(&live).contains("of 10 frames were not recorded"),
        "{}",
        stderr(&live)
    );
    let live = json_lines(&String::from_utf8(live.stdout).unwrap());
    let replayed = json_lines(&stdout("replay @ --format json", &[directory.path()]));
    assert_eq!(live.len(), 10);
    assert!(
        files_in(directory.path()).len() > 1,
        "it resumes in a new file"
    );
    assert!(replayed.len() >= 2 && replayed.iter().all(|frame| live.contains(frame)));
}

#[test]
fn a_directory_that_cannot_be_made_stops_record_and_no_view() {
    let blocked = format_1().join("below");
    let recorder = run("record -o @ --remote-shell false oss1", &[&blocked]);
    assert_eq!(recorder.status.code(), Some(1));
    assert!(stderr(&recorder).contains("cannot record into"));
    assert_eq!(
        stdout("demo -i 0.1 -c 2 --format json --record @", &[&blocked])
            .lines()
            .count(),
        2
    );
}

#[test]
fn a_recorder_that_reaches_no_server_leaves_no_file() {
    let directory = tempdir().unwrap();
    let recorder = run(
        "record -o @ --numeric --remote-shell false oss1",
        &[directory.path()],
    );
    assert_eq!(recorder.status.code(), Some(1));
    assert!(stderr(&recorder).contains("nothing could be read"));
    assert_eq!(files_in(directory.path()), [] as [PathBuf; 0]);
}

/// Follows a recording whose recorder has just ended, once it shows a frame.
fn follow_an_ended_recording(flags: &str) -> Option<Tmux> {
    let tmux = Tmux::start(200, 50)?;
    stdout(
        "demo -i 0.1 -c 2 --record @",
        &[&tmux.folder().join("past")],
    );
    tmux.enter(&format!(
        "LLTOP_CONFIG=/dev/null '{LLTOP}' replay past --follow -n 3 {flags}"
    ));
    tmux.wait_for("Servers: ");
    Some(tmux)
}

#[test]
fn the_screen_says_when_the_recorder_falls_silent() {
    if let Some(tmux) = follow_an_ended_recording("") {
        assert!(!tmux.wait_for("RECORDER SILENT").contains("REPLAY"));
    }
}

#[test]
fn trouble_that_begins_while_following_is_told_once() {
    let Some(tmux) = follow_an_ended_recording("-b") else {
        return;
    };
    fs::write(tmux.folder().join("past/old.mcap.gz"), "").expect("a scratch file");
    tmux.wait_for("unpack it with gunzip");
    let screen = tmux.wait_for("is the recorder running?");
    assert_eq!(screen.matches("gunzip").count(), 1);
}

#[test]
fn a_limit_without_a_clear_unit_is_refused_and_deletes_nothing() {
    let directory = tempdir().unwrap();
    let old = directory
        .path()
        .join("lltop-load-20200101T000000Z-00000000-1.mcap");
    fs::copy(format_1(), &old).unwrap();
    let yesterday = std::time::SystemTime::now() - std::time::Duration::from_secs(86_400);
    fs::File::open(&old)
        .unwrap()
        .set_modified(yesterday)
        .unwrap();
    for flag in ["--keep 30", "--keep 6m", "--max-size 5000"] {
        let output = run(
            &format!("demo -i 0.1 -c 1 --record @ {flag}"),
            &[directory.path()],
        );
        assert_eq!(output.status.code(), Some(2), "{flag}");
        assert!(stderr(&output).contains("unit"), "{}", stderr(&output));
        assert_eq!(files_in(directory.path()), std::slice::from_ref(&old));
    }
}

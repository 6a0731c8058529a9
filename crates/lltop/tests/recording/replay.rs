//! A replay gives what was shown live.

use std::collections::BTreeMap;

use lltop_testkit::Daemon;
use lltop_testkit::stand_in::StandIn;
use nix::sys::signal::Signal;
use tempfile::tempdir;

use super::*;

fn requests_by_key(frames: &[Value]) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for row in frames
        .iter()
        .flat_map(|frame| frame["rows"].as_array())
        .flatten()
    {
        *sums.entry(row["key"].to_string()).or_default() +=
            row["delta"]["req"].as_u64().unwrap_or(0);
    }
    sums.retain(|_, sum| *sum > 0);
    sums
}

#[test]
fn replay_gives_the_live_json_and_merging_keeps_its_deltas() {
    for (scenario, by) in [
        ("mixed", "client,job,target"),
        ("awkward-ids", "jobid,op"),
        ("no-jobstats", "job,user"),
        ("lock-fight", "job"),
    ] {
        let directory = tempdir().unwrap();
        let view = format!("--by {by} -n 0 -t 0 --format json");
        let live = stdout(
            &format!("demo --scenario {scenario} -i 0.2 -c 4 --record @ {view}"),
            &[directory.path()],
        );
        assert_eq!(
            stdout(&format!("replay @ {view}"), &[directory.path()]),
            live,
            "{scenario}"
        );
        let expected = requests_by_key(&json_lines(&live));
        assert!(expected.len() > 1);
        for merging in ["--summary", "-i 0.5"] {
            let merged = json_lines(&stdout(
                &format!("replay @ {merging} {view}"),
                &[directory.path()],
            ));
            assert_eq!(requests_by_key(&merged), expected, "{scenario} {merging}");
        }
    }
}

#[test]
fn replay_gives_the_live_series_and_merging_adds_up_their_increases() {
    let view = "--by server --sort-by name -n 0 -t 0 --ost --format json";
    // On a busy machine, a simulated server can miss a frame.
    let (directory, live) = lltop_testkit::eventually(|| {
        let directory = tempdir().unwrap();
        let words = format!("demo --scenario mixed -i 0.2 -c 4 --record @ {view}");
        let live = stdout(&words, &[directory.path()]);
        let is_on_time = |frame: &Value| {
            frame["complete"] == true
                && frame["servers"][0]["state"] == "ok"
                && frame["rows"][0]["disk_write_us"].is_number()
        };
        match json_lines(&live).iter().all(is_on_time) {
            true => Ok((directory, live)),
            false => Err(live),
        }
    });
    let run = |words: &str| stdout(&format!("{words} {view}"), &[directory.path()]);
    assert_eq!(run("replay @"), live);
    let (frames, summary) = (json_lines(&live), json_lines(&run("replay @ --summary")));
    for pointer in [
        "/rows/0/targets/0/series/disk_write_size/count",
        "/rows/0/targets/0/series/disk_write_depth/sum",
        "/rows/0/services/0/series/requests",
    ] {
        let known = frames.iter().filter_map(|it| it.pointer(pointer)?.as_u64());
        let total = known.reduce(|a, b| a + b);
        assert_eq!(summary[0].pointer(pointer).and_then(Value::as_u64), total);
        assert!(total.is_some(), "{pointer}");
    }
    let row = &summary[0]["rows"][0];
    assert!(
        row["device"].is_string() && row["service_threads_max"].is_u64(),
        "{row}"
    );
}

#[test]
fn a_team_follows_one_recorder_by_the_file_systems_name() {
    let (directory, servers) = (tempdir().unwrap(), StandIn::new(&["--scenario", "busy"]));
    let (config, recording) = (
        directory.path().join("config.toml"),
        directory.path().join("rec"),
    );
    std::fs::write(&config, format!("[fs.work]\nrecording = {recording:?}\n")).unwrap();
    std::fs::create_dir(&recording).unwrap();
    let record =
        "record --config @ --fs work -i 0.2 --rotate 1s --numeric --remote-shell @ mds1 oss1";
    let mut recorder = Daemon::start(&mut command(record, &[&config, &servers.remote_shell()]));
    let followed = stdout("--config @ --fs work -c 7 --format json", &[&config]);
    recorder.stop(Signal::SIGKILL);

    assert_eq!(followed.lines().count(), 7);
    assert!(files_in(&recording).len() > 1);
    let after_the_kill = stdout("replay --config @ --fs work --format json", &[&config]);
    assert!(after_the_kill.contains(&followed));
}

#[test]
fn a_period_outside_the_recording_names_its_extent() {
    let output = run("replay @ --to 2001-01-01", &[&format_1()]);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        stderr(&output)
            .contains("the recording runs from 2026-12-24 03:00:10 UTC to 2026-12-24 03:00:30 UTC")
    );
}

#[test]
fn recordings_and_text_do_not_mix() {
    let output = run(
        "replay @ @",
        &[&format_1(), &lltop_testkit::fixture("layouts/four.txt")],
    );
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("cannot be mixed"));
}

#[test]
fn numeric_leaves_looked_up_names_out_of_recorded_findings() {
    let directory = tempdir().unwrap();
    stdout(
        "demo --scenario mixed -i 0.2 -c 4 --record @ --format json",
        &[directory.path()],
    );
    let last_frame = |words| {
        json_lines(&stdout(words, &[directory.path()]))
            .pop()
            .unwrap()
    };
    let named = last_frame("replay @ --format json");
    let numeric = last_frame("replay @ --format json --numeric");
    let [named, numeric] = [&named, &numeric].map(|frame| &frame["findings"][0]);
    assert_eq!(named["who"], numeric["who"]);
    let uid = format!("uid {}", named["who"]["user"].as_str().expect("a user"));
    assert!(!named["message"].to_string().contains(&uid), "{named}");
    assert!(numeric["message"].to_string().contains(&uid), "{numeric}");
    assert!(
        !numeric["advice"].to_string().contains("scontrol"),
        "{numeric}"
    );
}

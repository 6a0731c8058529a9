//! Recording, and replaying.

use lltop_testkit::Watch;

use super::*;

#[test]
fn a_replay_gives_the_frames_that_were_shown_and_answers_new_questions() {
    let folder = tempfile::tempdir().unwrap();
    let live = frames(
        lltop("demo nodes --scenario slow-disk --show disk,memory -c 3 -i 0.3 --record")
            .arg(folder.path()),
    );
    let replay = |flags: &str| {
        let mut command = lltop("replay");
        command.arg(folder.path()).args(flags.split_whitespace());
        command
    };
    assert_eq!(frames(&mut replay("")), live);

    let middle = live[1]["time"].as_str().unwrap();
    assert_eq!(
        frames(&mut replay(&format!("--from {middle} -c 1"))),
        live[1..2]
    );
    assert_eq!(frames(&mut replay(&format!("--to {middle}")))[0], live[0]);

    let odd = frames(&mut replay("--outliers -c 1")).remove(0);
    assert_eq!(
        labels(list(&odd, "rows"), &["node", "item"]),
        ["store17 sdh"]
    );
    let csv = stdout(&mut replay(
        "--columns total_bytes --filter node=store02 --format csv -c 1",
    ));
    let time = live[0]["time"].as_str().unwrap();
    assert_eq!(
        csv,
        format!(
            "time,node,state,item,total_bytes\n{time},store02,ok,,{}\n",
            64_200u64 << 20
        )
    );

    let partly = stdout(&mut replay("--show disk,thermal -c 1"));
    assert!(
        partly.contains("thermal: not recorded (on store[01-24])"),
        "{partly}"
    );
    assert!(refusal(&mut replay("--show thermal"), 1).contains("has disk, memory"));
    refusal(&mut replay("--to 2001-01-01"), 1);
    for flags in ["--by job", "--summary", "-s req", "--filter job=1"] {
        refusal(&mut replay(flags), 2);
    }
}

#[test]
fn a_running_recorder_of_nodes_can_be_followed() {
    let folder = tempfile::tempdir().unwrap();
    let record = "demo nodes -c 1 -i 0.2 --record";
    let first = frames(lltop(record).arg(folder.path())).remove(0);
    let mut follow = lltop("replay --follow --from -1h -c 2 --format json");
    let mut watch = Watch::start(follow.arg(folder.path()));
    assert_eq!(*watch.until(|_| true), first);
    let second = frames(lltop(record).arg(folder.path())).remove(0);
    assert_eq!(*watch.until(|_| true), second);
    assert!(watch.lltop.wait().success());
}

#[test]
fn beside_recorded_load_a_flag_of_nodes_picks_the_nodes() {
    let folder = tempfile::tempdir().unwrap();
    for demo in ["demo", "demo nodes"] {
        stdout(
            lltop(demo)
                .args(["-c", "1", "-i", "0.2", "--record"])
                .arg(folder.path()),
        );
    }
    for (flags, own_field) in [
        ("", "servers"),
        ("--outliers", "outliers"),
        ("-s slab_bytes -n 3 --show memory", "nodes"),
    ] {
        let frame = frames(lltop(&format!("replay {flags}")).arg(folder.path())).remove(0);
        assert!(frame.get(own_field).is_some(), "{flags}: {frame}");
    }
}

#[test]
fn flags_for_nodes_are_refused_on_a_recording_of_load() {
    let recording = lltop_testkit::fixture("recordings/load-format-1.mcap");
    for (flags, named) in [
        ("--outliers", "lltop nodes"),
        ("-s util_pct", "unknown column"),
        ("--filter item=sda", "--filter item=sda"),
    ] {
        let message = refusal(lltop(&format!("replay {flags}")).arg(&recording), 2);
        assert!(message.contains(named), "{message}");
    }
}

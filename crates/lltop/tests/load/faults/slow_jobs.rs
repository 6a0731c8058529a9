//! A slow read of `job_stats` delays no client counters, and gets no job accused.

use serde_json::Value;

use super::{BOTH, WAYS, WITH_A_JOB, assert_no_wrong_number, count, is_whole};
use crate::row;
use crate::servers::Servers;

#[test]
fn client_counters_go_on_while_job_statistics_hang() {
    for way in WAYS {
        let servers = Servers::with(
            r#"case "$*" in *job_stats*)
            [ ! -e "$folder/hang" ] || { echo >>"$folder/hung"; sleep 600; }; esac"#,
        );
        let mut watch = servers.watch(&format!("{BOTH} {way}"));
        watch.until(is_whole);
        servers.put("hang", "");
        watch.until_all(|frames| count(frames, "job_stats has not responded") > 0);
        for _ in 0..4 {
            let frame = watch.until(is_whole);
            assert!(!frame.to_string().contains("timed out"), "{way}: {frame}");
        }
        assert_eq!(servers.lines("hung"), 1, "{way}");
        assert_no_wrong_number(&watch);
    }
}

#[test]
fn the_released_forced_command_gives_jobs_and_says_when_they_hang() {
    let servers = Servers::with(&format!(
        r#"case "$*" in *job_stats*) [ ! -e "$folder/hang" ] || sleep 600; esac; {WITH_A_JOB}"#
    ));
    let line = include_str!("../../ssh/released-forced-command.txt").trim_end();
    let command = line.strip_prefix("restrict,command=\"").unwrap();
    servers.put(
        "forced",
        &command[..command.len() - 1].replace("\\\"", "\""),
    );
    servers.put("oss2.login", r#"exec sh "$folder/forced""#);
    let mut watch = servers.watch("--no-persist --by job oss2");
    watch.until(|frame| row(frame, "7")["write_bytes_per_s"].as_f64() > Some(0.0));
    (0..3).for_each(|_| _ = watch.until_complete());
    assert_eq!(count(&watch.frames, "give its key the forced command"), 1);
    servers.put("hang", "");
    watch.until(|frame| {
        frame["servers"]
            .to_string()
            .contains("while it reads job_stats")
    });
}

#[test]
fn a_remote_shell_without_input_gets_every_read() {
    let servers = Servers::with(r#"echo "$*" >>"$folder/calls""#);
    servers.put("oss2.login", "exec </dev/null");
    let mut watch = servers.watch("--no-persist oss2");
    watch.until(|_| {
        let calls = std::fs::read_to_string(servers.path("calls")).unwrap();
        ["brw_stats", "job_stats", "health_check"].map(|it| calls.contains(it)) == [true; 3]
    });
    assert_eq!(count(&watch.frames, "forced command"), 0);
}

/// Job 7 on client 1 makes 20,000 requests a second until the time in `switch`. Then client 2 does,
/// without a job id. The first job read after that prints its figures and stalls.
const HANDOVER: &str = r#"now=$(($(date +%s%N) / 10000000))
switch=$(cat "$folder/switch" 2>/dev/null || echo "$now")
first=$((200 * (switch - born))) second=$((200 * (now - switch) + 1))
time=$(printf '%d.%02d0000001 secs.nsecs' $((now / 100)) $((now % 100)))
case "$*" in
*exports*)
    printf 'mdt.fs-MDT0000.exports.192.0.2.%s@tcp.stats=\nsnapshot_time %s\ngetattr %s samples [reqs]\n' \
        1 "$time" "$first" 2 "$time" "$second";;
*job_stats*)
    printf 'mdt.fs-MDT0000.md_stats=\nsnapshot_time %s\n' "$time"
    printf 'mdt.fs-MDT0000.job_stats=\njob_stats:\n- job_id: 7\n  snapshot_time: %s\n' "$time"
    echo "  getattr: { samples: $first, unit: reqs }"
    if [ -e "$folder/stall" ]; then
        echo "$now" >"$folder/next"; mv "$folder/next" "$folder/switch"
        while [ -e "$folder/stall" ]; do sleep 0.1; done
    fi;;
esac
echo version=2.15.8; exit 2"#;

fn accuses(frame: &Value, key: &str, value: &str) -> bool {
    let remarks = frame["remarks"].as_array().unwrap();
    remarks.iter().any(|it| it["who"][key] == value)
}

#[test]
fn a_job_that_stopped_during_a_slow_read_is_not_accused() {
    let servers = Servers::with(HANDOVER);
    let mut watch = servers.watch("oss2");
    watch.until(|frame| accuses(frame, "job", "7"));
    servers.put("stall", "");
    let has_stopped = |frame: &Value| {
        row(frame, "192.0.2.1@tcp").is_null() && !row(frame, "192.0.2.2@tcp").is_null()
    };
    watch.until(has_stopped);
    watch.until(has_stopped);
    std::fs::remove_file(servers.path("stall")).unwrap();
    (0..4).for_each(|_| _ = watch.until(has_stopped));
    for frame in watch.frames.iter().filter(|frame| has_stopped(frame)) {
        assert!(!accuses(frame, "job", "7"), "{frame}");
        assert!(accuses(frame, "client", "192.0.2.2@tcp"), "{frame}");
    }
}

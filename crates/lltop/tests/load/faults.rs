//! Every fault that made the Python lltop show a wrong number. The right one is 100 MiB/s a server.

mod health;
mod kernel_log;
mod optional;
mod reduced;
mod slow_jobs;

use lltop_testkit::run::refusal;
use lltop_testkit::{Watch, wait_until};
use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};
use serde_json::{Value, json};

use crate::servers::Servers;
use crate::{MIB, row, rows};

const BOTH: &str = "--by server oss[1-2]";

const WAYS: [&str; 3] = ["--reduce never", "--reduce always", "--no-persist"];

/// How many frames have a notice with these words.
fn count(frames: &[Value], words: &str) -> usize {
    let says = |frame: &&Value| frame["notices"].to_string().contains(words);
    frames.iter().filter(says).count()
}

fn mib_per_s(row: &Value) -> Option<f64> {
    Some((row["write_bytes_per_s"].as_f64()? / MIB as f64 * 1e3).round() / 1e3)
}

fn oss2(frame: &Value) -> &Value {
    &frame["servers"][1]
}

fn says(words: &str) -> impl Fn(&Value) -> bool {
    move |frame| {
        oss2(frame)["error"]
            .as_str()
            .is_some_and(|error| error.contains(words))
    }
}

fn is_whole(frame: &Value) -> bool {
    frame["complete"] == true && frame["gaps"] == json!([])
}

/// Every rate so far is exact or absent: no spike, and no zero for a server that is not seen.
fn assert_no_wrong_number(watch: &Watch) {
    for frame in &watch.frames {
        assert!(
            rows(frame).iter().all(|row| mib_per_s(row) == Some(100.0)),
            "{frame}"
        );
        assert!(
            !is_whole(frame) || mib_per_s(&frame["total"]) == Some(200.0),
            "{frame}"
        );
    }
}

/// The fault shows with `cause`, and then passes. It lasts until a frame has shown it, since on a
/// busy machine the next answer may come first.
fn survives(fault: &str, flags: &str, cause: &str) {
    let servers = Servers::with(&format!(
        r#"[ "$round" -lt 3 ] || [ -e "$folder/seen" ] || {{ {fault}; }}"#
    ));
    let mut watch = servers.watch(&format!("{BOTH} {flags}"));
    assert_eq!(watch.until(says(cause))["complete"], false);
    servers.put("seen", "");
    watch.until(is_whole);
    assert_no_wrong_number(&watch);
}

#[test]
fn both_command_lines_of_the_python_lltop_work_with_and_without_a_lasting_shell() {
    let servers = Servers::with("");
    for flags in [
        "-f 2 -t 5 -n 3 -s write --ost",
        "-w 4 --no-header --no-persist --no-sudo --sort-by rw",
    ] {
        let mut watch = servers.watch(&format!("{flags} oss1 oss2"));
        assert_eq!(
            mib_per_s(row(watch.until(is_whole), "192.0.2.1@tcp")),
            Some(200.0)
        );
    }
}

#[test]
fn a_server_that_hangs_is_late_then_missing_and_nothing_piles_up() {
    let servers = Servers::with(r#"[ ! -e "$folder/hang" ] || sleep 600"#);
    let mut watch = servers.watch(&format!("{BOTH} --timeout 1"));
    // A stall of this machine may outlast the time for which it is late.
    let is_held_while_late = (0..5).any(|_| {
        let _ = std::fs::remove_file(servers.path("hang"));
        watch.until(is_whole);
        servers.put("hang", "");
        let frame = watch.until(|frame| oss2(frame)["state"] != "ok");
        oss2(frame)["state"] == "late" && row(frame, "oss2")["held"] == true
    });
    assert!(is_held_while_late);
    let missing =
        watch.until(|frame| oss2(frame)["state"] == "missing" && says("timed out")(frame));
    assert_eq!(missing["missing_targets"], json!(["fs-OST0002"]));
    for _ in 0..8 {
        watch.until(|frame| frame["servers"][0]["state"] == "ok");
        assert!(servers.processes() <= 12);
    }
    std::fs::remove_file(servers.path("hang")).unwrap();
    watch.until(is_whole);
    assert_no_wrong_number(&watch);
}

#[test]
fn a_slow_server_gives_its_true_rate_and_is_asked_less_often() {
    let servers = Servers::with(r#"[ "$round" = 0 ] || sleep 0.9"#);
    let mut watch = servers.watch(BOTH);
    assert_eq!(
        mib_per_s(row(watch.until(|_| true), "oss2")),
        Some(100.0),
        "the first frame waits for it"
    );
    assert_eq!(
        oss2(watch.until(says("polled only every")))["state"],
        "late"
    );
    assert_no_wrong_number(&watch);
}

#[test]
fn an_answer_that_is_held_up_on_its_way_gives_its_true_rate() {
    let servers = Servers::with("");
    let slow_network = r#"sh -c "$2" | while IFS= read -r line; do
        case $line in *"begin clients") echo >>"$folder/answers"
            [ "$(wc -l <"$folder/answers")" != 3 ] || sleep 2
        esac
        printf '%s\n' "$line"
    done; exit"#;
    servers.put("oss2.login", slow_network);
    for flags in ["", "--no-persist"] {
        servers.put("answers", "");
        let mut watch = servers.watch(&format!("{BOTH} {flags}"));
        watch.until(|_| std::fs::read(servers.path("answers")).unwrap().len() > 5);
        watch.until(is_whole);
        assert_no_wrong_number(&watch);
    }
}

/// Adds job 7, which makes all of the writes.
const WITH_A_JOB: &str = r#"case "$*" in *job_stats*)
    count=$(($(date +%s%N) / 10000000 - born))
    printf 'obdfilter.fs-OST0002.job_stats=\njob_stats:\n- job_id: 7\n  snapshot_time: %d\n' "$(date +%s)"
    echo "  write_bytes: { samples: $count, unit: bytes, min: 1048576, max: 1048576, sum: $((count * 1048576)) }"
esac"#;

#[test]
fn the_first_frame_has_the_jobs_of_a_slow_server() {
    let servers = Servers::with(&format!("[ \"$round\" = 0 ] || sleep 0.9\n{WITH_A_JOB}"));
    let mut watch = servers.watch("--by job oss2");
    let first = watch.until(|_| true);
    assert!(mib_per_s(row(first, "7")) > Some(0.0), "{first}");
}

/// Four jobs write a byte each microsecond. The third read stalls after the first job.
const STALL_AMONG_JOBS: &str = r#"case "$*" in *job_stats*)
    printf 'obdfilter.fs-OST0002.stats=\nsnapshot_time %s secs.nsecs\n' "$(date +%s.%N)"
    printf 'obdfilter.fs-OST0002.job_stats=\njob_stats:\n'
    echo >>"$folder/job_reads"
    for job in 1 2 3 4; do
        [ "$job $(wc -l <"$folder/job_reads")" != "2 3" ] || sleep 2
        now_ns=$(date +%s%N)
        count=$((now_ns / 1000 - born * 10000))
        printf -- '- job_id: %d\n  snapshot_time: %d.%09d secs.nsecs\n' $job $((now_ns / 1000000000)) $((now_ns % 1000000000))
        echo "  write_bytes: { samples: $count, unit: bytes, min: 1, max: 1, sum: $count }"
    done
esac"#;

#[test]
fn jobs_that_are_read_late_have_their_true_rate() {
    let servers = Servers::with(STALL_AMONG_JOBS);
    for reduce in ["never", "always"] {
        servers.put("job_reads", "");
        let mut watch = servers.watch(&format!("--by job --reduce {reduce} oss2"));
        watch.until(|_| std::fs::read(servers.path("job_reads")).unwrap().len() > 5);
        for job in ["1", "2", "3", "4"] {
            let rows = watch.frames.iter().map(|frame| row(frame, job));
            let rates = Vec::from_iter(rows.filter_map(|row| row["write_bytes_per_s"].as_f64()));
            assert!(
                rates.len() > 1 && rates.iter().all(|rate| (rate - 1e6).abs() < 11e3),
                "{reduce}, job {job}: {rates:?}"
            );
        }
    }
}

#[test]
fn without_a_lasting_shell_slow_job_statistics_time_out_only_once() {
    let servers = Servers::with(
        r#"case "$*" in *job_stats*) echo >>"$folder/begun"; sleep 1.6; echo >>"$folder/ended"; esac"#,
    );
    let mut watch = servers.watch("--no-persist --timeout 1 oss2");
    let reads = |name| std::fs::read(servers.path(name)).map_or(0, |lines| lines.len());
    watch.until(|_| reads("ended") >= 2);
    assert!(
        reads("begun") <= reads("ended") + 2,
        "one timed out, and one is under way"
    );
}

#[test]
fn a_server_that_misses_the_first_round_has_ssh_say_why() {
    let servers = Servers::with("");
    servers.put(
        "oss2.login",
        "echo 'ssh: connect to host oss2 port 22: Connection refused' >&2; exit 255",
    );
    let mut watch = servers.watch(BOTH);
    assert_eq!(
        oss2(watch.until(says("Connection refused")))["state"],
        "missing"
    );
    servers.put("oss2.login", "");
    watch.until(is_whole);
    assert_no_wrong_number(&watch);
}

#[test]
fn a_server_that_dies_in_a_later_round() {
    survives("kill -9 0", "", "connection lost");
}

#[test]
fn output_that_is_cut_inside_a_sum_or_between_lines() {
    for flags in ["", "--no-persist"] {
        survives("answer | head -c -9; exit 0", flags, "truncated");
        survives("answer | head -n 3; exit 0", flags, "truncated");
    }
}

#[test]
fn lctl_that_finds_nothing() {
    survives("exit 2", "", "finds no MDT or OST");
}

#[test]
fn a_banner_without_its_newline_and_a_clock_that_steps() {
    let servers = Servers::with(r#"[ "$round" -lt 3 ] || clock_step=3600"#);
    servers.put("oss2.login", "printf 'Authorised use only'");
    let mut watch = servers.watch(BOTH);
    for _ in 0..5 {
        // Our own clock stands in for one frame, and is less exact.
        let rate = mib_per_s(row(watch.until(is_whole), "oss2")).unwrap();
        assert!((50.0..200.0).contains(&rate), "{rate}");
    }
}

#[test]
fn a_reset_counts_the_new_value_and_is_flagged() {
    let reset = r#"[ "$round" != 3 ] || echo $(($(date +%s%N) / 10000000 - 5)) >"$folder/reborn"
        [ "$round" -lt 3 ] || born=$(cat "$folder/reborn")"#;
    let servers = Servers::with(reset);
    let mut watch = servers.watch(BOTH);
    let rate = mib_per_s(row(
        watch.until(|frame| frame["gaps"] == json!(["fs-OST0002"])),
        "oss2",
    ))
    .unwrap();
    assert!(rate > 0.0 && rate <= 100.0, "{rate}");
    assert_eq!(mib_per_s(&watch.until(is_whole)["total"]), Some(200.0));
}

#[test]
fn a_new_client_counts_from_zero_and_one_with_old_counts_is_a_baseline() {
    let newcomers = r#"if [ "$round" -ge 3 ]; then
        export_stats 192.0.2.2@tcp
        [ "$round" != 3 ] || date +%s.%N >"$folder/mounted"
        printf 'obdfilter.fs-OST0002.exports.192.0.2.3@tcp.stats=\nsnapshot_time %s secs.nsecs\n' "$(date +%s.%N)"
        printf 'start_time %s secs.nsecs\nopen 70 samples [reqs]\n' "$(cat "$folder/mounted")"
    fi"#;
    let servers = Servers::with(newcomers);
    // Over a long span, 70 opens would be below the usual threshold.
    let mut watch = servers.watch("-t 0 oss1 oss2");
    let first = watch.until(|frame| row(frame, "192.0.2.3@tcp")["delta"]["req"] == 70);
    assert!(
        mib_per_s(row(first, "192.0.2.2@tcp")).is_none_or(|rate| rate <= 100.0),
        "{first}"
    );
    assert_eq!(first["gaps"], json!(["fs-OST0002"]));
}

#[test]
fn one_address_on_two_networks_is_two_clients() {
    let servers = Servers::with(r#"[ "$round" = 0 ] || export_stats 192.0.2.1@o2ib"#);
    let mut watch = servers.watch("oss1 oss2");
    let frame = watch.until(is_whole);
    let rates = ["192.0.2.1@tcp", "192.0.2.1@o2ib"].map(|nid| mib_per_s(row(frame, nid)).unwrap());
    assert!(
        (150.0..250.0).contains(&rates[0]) && rates[1] == 100.0,
        "{rates:?}"
    );
}

#[test]
fn one_machine_under_two_names_counts_once() {
    let servers = Servers::with("index=1");
    let mut watch = servers.watch("oss1 oss2");
    for _ in 0..5 {
        assert_eq!(mib_per_s(&watch.until(|_| true)["total"]), Some(100.0));
    }
}

#[test]
fn signals_and_a_closed_pipe_end_it_cleanly_and_leave_no_process() {
    for signal in [Some(SIGINT), Some(SIGTERM), Some(SIGHUP), None] {
        let servers = Servers::with(r#"[ "$round" -lt 3 ] || { : >"$folder/hung"; sleep 600; }"#);
        let mut watch = servers.watch(BOTH);
        watch.until(|_| servers.path("hung").exists());
        let status = match signal {
            Some(signal) => watch.lltop.stop(signal),
            None => watch.close_pipe(),
        };
        assert_eq!(status.code(), Some(0), "{signal:?}");
        wait_until("the killed are gone", || servers.processes() == 0);
    }
}

#[test]
fn when_nothing_can_be_read_it_names_the_cause_and_the_remedy() {
    let garbled = "printf 'obdfilter.fs-OST0002.exports.0@lo.stats=\\nsnapshot_time 1798173853.0\\nstart_time 1798173765.0\\nelapsed_time 1798172969.0\\n'; exit 2";
    let denied = match nix::unistd::geteuid().is_root() {
        true => "already ran as root",
        false => "need root",
    };
    for (fault, cause, remedy) in [
        ("exit 2", "not a Lustre server", "name the servers"),
        (
            "echo 'error: read_param: stats: Permission denied' >&2; exit 13",
            "Permission denied",
            denied,
        ),
        (
            "echo obdfilter.fs-OST0002.num_exports=3; exit 2",
            "counters cannot be read",
            denied,
        ),
        (garbled, "2.17.0", denied),
    ] {
        let message = refusal(&mut Servers::with(fault).command("--numeric oss2"), 1);
        assert!(
            message.contains("oss2") && message.contains(cause) && message.contains(remedy),
            "{message}"
        );
    }
    let servers = Servers::with("");
    servers
        .0
        .add("id", r#"[ "$1" = -u ] && echo 1000 || echo monitor"#);
    servers
        .0
        .add("sudo", "echo 'sudo: a password is required' >&2; exit 1");
    let message = refusal(&mut servers.command("--numeric oss1"), 1);
    let rule = format!(
        "monitor ALL=(root) NOPASSWD: {} get_param mdt.\\*.exports",
        servers.path("lctl").display()
    );
    assert!(
        message.contains("a password is required") && message.contains(&rule),
        "{message}"
    );
    std::fs::remove_file(servers.path("lctl")).unwrap();
    assert!(refusal(&mut servers.command("--numeric oss1"), 1).contains("lctl: not found"));
}

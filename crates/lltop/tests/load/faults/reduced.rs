//! The same right number through the awk filter, and when the filter fails.

use lltop_testkit::program;
use lltop_testkit::run::{refusal, stdout, summed};
use serde_json::Value;

use super::{BOTH, assert_no_wrong_number, is_whole};
use crate::servers::Servers;

/// The real awk. The first, which filters the clients' counters, leaves its process id.
const AWK: &str = r#"pid_file=$(dirname "$0")/$HOST.awk
[ -e "$pid_file" ] || echo $$ >"$pid_file"
exec "$(PATH=${PATH#*:}; command -v awk)" "$@""#;

fn with_awk(fault: &str, awk: &str) -> Servers {
    let servers = Servers::with(fault);
    servers.0.add("awk", awk);
    servers
}

fn notes(words: &str) -> impl Fn(&Value) -> bool {
    move |frame| frame["notices"].to_string().contains(words)
}

#[test]
fn a_large_server_is_reduced_unless_the_flag_says_otherwise() {
    let many_exports = "echo obdfilter.fs-OST0002.num_exports=9000";
    let long_answer = r#"[ "$round" != 1 ] || yes 'a long answer' | head -n 400000"#;
    for (size, flags, reduced) in [
        (many_exports, "", [false, true]),
        (long_answer, "", [false, true]),
        (many_exports, "--reduce never", [false, false]),
        (many_exports, "--no-persist", [false, false]),
        ("", "--reduce always", [true, true]),
    ] {
        let servers = with_awk(size, AWK);
        let mut watch = servers.watch(&format!("{BOTH} {flags}"));
        for _ in 0..3 {
            assert!(!notes("awk")(watch.until(is_whole)));
        }
        assert_no_wrong_number(&watch);
        let ran = ["oss1.awk", "oss2.awk"].map(|file| servers.path(file).exists());
        assert_eq!(ran, reduced, "{size} {flags}");
    }
}

#[test]
fn without_a_working_awk_answers_come_as_plain_text() {
    let kill = r#"[ "$round" != 4 ] || kill -9 "$(cat "$folder/oss2.awk")""#;
    let nonsense = r#"m=$lltop_mark; while echo "$m pause"; read -r _; do
        printf '%s\n' "$m begin clients" what "$m status 0" "$m end"; done"#;
    for (fault, awk, note) in [
        ("", "exit 127", "awk is not installed"),
        ("", "echo 'awk: syntax error' >&2; exit 2", "syntax error"),
        ("", nonsense, "could not be decoded"),
        (kill, AWK, "awk failed"),
    ] {
        let servers = with_awk(fault, awk);
        let mut watch = servers.watch(&format!("{BOTH} --reduce always"));
        watch.until(notes(note));
        watch.until(is_whole);
        watch.until(is_whole);
        assert_no_wrong_number(&watch);
    }
}

#[test]
fn cut_answers_and_lost_connections_give_no_wrong_number() {
    for fault in [
        "{ answer | head -c -9; exit 0; }",
        "{ answer | head -n 3; exit 0; }",
        "kill -9 0",
    ] {
        let once =
            format!(r#"[ "$round" != 4 ] || {fault}; [ "$round" != 7 ] || : >"$folder/past""#);
        let servers = Servers::with(&once);
        let mut watch = servers.watch(&format!("{BOTH} --reduce always"));
        let last = watch.until(|frame| is_whole(frame) && servers.path("past").exists());
        assert!(!notes("awk")(last), "{last}");
        assert_no_wrong_number(&watch);
    }
}

#[test]
fn a_slow_read_has_its_true_duration_under_mawk() {
    if program("mawk").is_none() {
        return;
    }
    let servers = with_awk(r#"[ "$round" = 0 ] || sleep 2"#, r#"exec mawk "$@""#);
    let mut watch = servers.watch("--reduce always oss2");
    let fetch_s = watch.until(is_whole)["servers"][0]["fetch_s"].as_f64();
    assert!(fetch_s > Some(1.0), "{fetch_s:?}");
}

#[test]
fn a_burst_of_an_idle_client_during_a_lost_connection_counts_in_full() {
    let servers = Servers::with(
        r#"[ "$round" != 4 ] || kill -9 0
        [ "$round" -lt 7 ] || : >"$folder/past"
        writes=$((round < 4 ? 500 : 12500))
        [ "$round" = 0 ] || {
            export_stats 192.0.2.1@tcp
            printf 'obdfilter.fs-OST0002.exports.192.0.2.2@tcp.stats=\nsnapshot_time %s secs.nsecs\n' "$(date +%s.%N)"
            echo "write_bytes $writes samples [bytes] 1048576 1048576 $((writes * 1048576))"
        }"#,
    );
    let mut watch = servers.watch("--reduce always oss2");
    watch.until(|_| servers.path("past").exists());
    watch.until(is_whole);
    watch.until(is_whole);
    let written = summed(&watch.frames, "client", "192.0.2.2@tcp", "write_bytes");
    assert_eq!(written, 12_000 * crate::MIB);
}

#[test]
fn the_dry_run_shows_the_filter_and_the_same_sudoers_rules() {
    let servers = Servers::with("");
    servers.put("never.toml", "reduce = 'never'");
    let never = format!("--config {}", servers.path("never.toml").display());
    let [auto, never] = ["", &never]
        .map(|flags| stdout(&mut servers.command(&format!("--dry-run --show-awk {flags} oss1"))));
    assert!(auto.contains("\nawk '") && !never.contains("awk"));
    let rules = |text: &str| text.split_once("\n\n").unwrap().0.to_owned();
    let short = stdout(&mut servers.command("--dry-run oss1"));
    assert!(
        short.starts_with("# Servers: oss1\n# For /etc/sudoers.d/lltop"),
        "{short}"
    );
    assert!(
        !short.contains("awk '") && short.contains("--show-awk"),
        "{short}"
    );
    assert!(rules(&auto).contains("NOPASSWD"));
    assert_eq!(rules(&auto), rules(&never));
    let message = refusal(&mut servers.command("--reduce always --no-persist oss1"), 2);
    assert!(message.contains("persistent connection"), "{message}");
}

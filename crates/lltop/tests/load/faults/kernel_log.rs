//! The servers' kernel logs, through a real shell, JSON and a recording.

use lltop_testkit::Watch;
use lltop_testkit::run::{frames, lltop};
use serde_json::Value;

use super::count;
use crate::servers::Servers;

/// Each read finds one more eviction in the log: of 192.0.2.1, then of 192.0.2.2, and so on.
const GROWING_LOG: &str = r#"log=$(dirname "$0")/ring
touch "$log"; n=$(($(wc -l <"$log") + 1))
echo "[$n.000000] LustreError: 138-a: fs-OST0002: A client on nid 192.0.2.$n@tcp was evicted due to a lock blocking callback time out: rc -110" >>"$log"
cat "$log""#;

fn events(frames: &[Value]) -> Vec<&Value> {
    let lists = frames.iter().filter_map(|it| it["log_events"].as_array());
    lists.flatten().collect()
}

#[test]
fn a_new_message_is_printed_and_replayed_once() {
    let servers = Servers::with("");
    servers.0.add("dmesg", GROWING_LOG);
    let recording = servers.path("recording");
    let mut command = servers.command("--numeric oss2 --record");
    let mut watch = Watch::start(command.arg(&recording));
    watch.until_all(|frames| !events(frames).is_empty());
    watch.until(|frame| frame["log_events"] == Value::Array(Vec::new()));
    let live = watch.frames.clone();
    watch.close_pipe();

    let [event] = events(&live)[..] else {
        panic!("{:?}", events(&live));
    };
    let fields = ["kind", "host", "target", "nid"].map(|field| &event[field]);
    assert_eq!(fields, ["evicting", "oss2", "fs-OST0002", "192.0.2.2@tcp"]);
    let replayed = frames(lltop("replay").arg(&recording));
    assert_eq!(events(&replayed), [event]);
}

#[test]
fn with_the_released_rules_a_restricted_log_names_its_rule_without_calling_sudo() {
    let servers = Servers::with("");
    (servers.0).add("dmesg", "echo 'dmesg: Operation not permitted' >&2; exit 1");
    servers.install_released_rules();
    let mut watch = servers.watch("oss2");
    watch.until_all(|frames| count(frames, "NOPASSWD: /usr/bin/dmesg") > 0);
    let frame = watch.until(|frame| frame["complete"] == true);
    let limited = frame["limited_sources"].as_array().unwrap();
    assert!(
        limited
            .iter()
            .any(|it| it["source"] == "dmesg" && it["condition"] == "refused")
    );
    assert_eq!(count(&watch.frames, "/usr/bin/dmesg"), 1);
    let refusals = std::fs::read_to_string(servers.path("refusals")).unwrap();
    assert!(!refusals.contains("dmesg"), "{refusals}");
}

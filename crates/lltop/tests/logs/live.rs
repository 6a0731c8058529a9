//! This machine, other nodes and following, with a stand-in `dmesg` and remote shell.

use std::fs;
use std::io::Write;
use std::path::Path;

use lltop_testkit::{Programs, Watch};

use super::*;

/// A node's kernel log is the file of its name; `down` is unreachable.
fn cluster() -> Programs {
    let programs = Programs::default();
    programs.add(
        "dmesg",
        r#"cat "${NODE:-here}" 2>/dev/null || { echo "dmesg: Operation not permitted" >&2; exit 1; }"#,
    );
    programs.add(
        "rsh",
        r#"[ "$1" = down ] && { echo "no route" >&2; exit 255; }; NODE=$1 exec sh -c "$2""#,
    );
    programs
}

fn within(cluster: &Programs, args: &str) -> Command {
    let mut command = lltop(&format!("logs --no-sudo --remote-shell rsh {args}"));
    command
        .current_dir(cluster.folder())
        .env("PATH", cluster.path());
    command
}

fn append(path: &Path, text: &str) {
    let file = fs::File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .expect("a file");
}

fn follow(cluster: &Programs, args: &str) -> Watch {
    Watch::start(within(cluster, args).args(["--follow", "--format", "json"]))
}

fn has(kind: &str) -> impl Fn(&Value) -> bool {
    move |document| counted(document, kind).0 > 0
}

#[test]
fn this_machine_is_the_default_and_its_lines_get_dates() {
    let cluster = cluster();
    refusal(&mut within(&cluster, ""), 1);
    append(
        &cluster.file("here"),
        &format!("[    0.500000] {}\n", lost(1)),
    );
    let document = json(&mut within(&cluster, ""));
    let logged: Timestamp = document["events"][0]["first"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let uptime = fs::read_to_string("/proc/uptime").unwrap();
    let uptime_s: i64 = uptime.split('.').next().unwrap().parse().unwrap();
    assert!((Timestamp::now().as_second() - uptime_s - logged.as_second()).abs() < 30);
}

#[test]
fn nodes_that_cannot_be_read_are_named() {
    let cluster = cluster();
    for node in ["c1", "c2"] {
        append(
            &cluster.file(node),
            &format!("[1.5] {}\n[1.6] {}\n", lost(1), skipped(4)),
        );
    }
    let document = json(&mut within(&cluster, "--nodes c[1-3],down"));
    assert_eq!(counted(&document, "connection_lost"), (2, 8));
    assert_eq!(document["complete"], false);
    let failures = document["failures"].to_string();
    assert!(
        failures.contains("not permitted") && failures.contains("no route"),
        "{failures}"
    );
}

#[test]
fn following_a_node_counts_its_ring_buffer_once() {
    let cluster = cluster();
    let ring = cluster.file("c1");
    append(&ring, &format!("[1.5] {}\n", lost(1)));
    let mut watch = follow(&cluster, "--nodes c1");
    watch.until(has("connection_lost"));
    append(&ring, &format!("[2.5] {}\n", slow(1, 1)));
    assert_eq!(counted(watch.until(has("slow_reply")), ""), (2, 0));
}

#[test]
fn following_a_file_goes_on_after_rotation() {
    let cluster = cluster();
    let (path, rotated) = (cluster.file("messages"), cluster.file("messages.1"));
    append(&path, &syslog("c1", 0, &lost(1)));
    let mut watch = follow(&cluster, "messages");
    watch.until(has("connection_lost"));
    fs::rename(&path, &rotated).unwrap();
    append(&rotated, &syslog("c1", 1, &lost(1)));
    append(&path, &syslog("c1", 2, &slow(1, 1)));
    assert_eq!(counted(watch.until(has("slow_reply")), ""), (3, 0));
}

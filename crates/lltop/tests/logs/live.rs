//! This machine, other nodes and following, with a stand-in `dmesg` and remote shell.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command as Process, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

use super::*;

/// A node's kernel log is the file of its name; `down` is unreachable.
fn cluster() -> TempDir {
    let folder = TempDir::new().expect("a folder");
    for (name, script) in [
        (
            "dmesg",
            r#"cat "${NODE:-here}" 2>/dev/null || { echo "dmesg: Operation not permitted" >&2; exit 1; }"#,
        ),
        (
            "rsh",
            r#"[ "$1" = down ] && { echo "no route" >&2; exit 255; }; NODE=$1 exec sh -c "$2""#,
        ),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).expect("a script");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).expect("a mode");
    }
    folder
}

fn within(folder: &Path, args: &str) -> Process {
    let mut command = Process::new(env!("CARGO_BIN_EXE_lltop"));
    command
        .args([
            "logs",
            "--format",
            "json",
            "--no-sudo",
            "--remote-shell",
            "rsh",
        ])
        .args(args.split_whitespace())
        .current_dir(folder)
        .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
        .env("LLTOP_CONFIG", "/dev/null")
        .stdin(Stdio::null());
    command
}

fn answer(mut command: Process) -> Value {
    serde_json::from_slice(&command.output().expect("a run").stdout).expect("one document")
}

fn append(path: &Path, text: &str) {
    let file = fs::File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .expect("a file");
}

struct Follower(Child, mpsc::Receiver<String>);

impl Follower {
    fn start(mut command: Process) -> Self {
        let mut child = command
            .arg("--follow")
            .stdout(Stdio::piped())
            .spawn()
            .expect("a run");
        let stdout = BufReader::new(child.stdout.take().expect("a pipe"));
        let (send, receive) = mpsc::channel();
        std::thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| send.send(line))
        });
        Self(child, receive)
    }

    /// The first document with an event of this kind.
    fn until(&self, kind: &str) -> Value {
        loop {
            let line = self
                .1
                .recv_timeout(Duration::from_secs(120))
                .expect("another document");
            let document = serde_json::from_str(&line).expect("JSON");
            if counted(&document, kind).0 > 0 {
                return document;
            }
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn this_machine_is_the_default_and_its_lines_get_dates() {
    let folder = cluster();
    assert_eq!(
        within(folder.path(), "").output().unwrap().status.code(),
        Some(1)
    );
    append(
        &folder.path().join("here"),
        &format!("[    0.500000] {}\n", lost(1)),
    );
    let document = answer(within(folder.path(), ""));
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
    let folder = cluster();
    for node in ["c1", "c2"] {
        append(
            &folder.path().join(node),
            &format!("[1.5] {}\n[1.6] {}\n", lost(1), skipped(4)),
        );
    }
    let document = answer(within(folder.path(), "--nodes c[1-3],down"));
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
    let folder = cluster();
    let ring = folder.path().join("c1");
    append(&ring, &format!("[1.5] {}\n", lost(1)));
    let follower = Follower::start(within(folder.path(), "--nodes c1"));
    follower.until("connection_lost");
    append(&ring, &format!("[2.5] {}\n", slow(1, 1)));
    assert_eq!(counted(&follower.until("slow_reply"), ""), (2, 0));
}

#[test]
fn following_a_file_goes_on_after_rotation() {
    let folder = cluster();
    let (path, rotated) = (
        folder.path().join("messages"),
        folder.path().join("messages.1"),
    );
    append(&path, &syslog("c1", 0, &lost(1)));
    let follower = Follower::start(within(folder.path(), "messages"));
    follower.until("connection_lost");
    fs::rename(&path, &rotated).unwrap();
    append(&rotated, &syslog("c1", 1, &lost(1)));
    append(&path, &syslog("c1", 2, &slow(1, 1)));
    assert_eq!(counted(&follower.until("slow_reply"), ""), (3, 0));
}

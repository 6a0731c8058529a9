//! Saved output of real clients, through real ssh, sshd and sudo.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use lltop_testkit::sshd::{Sshd, TEST_USER, route};
use lltop_testkit::{Programs, shared};
use serde_json::Value;

use crate::{MIB, lltop};

const NODES: [&str; 2] = ["c1", "c2"];

/// Like Lustre's, it has nothing for anyone but root.
const LCTL: &str = r#"[ "$(id -u)" = 0 ] && cat "${0%/*}/now"; exit 2"#;

fn show(sshd: &Sshd, capture: &Path) {
    let files = ["llite_stats.txt", "osc_stats.txt", "mdc_stats.txt"];
    let text = files.map(|file| std::fs::read(capture.join(file)).expect("a capture"));
    let [next, now] = ["next", "now"].map(|name| sshd.remote.folder().join(name));
    std::fs::write(&next, text.concat()).expect("our own folder");
    std::fs::rename(next, now).expect("our own folder");
}

#[test]
fn the_bytes_of_the_lab_come_through_even_from_a_node_that_was_cut_off() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(lab) = shared(&format!("lab/{version}/02-write64-read32")) else {
            return;
        };
        let [Some(c1), Some(c2)] = NODES.map(|_| Sshd::start()) else {
            return;
        };
        let mut sshds = [c1, c2];
        let show_all = |sshds: &[Sshd], step: &str| {
            for (node, sshd) in NODES.into_iter().zip(sshds) {
                show(sshd, &lab.join(step).join(node));
            }
        };
        show_all(&sshds, "00");
        sshds.iter().for_each(|it| it.remote.add("lctl", LCTL));
        let programs = Programs::default();
        route(&programs, &Vec::from_iter(NODES.into_iter().zip(&sshds)));

        // The count ends a run whose condition never comes.
        let words = "--source clients c[1-2] --numeric --timeout 60 -i 0.3 -c 600 -t0 -n0";
        let mut child = lltop(&format!("{words} --format json --user {TEST_USER}"))
            .env("PATH", programs.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut bytes = [[0; 2]; 2];
        let mut until = |holds: &dyn Fn(&Value, [[u64; 2]; 2]) -> bool| loop {
            let frame: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
            for row in frame["rows"].as_array().unwrap() {
                let sums = &mut bytes[usize::from(row["key"]["client"] == "c2")];
                for (sum, figure) in sums.iter_mut().zip(["write_bytes", "read_bytes"]) {
                    *sum += row["delta"][figure].as_u64().unwrap();
                }
            }
            if holds(&frame, bytes) {
                return bytes;
            }
        };
        until(&|frame, _| frame["complete"] == true);
        sshds[1].kill();
        show_all(&sshds, "01");
        until(&|frame, bytes| {
            let error = frame["servers"][1]["error"].to_string();
            error.contains("Connection refused") && bytes[0][0] > 0
        });
        sshds[1].restart();
        until(&|_, bytes| bytes[1][1] > 0);
        let bytes = until(&|frame, _| frame["complete"] == true);
        assert_eq!(bytes, [[64 * MIB, 0], [0, 32 * MIB]], "{version}");
        drop(lines);
        assert!(child.wait().unwrap().success());
    }
}

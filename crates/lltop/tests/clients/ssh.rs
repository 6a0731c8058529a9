//! Saved output of real clients, through real ssh, sshd and sudo.

use std::path::Path;

use lltop_testkit::run::{lltop, summed};
use lltop_testkit::sshd::{Sshd, TEST_USER, route};
use lltop_testkit::{Programs, Watch, lab_capture};
use serde_json::Value;

use crate::MIB;

const NODES: [&str; 2] = ["c1", "c2"];

/// Like Lustre's, it has nothing for anyone but root.
const LCTL: &str = r#"[ "$(id -u)" = 0 ] && cat "${0%/*}/now"; exit 2"#;

fn show(sshd: &Sshd, capture: &Path) {
    let files = ["llite_stats.txt", "osc_stats.txt", "mdc_stats.txt"];
    let text = files.map(|file| std::fs::read(capture.join(file)).expect("a capture"));
    sshd.remote.put("now", text.concat());
}

/// Written and read so far, by each node.
fn bytes(frames: &[Value]) -> [[u64; 2]; 2] {
    NODES.map(|node| ["write_bytes", "read_bytes"].map(|it| summed(frames, "client", node, it)))
}

#[test]
fn the_bytes_of_the_lab_come_through_even_from_a_node_that_was_cut_off() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(lab) = lab_capture(&format!("{version}/02-write64-read32")) else {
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

        let words = "--source clients c[1-2] --numeric --timeout 60 -i 0.3 -t0 -n0";
        let mut command = lltop(&format!("{words} --format json --user {TEST_USER}"));
        command.env("XDG_STATE_HOME", programs.folder());
        let mut watch = Watch::start(command.env("PATH", programs.path()));
        watch.until_complete();
        sshds[1].kill();
        show_all(&sshds, "01");
        watch.until_all(|frames| bytes(frames)[0][0] > 0);
        watch.until(|frame| {
            frame["servers"][1]["error"]
                .to_string()
                .contains("Connection refused")
        });
        sshds[1].restart();
        watch.until_all(|frames| bytes(frames)[1][1] > 0);
        watch.until_complete();
        assert_eq!(
            bytes(&watch.frames),
            [[64 * MIB, 0], [0, 32 * MIB]],
            "{version}"
        );
        assert!(watch.close_pipe().success());
    }
}

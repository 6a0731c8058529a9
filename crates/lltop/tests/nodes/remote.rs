//! Nodes behind a stand-in remote shell, which all read this machine.

use lltop_testkit::Programs;

use super::*;

/// The programs, which come first on the far side's `PATH`, and the flag that leads there.
fn far_side(opening: &str, programs: &[(&str, &str)]) -> (Programs, String) {
    let far = Programs::default();
    for (name, script) in programs {
        far.add(name, script);
    }
    let path = far.folder().display();
    far.add(
        "shell",
        &format!("PATH={path}:$PATH\n{opening}\nexec sh -c \"$2\""),
    );
    let flag = format!("--remote-shell={path}/shell");
    (far, flag)
}

#[test]
fn dead_and_hung_nodes_are_missing_and_the_rest_are_shown() {
    let (_folder, shell) = far_side(
        "case $1 in c[78]) echo 'no route' >&2; exit 255;; c9) exec sleep 600;; esac; echo Welcome",
        &[],
    );
    for persistence in ["--no-sudo", "--no-persist"] {
        let frame =
            frame(lltop("nodes --show memory --timeout 3 c[5-9]").args([&shell, persistence]));
        assert_eq!(
            (&frame["missing"], &frame["complete"]),
            (&"c[7-9]".into(), &false.into())
        );
        let mut nodes = labels(list(&frame, "rows"), &["node"]);
        nodes.sort();
        assert_eq!(nodes, ["c5", "c6"]);
        assert!(
            labels(list(&frame, "causes"), &["nodes", "message"])
                .contains(&"c[7-8] no route".to_owned())
        );
    }
}

#[test]
fn it_fails_when_no_node_answers() {
    let (_folder, shell) = far_side("echo 'no route' >&2; exit 255", &[]);
    let said = refusal(lltop("nodes -c 1 -i 0.2 c[1-3]").arg(shell), 1);
    assert!(said.contains("no route (on c[1-3])"), "{said}");
}

#[test]
fn without_root_or_sudo_all_that_anyone_may_read_is_given() {
    let programs = [
        ("id", "echo 1000"),
        (
            "sudo",
            "echo asked >>\"$0.log\"; echo 'sudo: a password is required' >&2; exit 1",
        ),
        (
            "lctl",
            "echo 'error: get_param: Permission denied' >&2; exit 2",
        ),
    ];
    let (folder, shell) = far_side("", &programs);
    let frames = frames(lltop("nodes --show memory,lnet,cpu -c 3 -i 0.3 c1").arg(shell));
    let mut rows = frames.iter().flat_map(|frame| list(frame, "rows"));
    let row = rows.next_back().unwrap();
    assert!(row["values"]["total_bytes"].as_u64().unwrap() > 0);
    assert!(row["values"]["lnet_tx_bytes_per_s"].is_null());
    assert!(
        row["causes"]["lnet"]
            .as_str()
            .unwrap()
            .contains("a password is required")
    );
    assert_eq!(
        std::fs::read_to_string(folder.folder().join("sudo.log")).unwrap(),
        "asked\n"
    );
}

#[test]
fn costly_sources_are_read_only_when_shown_and_the_rest_take_one_process() {
    let script = |show| stdout(&mut lltop(&format!("nodes --dry-run --show {show} c1")));
    let cheap = script("cpu,memory,disk,net,tcp");
    assert_eq!(cheap.matches("grep ").count(), 1);
    for costly in ["slabinfo", "/proc/[0-9]", "lctl", "hwmon"] {
        assert!(!cheap.contains(costly) && script("all").contains(costly));
    }
}

#[test]
fn busybox_alone_is_enough() {
    if lltop_testkit::program("busybox").is_none() {
        return;
    }
    let (_folder, shell) = far_side("exec busybox sh", &[("grep", "exec busybox grep \"$@\"")]);
    let frame = frame(lltop("nodes --show memory,process c1").arg(shell));
    assert!(frame["total"]["total_bytes"].as_u64().unwrap() > 0);
    assert!(
        list(&frame, "rows")
            .iter()
            .any(|row| row["values"]["uid"].is_u64())
    );
}

#[test]
fn a_machine_under_several_names_counts_once_live_and_recorded() {
    let (far, shell) = far_side("", &[]);
    let meminfo = std::fs::read_to_string("/proc/meminfo").unwrap();
    let kib: u64 = meminfo.split_whitespace().nth(1).unwrap().parse().unwrap();
    let mut command = lltop("nodes --show memory c1 root@c1 alias localhost --record");
    let live = frame(command.arg(far.file("past")).arg(shell));
    let recorded = json(lltop("replay --show memory").arg(far.file("past")));
    for frame in [live, recorded] {
        assert_eq!(frame["total"]["total_bytes"], kib * 1024);
        assert!(frame["causes"].to_string().contains("the same machine"));
    }
}

//! What a security review asks: forced commands and the sudoers rule.

use lltop_testkit::sshd::{TEST_LCTL, TEST_USER};
use lltop_testkit::sudoers::Sudoers;

use crate::site::{MIB, expect_bytes, lltop, server, set, text, watch, written};

#[test]
fn a_key_forced_to_the_command_of_dry_run_works_without_persist() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    let plan = text(
        &lltop(&sshd.local)
            .args(["--dry-run", "--no-persist", "oss1"])
            .output()
            .unwrap(),
    );
    assert!(!sshd.log().contains("Accepted"), "--dry-run connected");
    let line = plan
        .lines()
        .find(|line| line.trim_start().starts_with("ssh "))
        .expect(&plan);
    let command = shlex::split(line).unwrap().pop().unwrap();
    sshd.authorize(&format!(
        "restrict,command=\"{}\"",
        command.replace('"', "\\\"")
    ));

    let mut watch = watch(lltop(&sshd.local).arg("--no-persist"), "oss1");
    watch.until_complete();
    set(&sshd, written(0, 4));
    expect_bytes(&mut watch, "192.0.2.101@tcp", "write_bytes", 3 * MIB);

    let lasting = lltop(&sshd.local)
        .args(["--count", "1", "oss1"])
        .output()
        .unwrap();
    assert!(
        lasting.status.code() == Some(1) && text(&lasting).contains("--no-persist"),
        "{}",
        text(&lasting)
    );
}

#[test]
fn the_rule_of_dry_run_allows_all_that_runs_and_no_more() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    let plan = text(
        &lltop(&sshd.local)
            .args(["--dry-run", "oss1"])
            .output()
            .unwrap(),
    );
    let rules: Vec<_> = plan
        .lines()
        .filter(|line| line.trim_start().starts_with(&format!("{TEST_USER} ALL")))
        .collect();
    let Some(sudoers) = Sudoers::check(&rules.join("\n").replace("/usr/sbin/lctl", TEST_LCTL))
    else {
        return;
    };

    assert!(
        lltop(&sshd.local)
            .args(["--count", "2", "oss1"])
            .output()
            .unwrap()
            .status
            .success()
    );
    let calls = std::fs::read_to_string(sshd.remote.folder().join("calls")).unwrap();
    for call in calls.lines().collect::<std::collections::BTreeSet<_>>() {
        let args: Vec<_> = call.split(' ').collect();
        assert!(sudoers.allows(TEST_LCTL, &args), "{call}\n{plan}");
        assert!(
            !sudoers.allows(TEST_LCTL, &[&args[..], &["nodemap.*"]].concat()),
            "{call} and more"
        );
    }
    assert!(!sudoers.allows(TEST_LCTL, &["set_param", "timeout=1"]));
}

/// Sites have this line in `authorized_keys`.
const RELEASED: &str = include_str!("released-forced-command.txt");

#[test]
fn a_key_forced_to_the_released_command_still_works() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    sshd.authorize(RELEASED.trim_end());
    let mut watch = watch(lltop(&sshd.local).arg("--no-persist"), "oss1");
    watch.until_complete();
    set(&sshd, written(0, 4));
    expect_bytes(&mut watch, "192.0.2.101@tcp", "write_bytes", 3 * MIB);
}

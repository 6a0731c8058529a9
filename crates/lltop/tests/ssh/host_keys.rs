//! Where new host keys go, and whose keys count.

use lltop_testkit::sshd::{Sshd, TEST_USER};

use crate::configuration::configure;
use crate::site::{lltop, server, text, written};

/// The user's file, and lltop's.
const USERS: &str = "known_hosts";
const OWN: &str = "lltop/known_hosts";

fn read(sshd: &Sshd, name: &str) -> String {
    std::fs::read_to_string(sshd.file(name)).unwrap_or_default()
}

/// All that a run printed, as an error if it failed.
fn run(sshd: &Sshd, args: &[&str]) -> Result<String, String> {
    let mut command = lltop(&sshd.local);
    let output = command.arg("-c1").args(args).output().expect("lltop");
    let printed = text(&output);
    (output.status.success().then(|| printed.clone())).ok_or(printed)
}

#[track_caller]
fn assert_refused(sshd: &Sshd) {
    let printed = run(sshd, &["oss1"]).expect_err("a refusal");
    assert!(
        printed.contains("Host key verification failed"),
        "{printed}"
    );
}

/// A line of `known_hosts` for the alias `server`. `key.pub` is not the server's key.
fn entry(sshd: &Sshd, key: &str) -> String {
    format!("server {}", read(sshd, key))
}

fn site(policy: &str) -> Option<Sshd> {
    let sshd = server(written(0, 1))?;
    sshd.set_host_key_policy(policy);
    configure(
        &sshd,
        "HostKeyAlias server\nUpdateHostKeys yes\nCheckHostIP yes",
    );
    Some(sshd)
}

#[test]
fn a_new_key_goes_to_lltops_own_file_and_that_is_said_once() {
    for policy in ["ask", "accept-new", "no"] {
        let Some(sshd) = site(policy) else { return };
        let path = sshd.file(OWN).display().to_string();
        let printed = run(&sshd, &["oss[1-2]"]).unwrap();
        assert_eq!(printed.matches(&path).count(), 1, "{policy}: {printed}");
        let key = read(&sshd, "host_key.pub");
        assert!(read(&sshd, OWN).contains(key.split(' ').nth(1).unwrap()));

        let printed = run(&sshd, &["--no-persist", "oss1"]).unwrap();
        assert!(!printed.contains(&path), "{policy}: {printed}");
        assert!(!sshd.file(USERS).exists(), "{policy}");
    }
}

#[test]
fn a_strict_policy_accepts_only_the_users_keys() {
    let Some(sshd) = site("yes") else { return };
    std::fs::create_dir(sshd.file("lltop")).unwrap();
    sshd.local.put(OWN, entry(&sshd, "host_key.pub"));
    assert_refused(&sshd);
    sshd.local.put(USERS, entry(&sshd, "host_key.pub"));
    run(&sshd, &["oss1"]).unwrap();
}

#[test]
fn a_changed_key_is_refused_and_the_users_file_overrules_lltops() {
    for policy in ["ask", "accept-new"] {
        let Some(sshd) = site(policy) else { return };
        let [right, wrong] = ["host_key.pub", "key.pub"].map(|key| entry(&sshd, key));
        std::fs::create_dir(sshd.file("lltop")).unwrap();
        for (users, own) in [("", &*wrong), (&wrong, ""), (&wrong, &right)] {
            sshd.local.put(USERS, users);
            sshd.local.put(OWN, own);
            assert_refused(&sshd);
            assert_eq!([read(&sshd, USERS), read(&sshd, OWN)], [users, own]);
        }
        sshd.local.put(USERS, &right);
        sshd.local.put(OWN, &wrong);
        run(&sshd, &["oss1"]).unwrap();
    }
}

#[test]
fn a_known_host_changes_no_file() {
    let Some(sshd) = site("ask") else { return };
    // `UpdateHostKeys` would remove the key that the server does not have.
    let known = entry(&sshd, "host_key.pub") + &entry(&sshd, "key.pub");
    sshd.local.put(USERS, &known);
    run(&sshd, &["oss1"]).unwrap();
    assert_eq!([read(&sshd, USERS), read(&sshd, OWN)], [&*known, ""]);
}

#[test]
fn the_keys_of_jump_hosts_stay_out_of_the_users_file() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    sshd.set_host_key_policy("accept-new");
    configure(
        &sshd,
        &format!(
            "Host oss1\nProxyJump root@outer,{TEST_USER}@inner\n\
             Host outer\nHostKeyAlias outer\nHost inner\nHostKeyAlias inner"
        ),
    );
    run(&sshd, &["oss1"]).unwrap();
    assert!(!sshd.file(USERS).exists());
    let own = read(&sshd, OWN);
    assert!(
        own.starts_with("outer ") && own.contains("\ninner "),
        "{own}"
    );
    assert_eq!(own.lines().count(), 3);
}

#[test]
fn a_shared_connection_that_rests_on_lltops_key_is_not_offered_to_the_user() {
    let Some(sshd) = site("ask") else { return };
    let socket = sshd.file("master");
    let path = socket.display();
    configure(
        &sshd,
        &format!("ControlMaster auto\nControlPath {path}\nControlPersist 60"),
    );
    run(&sshd, &["--no-persist", "oss1"]).unwrap();
    assert!(!socket.exists() && sshd.file("master.lltop").exists());
}

#[test]
fn a_key_that_cannot_be_saved_is_not_accepted() {
    let Some(sshd) = site("ask") else { return };
    sshd.local.put("lltop", "not a directory");
    assert_refused(&sshd);
    assert!(!sshd.file(USERS).exists());
}

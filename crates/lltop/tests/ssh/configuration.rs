//! What sites have in `ssh_config`, and older clients.

use std::io::Write;

use lltop_testkit::Programs;
use lltop_testkit::sshd::Sshd;

use crate::site::{lltop, server, text, written};

pub fn configure(sshd: &Sshd, lines: &str) {
    let mut options = std::fs::File::options();
    let mut file = options
        .append(true)
        .open(sshd.file("ssh_config"))
        .expect("our own file");
    writeln!(file, "{lines}").expect("our own file");
}

/// The exit status, and all that was printed.
fn read_once(programs: &Programs) -> (Option<i32>, String) {
    let output = lltop(programs)
        .args(["-c1", "oss1"])
        .output()
        .expect("lltop");
    (output.status.code(), text(&output))
}

#[test]
fn settings_for_logins_by_hand_change_nothing() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    let [trace, socket] = ["local-command-ran", "master"].map(|name| sshd.file(name));
    configure(
        &sshd,
        &format!(
            "LogLevel QUIET\nRequestTTY force\nRemoteCommand tmux attach\n\
             PermitLocalCommand yes\nLocalCommand touch {}\n\
             ControlMaster auto\nControlPath {}\nControlPersist 60\n\
             ExitOnForwardFailure yes\nLocalForward /nowhere/socket /nowhere/socket",
            trace.display(),
            socket.display()
        ),
    );
    let (status, printed) = read_once(&sshd.local);
    assert_eq!(status, Some(0), "{printed}");
    assert!(!trace.exists() && !socket.exists());
}

#[test]
fn a_jump_hosts_refusal_is_told_and_not_tried_again_at_once() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    sshd.set_host_key_policy("accept-new");
    configure(&sshd, "Host oss1\nProxyJump nobody@gate");
    let (status, printed) = read_once(&sshd.local);
    assert_eq!(status, Some(1), "{printed}");
    assert!(
        printed.contains("Permission denied (publickey)"),
        "{printed}"
    );
    let tries = sshd.log().matches("not listed in AllowUsers").count();
    assert!((1..=3).contains(&tries), "{}", sshd.log());
}

#[test]
fn a_way_in_that_is_slower_than_the_connection_time_out_works() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    sshd.set_host_key_policy("accept-new");
    configure(
        &sshd,
        &format!(
            "Host oss1\nProxyCommand sh -c 'sleep 6; exec {} -oBatchMode=yes -W %h:%p root@gate'",
            sshd.file("ssh").display()
        ),
    );
    let (status, printed) = read_once(&sshd.local);
    assert_eq!(status, Some(0), "{printed}");
}

#[test]
fn a_client_without_accept_new_tells_of_the_unknown_key() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    let openssh_7_4 = Programs::default();
    openssh_7_4.add(
        "ssh",
        &format!(
            r#"case "$*" in *accept-new*)
                echo 'command-line line 0: unsupported option "accept-new".' >&2; exit 255
            esac
            exec {} "$@""#,
            sshd.file("ssh").display()
        ),
    );
    let (status, printed) = read_once(&openssh_7_4);
    assert_eq!(status, Some(1), "{printed}");
    assert!(printed.contains("add it to known_hosts"), "{printed}");
}

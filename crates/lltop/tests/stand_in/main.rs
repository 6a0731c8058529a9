//! The stand-in remote shell, on which other tests rely.

use std::process::{Command, Output};

use lltop_testkit::stand_in::StandIn;

fn ask(host: &str, command: &str) -> Output {
    let flags = ["--scenario", "steady", "--lustre", "2.17"];
    let stand_in = StandIn::new(&flags);
    let mut shell = Command::new("sh");
    shell.arg(stand_in.remote_shell()).args([host, command]);
    shell.output().expect("a shell")
}

#[test]
fn it_answers_as_the_named_host_through_sudo() {
    let answer = ask(
        "mds2",
        "sudo -n lctl get_param version '*.*.recovery_status' 'ost.*.*.stats'",
    );
    assert_eq!(
        String::from_utf8_lossy(&answer.stdout),
        "version=2.17.0\nmdt.demo-MDT0001.recovery_status=status: INACTIVE\n"
    );
    assert_eq!(answer.status.code(), Some(2));
}

#[test]
fn an_unknown_host_refuses_like_ssh() {
    let answer = ask("oss9", "echo reached");
    assert_eq!(answer.status.code(), Some(255));
    assert!(answer.stdout.is_empty());
    assert!(String::from_utf8_lossy(&answer.stderr).contains("Connection refused"));
}

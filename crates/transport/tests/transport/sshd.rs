//! Sessions through real sshd and real sudo.

use std::time::{Duration, Instant};

use lltop_testkit::sshd::{Sshd, TEST_LCTL, TEST_USER};
use lltop_testkit::sudoers::Sudoers;
use lltop_testkit::{process, wait_until};
use lltop_transport::sudo::{Attempt, SudoFailure, sudoers_line};
use lltop_transport::{Connector, Fault, Options, Script, script};

use crate::sessions::{ask, ask_until};

fn connector(sshd: &Sshd, persist: bool) -> Connector {
    let program = sshd.file("ssh");
    let ssh = [
        &program.to_string_lossy(),
        "-T",
        "-oBatchMode=yes",
        "-oStrictHostKeyChecking=accept-new",
    ];
    let remote_shell = Some(ssh.map(String::from).to_vec());
    Connector::new(Options {
        remote_shell,
        user: Some(TEST_USER.into()),
        persist,
        ..Options::default()
    })
}

#[tokio::test]
async fn an_ordinary_user_gets_what_sudo_allows_and_is_told_the_rest() {
    let Some(sshd) = Sshd::start() else { return };
    sshd.remote.add("lctl", r#"echo "$(id -u) $2"; exit 2"#);
    for persist in [true, false] {
        let mut session = connector(&sshd, persist).session("oss1");
        let (stdout, reply) = ask(
            &mut session,
            &script::as_root("lctl", &["get_param", "{a,b}.*"]),
        )
        .await
        .unwrap();
        assert_eq!(
            (stdout.as_str(), reply.status, SudoFailure::of(&reply)),
            ("0 {a,b}.*\n", 2, None)
        );

        let (_, reply) = ask(&mut session, &script::as_root("lctl", &["dl"]))
            .await
            .unwrap();
        assert_eq!(
            SudoFailure::of(&reply),
            Some(SudoFailure::SudoRefused(
                "sudo: a password is required".into()
            ))
        );
        assert_eq!(
            reply.sudo_attempt,
            Some(Attempt {
                user: TEST_USER.into(),
                path: TEST_LCTL.into()
            })
        );

        let without_sudo = format!(
            "PATH=/opt/lltop-test/sbin; {}",
            script::as_root("lctl", &["dl"])
        );
        assert_eq!(
            SudoFailure::of(&ask(&mut session, &without_sudo).await.unwrap().1),
            Some(SudoFailure::NoSudo)
        );
    }
}

#[tokio::test]
async fn a_server_that_is_killed_is_found_again() {
    let Some(mut sshd) = Sshd::start() else {
        return;
    };
    let connector = connector(&sshd, true);
    let mut session = connector.session("oss1");
    assert_eq!(
        ask(&mut session, "id -un").await.unwrap().0.trim(),
        TEST_USER
    );
    sshd.kill();
    ask_until(&mut session, |result| {
        result == &Err(Fault::Unreachable("ssh: Connection refused".into()))
    })
    .await;
    sshd.restart();
    ask_until(&mut session, Result::is_ok).await;
    assert_eq!(connector.shutdown().await, []);
}

#[tokio::test]
async fn no_read_starts_while_an_earlier_one_hangs() {
    let Some(sshd) = Sshd::start() else { return };
    let mut session = connector(&sshd, true).session("oss1");
    let pid = ask(&mut session, "echo $$")
        .await
        .unwrap()
        .0
        .trim()
        .parse()
        .unwrap();
    let gate = sshd.file("gate");
    std::fs::write(&gate, "").unwrap();
    let hang = Script::new(format!(
        "while [ -e {} ]; do sleep 0.1; done",
        gate.display()
    ));
    let patience = Duration::from_secs(1);
    assert_eq!(
        session.ask(&hang, patience, &mut Vec::new()).await,
        Err(Fault::Timeout(patience))
    );
    assert_eq!(ask(&mut session, "true").await, Err(Fault::Stuck { pid }));
    std::fs::remove_file(gate).unwrap();
    ask_until(&mut session, Result::is_ok).await;
}

#[tokio::test]
async fn without_a_persistent_shell_no_third_read_starts_while_two_hang() {
    let Some(sshd) = Sshd::start() else { return };
    let mut session = connector(&sshd, false).session("oss1");
    let gate = sshd.file("gate");
    std::fs::write(&gate, "").unwrap();
    let hang = Script::new(format!(
        "while [ -e {} ]; do sleep 0.1; done",
        gate.display()
    ));
    let (mut patience, mut hung) = (Duration::from_secs(1), 0);
    loop {
        let asked = Instant::now();
        match session.ask(&hang, patience, &mut Vec::new()).await {
            Err(Fault::Overdue) => break,
            // During the backoff, the session returns its last error immediately.
            Err(Fault::Timeout(_)) => hung += usize::from(asked.elapsed() >= patience),
            Err(Fault::ConnectTimeout(waited)) => patience = waited * 2,
            other => panic!("{other:?}"),
        }
        assert!(hung <= 2);
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    assert_eq!(hung, 2);
    std::fs::remove_file(gate).unwrap();
    ask_until(&mut session, Result::is_ok).await;
}

#[tokio::test]
async fn the_remote_shell_ends_with_its_input() {
    let Some(sshd) = Sshd::start() else { return };
    let connector = connector(&sshd, true);
    let mut session = connector.session("oss1");
    let (pid, _) = ask(&mut session, "echo $$").await.unwrap();
    let pid = pid.trim().parse().unwrap();
    assert_eq!(connector.shutdown().await, []);
    wait_until("the shell is gone", || !process::is_running(pid));
}

#[test]
fn a_sudoers_line_allows_its_command_and_no_other() {
    let args = [
        "get_param",
        "{mdt,obdfilter}.*.exports.*.stats",
        "a?[b]:c=d#e!",
        r"back\slash",
    ];
    let rules = [
        sudoers_line(TEST_USER, TEST_LCTL, &args),
        sudoers_line(TEST_USER, "/usr/bin/id", &[""; 0]),
    ];
    let Some(sudoers) = Sudoers::check(&rules.join("\n")) else {
        return;
    };
    assert!(sudoers.allows(TEST_LCTL, &args));
    assert!(sudoers.allows("/usr/bin/id", &[]));
    assert!(!sudoers.allows("/usr/bin/id", &["-u"]));
    for (place, other) in [
        (0, "set_param"),
        (1, "{mdt,obdfilter}.x.exports.*.stats"),
        (2, "ax[b]:c=d#e!"),
        (2, "a?b:c=d#e!"),
    ] {
        let mut changed = args;
        changed[place] = other;
        assert!(!sudoers.allows(TEST_LCTL, &changed), "{other}");
    }
}

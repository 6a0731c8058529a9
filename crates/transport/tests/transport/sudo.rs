//! Tests with real sudo, under rules that exist only in a private mount namespace.

use lltop_testkit::sshd::{TEST_LCTL, TEST_USER};
use lltop_testkit::sudoers::Sudoers;
use lltop_testkit::{Programs, program};
use lltop_transport::sudo::{SudoFailure, remedy_beyond_rules, sudoers_line};
use lltop_transport::{Connector, Options, Reply, script};

use crate::sessions::ask;

/// Runs an `lctl` that exits with 2, as the test user with no terminal. `setpriv` takes `flags`.
async fn run_under(defaults: &str, flags: &str) -> Option<(String, Reply)> {
    let rule = sudoers_line(TEST_USER, TEST_LCTL, &["get_param", "a.*"]);
    Sudoers::check(&format!("{defaults}\n{rule}"))?;
    let setpriv = program("setpriv")?;
    let programs = Programs::default();
    let folder = programs.folder().display();
    programs.add("lctl", "id -u; exit 2");
    std::fs::write(
        programs.folder().join("sudoers"),
        format!(
            "Defaults !fqdn, !mail_no_user, env_keep += LLTOP_TEST_PROGRAMS\n{defaults}\n{rule}\n"
        ),
    )
    .expect("our own folder");
    let login = format!(
        "chmod 440 {folder}/sudoers && mount --bind {folder}/sudoers /etc/sudoers && \
         PATH=/opt/lltop-test/sbin:$PATH LLTOP_TEST_PROGRAMS={folder} \
         exec setsid -w {} --reuid {TEST_USER} {flags} sh",
        setpriv.display()
    );
    let words = [
        "unshare",
        "--mount",
        "--propagation=private",
        "sh",
        "-c",
        &login,
    ];
    let connector = Connector::new(Options {
        remote_shell: Some(words.map(String::from).to_vec()),
        ..Options::default()
    });
    let read = script::as_root("lctl", &["get_param", "a.*"]);
    Some(
        ask(&mut connector.session("oss1"), &read)
            .await
            .expect("an answer"),
    )
}

#[tokio::test]
async fn a_sudo_warning_before_a_successful_read_is_not_a_refusal() {
    let defaults = "Defaults use_pty, logfile=/nowhere/sudo.log, ignore_logfile_errors";
    let Some((stdout, reply)) = run_under(defaults, "").await else {
        return;
    };
    assert!(reply.stderr.starts_with("sudo: "), "{reply:?}");
    assert_eq!((&*stdout, SudoFailure::of(&reply)), ("0\n", None));
}

#[tokio::test]
async fn the_remedy_for_requiretty_works() {
    let Some((_, reply)) = run_under("Defaults requiretty", "").await else {
        return;
    };
    let remedy = remedy_beyond_rules(&reply).expect(&reply.stderr);
    let line = remedy.split('`').nth(1).unwrap();
    let mended = run_under(&format!("Defaults requiretty\n{line}"), "").await;
    assert_eq!(mended.unwrap().0, "0\n");
}

#[tokio::test]
async fn a_sandbox_is_not_blamed_on_the_rules() {
    if let Some((_, reply)) = run_under("", "--no-new-privs").await {
        let remedy = remedy_beyond_rules(&reply).expect(&reply.stderr);
        assert!(remedy.contains("sandbox"), "{remedy}");
    }
}

#[test]
fn any_login_makes_a_valid_rule() {
    let rules = ["ANN", r"SITE\ann lee", "ann@example.org"]
        .map(|user| sudoers_line(user, TEST_LCTL, &["dl"]));
    assert!(rules[0].starts_with("\"ANN\" "), "an alias: {}", rules[0]);
    if let Some(sudoers) = Sudoers::check(&rules.join("\n")) {
        assert!(!sudoers.allows(TEST_LCTL, &["dl"]));
    }
}

//! Which local accounts can read the metrics.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use lltop_testkit::exporter::Exporter;
use lltop_testkit::run::{lltop, stdout};
use lltop_testkit::sshd::TEST_USER;
use lltop_testkit::{Daemon, Programs, eventually, program, skip, wait_until};
use nix::unistd::{User, geteuid};

const DAEMON: u32 = 1;
const NOBODY: u32 = 65534;

/// Has no account. Directory services hand out such uids.
const STRANGER: u32 = 1_234_567;

/// The ordinary user, if this test can act as other users.
pub fn login_account() -> Option<User> {
    program("curl")?;
    match User::from_name(TEST_USER) {
        Ok(Some(user)) if geteuid().is_root() => Some(user),
        _ => skip("it needs root, and the user that `.ci/run setup` makes"),
    }
}

pub fn curl_as(uid: u32) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["-q", "-gs", "--noproxy", "*", "-w", "\n%{http_code}"]);
    curl.uid(uid).gid(uid).current_dir("/");
    curl
}

/// The body, and the status on the last line.
fn fetch(uid: u32, address: &str) -> String {
    stdout(curl_as(uid).arg(format!("http://{address}/metrics")))
}

fn is_served(uid: u32, address: &str) -> bool {
    let reply = fetch(uid, address);
    let is_served = reply.contains("lltop_build_info");
    assert!(reply.ends_with(if is_served { "200" } else { "403" }));
    is_served
}

#[test]
fn login_accounts_are_refused_with_the_remedy_and_system_accounts_are_served() {
    let Some(user) = login_account() else { return };
    let exporter = Exporter::start(&mut lltop("demo export"));
    let (uid, address) = (user.uid.as_raw(), &exporter.address);
    let served = [0, DAEMON, NOBODY, uid, STRANGER].map(|uid| is_served(uid, address));
    assert_eq!(served, [true, true, true, false, false]);
    let remedy = format!("--allow-user {uid} ");
    assert!(fetch(uid, address).contains(&remedy));
    assert_eq!(exporter.daemon.log().matches(&remedy).count(), 1);
    let health = stdout(curl_as(uid).arg(format!("http://{address}/healthz")));
    assert!(health.ends_with("200"), "{health}");
}

#[test]
fn every_kind_of_local_address_is_checked() {
    let Some(user) = login_account() else { return };
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        return skip("this machine has no IPv6").unwrap_or(());
    }
    for (listen, host) in [
        ("[::1]", "[::1]"),
        ("127.0.0.9", "127.0.0.9"),
        ("127.0.0.1", "[::ffff:127.0.0.1]"),
        ("[::ffff:127.0.0.1]", "127.0.0.1"),
    ] {
        let daemon = Daemon::start(&mut lltop(&format!("demo export --listen {listen}:0")));
        let port = eventually(|| {
            let log = daemon.log();
            let address = log.split_once("/metrics").map(|it| it.0);
            let port = address.and_then(|it| it.rsplit(':').next());
            port.map(str::to_owned).ok_or(log.clone())
        });
        let address = format!("{host}:{port}");
        let served = [NOBODY, user.uid.as_raw()].map(|uid| is_served(uid, &address));
        assert_eq!(served, [true, false], "{listen} {host}");
    }
}

#[test]
fn the_recordings_group_and_each_flag_let_an_account_in() {
    let Some(user) = login_account() else { return };
    let recordings = tempfile::tempdir().unwrap();
    std::os::unix::fs::chown(&recordings, None, Some(user.gid.as_raw())).unwrap();
    std::fs::set_permissions(&recordings, PermissionsExt::from_mode(0o2750)).unwrap();
    for (flags, is_open) in [
        (
            format!("--record {}/new", recordings.path().display()),
            false,
        ),
        (format!("--allow-user {TEST_USER}"), false),
        (format!("--allow-group {}", user.gid), false),
        ("--allow-all-users".to_owned(), true),
    ] {
        let exporter = Exporter::start(&mut lltop(&format!("demo export {flags}")));
        let served = [user.uid.as_raw(), STRANGER].map(|uid| is_served(uid, &exporter.address));
        assert_eq!(served, [true, is_open], "{flags}");
    }
}

#[test]
fn the_text_file_has_the_same_readers() {
    let Some(user) = login_account() else { return };
    let uid = user.uid.as_raw();
    for (flags, folder_owner, mode, expected) in [
        ("", 0, 0o640, [true, true, false, false]),
        ("", uid, 0o640, [true, true, true, false]),
        ("--allow-group 1234567", 0, 0o640, [true, true, false, true]),
        ("--allow-all-users", 0, 0o644, [true; 4]),
    ] {
        let folder = Programs::default();
        std::os::unix::fs::chown(folder.folder(), Some(folder_owner), None).unwrap();
        let path = folder.file("lltop.prom");
        let mut command = lltop(&format!("demo export -i0.3 {flags} --textfile"));
        let _daemon = Daemon::start(command.arg(&path));
        wait_until("the file is there", || path.exists());
        let can_read = |uid| {
            let mut cat = Command::new("cat");
            let output = cat.arg(&path).uid(uid).gid(uid).output();
            output.unwrap().status.success()
        };
        let found = [DAEMON, NOBODY, uid, STRANGER].map(can_read);
        assert_eq!(found, expected, "{flags}");
        assert_eq!(path.metadata().unwrap().mode() & 0o777, mode);
    }
}

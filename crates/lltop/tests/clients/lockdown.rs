//! Every command names kernel lockdown where it meets it, and none tells root to become root.

use lltop_testkit::Programs;
use lltop_testkit::run::lltop;

const LOCKED_DOWN: &str = r#"for word; do case $word in
    version) echo version=2.17.0 ;;
    *num_exports) echo obdfilter.fs-OST0000.num_exports=2 ;;
    osc.*.ost_conn_uuid) echo osc.fs-OST0000-osc-ffff888000000001.ost_conn_uuid=192.0.2.21@tcp ;;
    *stats | *.import | *recovery_status)
        echo "error: read_param: '/sys/kernel/debug/lustre/$word': Operation not permitted" >&2 ;;
esac; done; exit 1"#;

const READERS: [&str; 5] = [
    "n1 --numeric -c 1 -i 0.2",
    "n1 --numeric -c 1 -i 0.2 --no-persist",
    "n1 --numeric -c 1 -i 0.2 --source clients",
    "nodes n1 --show lustre,lnet -c 1 -i 0.2",
    "doctor n1 --check imports,recovery",
];

fn output(words: &str, uid: u32, lctl: &str) -> String {
    let programs = Programs::default();
    programs.add("rsh", r#"shift; exec sh -c "$*""#);
    programs.add("id", &format!("echo {uid}"));
    programs.add("sudo", r#"shift; exec "$@""#);
    programs.add("lctl", lctl);
    programs.add(
        "lfs",
        r#"[ "$1" = getname ] && echo fs-ffff888000000001 /mnt/fs"#,
    );
    programs.add(
        "dmesg",
        "echo 'dmesg: read kernel buffer failed: Operation not permitted' >&2; exit 1",
    );
    let mut command = lltop(words);
    if !words.starts_with("map") {
        command.args(["--remote-shell", "rsh"]);
    }
    let output = command
        .env("PATH", programs.path())
        .output()
        .expect("lltop starts");
    String::from_utf8([output.stdout, output.stderr].concat()).expect("UTF-8")
}

#[track_caller]
fn assert_asks_for_no_root(said: &str) {
    for advice in [
        "need root",
        "in as root",
        "takes root",
        "for root only",
        "may use root",
    ] {
        assert!(!said.contains(advice), "{said}");
    }
}

#[test]
fn lockdown_is_named_with_its_next_step_as_root_and_through_sudo() {
    for words in READERS.into_iter().chain(["map /mnt/fs"]) {
        for uid in [0, 1000] {
            let said = output(words, uid, LOCKED_DOWN);
            assert!(said.contains("kernel lockdown"), "{words}: {said}");
            assert!(
                said.contains("/sys/kernel/security/lockdown"),
                "{words}: {said}"
            );
            assert_asks_for_no_root(&said);
        }
    }
}

#[test]
fn root_that_is_refused_for_another_reason_is_not_told_to_become_root() {
    for lctl in [
        "exit 2",
        "echo 'error: get_param: Permission denied' >&2; exit 13",
    ] {
        for words in READERS.into_iter().chain(["logs --nodes n1"]) {
            let said = output(words, 0, lctl);
            assert!(
                !said.is_empty() && !said.contains("lockdown"),
                "{words}: {said}"
            );
            assert_asks_for_no_root(&said);
        }
    }
}

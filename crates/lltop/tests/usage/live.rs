//! Live servers, through stand-ins that print the lab's text, and the demo.

use std::process::Command;

use lltop_testkit::run::{json, list, lltop, refusal, stdout};
use lltop_testkit::{Programs, fixture};

use crate::{kib_and_files, row};

/// `alias` is another name of oss1, `standby` has no target, and `locked` is oss2 for root only.
/// `partner` is oss2 with one OST of oss1, and `failing` is an oss2 that cannot read its OSTs.
const LCTL: &str = r#"case $HOST in
    alias) HOST=oss1 ;;
    standby) echo "error: get_param: param_path 'osd-*': No such file or directory" >&2; exit 2 ;;
    locked) [ -n "$AS_ROOT" ] || { echo 'lctl: Permission denied' >&2; exit 126; }; HOST=oss2 ;;
    partner) head -n 9 "$LAB/oss1.txt"; HOST=oss2 ;;
    failing) echo "error: read_param: 'labfs-OST0002/quota_slave/acct_user': Input/output error" >&2; exit 5 ;;
    killed) head -n 9 "$LAB/oss2.txt"; kill -KILL $$ ;;
esac
cat "$LAB/$HOST.txt"; exit 2"#;

fn site() -> Programs {
    let programs = Programs::default();
    programs.add("lctl", LCTL);
    programs.add(
        "sudo",
        r#"shift; echo "$HOST" >>"$0.log"; AS_ROOT=1 exec "$@""#,
    );
    programs.add(
        "rsh",
        r#"export HOST=$1; shift; [ "$HOST" != dead ] || exit 255; exec sh -c "$*""#,
    );
    programs
}

fn usage(programs: &Programs, words: &str) -> Command {
    let mut command = lltop(&format!("usage --numeric --remote-shell rsh {words}"));
    command
        .env("PATH", programs.path())
        .env("LAB", fixture("usage/sick"));
    command
}

#[test]
fn each_target_counts_once_with_or_without_the_filter() {
    let programs = site();
    for flags in ["--reduce never", "--reduce always", "--no-persist"] {
        let document = json(&mut usage(
            &programs,
            &format!("{flags} mds1 oss1 alias standby locked"),
        ));
        assert_eq!(
            kib_and_files(row(&document, "user", "1002")),
            (389_140, Some(14))
        );
        assert_eq!(
            row(&document, "user", "1002")["bytes_limit"]["soft"],
            102_400 * 1024
        );
        assert_eq!(document["complete"], true, "{document}");
    }
    let log = std::fs::read_to_string(programs.file("sudo.log")).expect("a log");
    assert!(log.lines().all(|host| host == "locked"), "{log}");
    let pool = json(&mut usage(&programs, "--filter pool=fast mds1 oss1 oss2"));
    assert_eq!(kib_and_files(row(&pool, "user", "1001")).0, 38_916 + 54_276);
}

#[test]
fn a_server_that_fails_adds_nothing_and_is_named() {
    let programs = site();
    for host in ["dead", "killed"] {
        let document = json(&mut usage(&programs, &format!("mds1 oss1 {host}")));
        assert_eq!(
            kib_and_files(row(&document, "user", "1001")).0,
            48 + 104_452 + 37_892
        );
        assert_eq!(document["complete"], false);
        assert!(
            document["notices"]
                .to_string()
                .contains(&format!("{host} could not be read"))
        );
    }
    assert!(refusal(&mut usage(&programs, "dead"), 1).contains("dead could not be read"));
}

#[test]
fn a_target_on_two_servers_does_not_hide_their_others() {
    let document = json(&mut usage(&site(), "mds1 oss1 partner"));
    assert_eq!(
        kib_and_files(row(&document, "user", "1001")),
        (235_584, Some(24))
    );
    assert_eq!(document["complete"], true, "{document}");
}

#[test]
fn a_read_error_is_given_as_the_cause() {
    let programs = site();
    programs.add(
        "lctl",
        &format!("[ $HOST != mds1 ] || echo osp.labfs-OST0002-osc-MDT0000.active=1\n{LCTL}"),
    );
    let document = json(&mut usage(&programs, "mds1 oss1 failing"));
    let notices = document["notices"].to_string();
    assert!(
        notices.contains("Input/output error") && !notices.contains("Include every"),
        "{notices}"
    );
    assert_eq!(document["complete"], false);
}

#[test]
fn the_filter_keeps_numbers_that_awk_would_round() {
    let programs = site();
    programs.add(
        "lctl",
        "printf '%s\\n' osd-zfs.fs-OST0000.quota_slave.acct_user= usr_accounting: '- id:      4294967294' \
         '  usage:   { inodes: 9007199254740993, kbytes: 9007199254740993 }'",
    );
    let document = json(&mut usage(&programs, "--reduce always oss1"));
    assert_eq!(
        row(&document, "user", "4294967294")["objects"],
        9_007_199_254_740_993_u64
    );
}

#[test]
fn a_dry_run_prints_the_commands_and_rules_and_connects_to_nothing() {
    let programs = site();
    programs.add("rsh", r#"touch "$0.ran""#);
    let text = stdout(&mut usage(&programs, "--dry-run -l admin oss1"));
    assert!(
        text.contains("lctl get_param 'osd-*.*.quota_slave.acct_user' 'qmt.*.*.glb-usr'"),
        "{text}"
    );
    assert_eq!(
        text.lines()
            .filter(|it| it.starts_with("admin ALL=(root)"))
            .count(),
        4
    );
    assert!(!programs.file("rsh.ran").exists());
}

#[test]
fn the_demos_runaway_writer_grows_at_the_rate_of_its_writes() {
    let document = json(&mut lltop(
        "demo usage --by user,target --sort growth --duration 3",
    ));
    let [first, second, ..] = list(&document, "rows") else {
        panic!("{document}")
    };
    // Four nodes write 100 MiB/s each. The margin is for the time between a read and its parsing.
    let mib_per_s = first["bytes_per_s"].as_f64().expect("a rate") / f64::from(1 << 20);
    assert!((280.0..520.0).contains(&mib_per_s), "{first}");
    assert!(second["growth_bytes"].as_i64() < Some(1 << 20), "{second}");
}

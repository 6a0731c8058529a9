//! Saved text. The lab's expected values are what `lfs quota` printed on a client at the same time.

use std::fs;
use std::process::Command;

use lltop_testkit::run::{json, labels, list, lltop, refusal, stdout};
use lltop_testkit::{fixture, shared};
use tempfile::TempDir;

use crate::{kib_and_files, row};

fn lab(words: &str) -> Command {
    let mut command = lltop(&format!("usage --numeric {words} --replay"));
    command.arg(fixture("usage/sick"));
    command
}

#[test]
fn usage_and_limits_equal_lfs_quota() {
    for (owner, id, expected) in [
        ("user", "0", (1_717_852, Some(4605))),
        ("user", "1001", (235_584, Some(24))),
        ("user", "1002", (389_140, Some(14))),
        ("group", "1001", (170_048, Some(14))),
        ("project", "77", (19_460, Some(2))),
    ] {
        let document = json(&mut lab(&format!("--by {owner}")));
        assert_eq!(kib_and_files(row(&document, owner, id)), expected);
        assert_eq!(document["complete"], true);
        assert!(row(&document, owner, id)["bytes_per_s"].is_null());
    }
    let document = json(&mut lab(""));
    let limit = &row(&document, "user", "1002")["bytes_limit"];
    assert_eq!(
        [&limit["soft"], &limit["hard"]],
        [102_400 * 1024, 2_048_000 * 1024]
    );
    assert!(row(&document, "user", "1001")["bytes_limit"]["hard"].is_null());
    assert!(stdout(&mut lab("")).contains("space over soft limit, 6d23h of grace left"));
}

#[test]
fn a_target_or_a_pool_counts_only_itself() {
    let alice = |words| row(&json(&mut lab(words)), "user", "1001").clone();
    let on_one = alice("--filter target=OST0001");
    assert_eq!(kib_and_files(&on_one), (37_892, None));
    assert!(on_one["bytes_limit"].is_null());
    assert_eq!(
        kib_and_files(&alice("--filter pool=labfs.fast")),
        (38_916 + 54_276, None)
    );
    let targets = json(&mut lab("--by target --filter user=1001"));
    assert_eq!(
        kib_and_files(row(&targets, "target", "labfs-OST0000")).0,
        104_452
    );
    assert!(refusal(&mut lab("--filter pool=slow"), 1).contains("no OST of the pool 'slow'"));
    assert!(refusal(&mut lab("--by user,group"), 2).contains("separately"));
}

#[test]
fn the_copies_of_a_real_mdt_count_once() {
    let Some(path) = shared("field/ziyht/2.12.5-mds-quota-accounting.txt.gz") else {
        return;
    };
    let document = json(lltop("usage --numeric --replay").arg(&path));
    let files = list(&document, "rows")
        .iter()
        .filter_map(|row| row["files"].as_u64());
    // `filestotal` less `filesfree` is 9 more.
    assert_eq!(files.sum::<u64>(), 589_840_865);
    assert_eq!(document["complete"], false);
    let error = refusal(lltop("usage --by project --replay").arg(&path), 1);
    assert!(
        error.contains("no accounting by project on public1-MDT0000"),
        "{error}"
    );
}

/// A target's table, from the uid and KiB of each user.
fn table(target: &str, users: &[(u32, u64)]) -> String {
    let record = |(id, kib): &(u32, u64)| {
        format!(
            "- id:      {id}\n  usage:   {{ inodes: {:12}, kbytes: {kib:12} }}\n",
            1
        )
    };
    let records = String::from_iter(users.iter().map(record));
    format!("osd-zfs.fs-{target}.quota_slave.acct_user=\nusr_accounting:\n{records}")
}

fn replay(words: &str, texts: &[&str]) -> (TempDir, Command) {
    let (folder, mut command) = (
        TempDir::new().expect("a folder"),
        lltop(&format!("usage --numeric {words} --replay")),
    );
    for (number, text) in texts.iter().enumerate() {
        let path = folder.path().join(number.to_string());
        fs::write(&path, text).expect("our own folder");
        command.arg(path);
    }
    (folder, command)
}

#[test]
fn growth_needs_the_same_targets_and_its_rate_needs_dates() {
    let (mdt, other) = (table("MDT0000", &[]), table("OST0001", &[(1, 5000)]));
    let first = format!("{mdt}{}", table("OST0000", &[(1, 900), (2, 100), (3, 50)]));
    let last = format!("{mdt}{}", table("OST0000", &[(1, 900), (2, 700)]));
    let dated = [
        format!("1800000000.5\n{first}"),
        format!("1800000060.5\r\n{}", last.replace('\n', "\r\n")),
    ];
    let document = json(&mut replay("--sort growth", &[&dated[0], &dated[1]]).1);
    let rates = list(&document, "rows")
        .iter()
        .map(|row| row["bytes_per_s"].as_f64());
    assert_eq!(
        Vec::from_iter(rates),
        [10_240.0, 0.0, -51_200.0 / 60.0].map(Some)
    );
    assert!(refusal(&mut replay("", &[&dated[1], &dated[0]]).1, 2).contains("oldest"));

    let undated = json(&mut replay("", &[&first, &last]).1);
    assert_eq!(row(&undated, "user", "2")["growth_bytes"], 600 * 1024);
    assert!(row(&undated, "user", "2")["bytes_per_s"].is_null());

    let with_new_target = json(&mut replay("", &[&first, &format!("{last}{other}")]).1);
    assert!(row(&with_new_target, "user", "1")["growth_bytes"].is_null());
}

#[test]
fn a_truncated_or_absent_target_is_named_and_not_counted() {
    let cut = table("OST0001", &[(1, 7), (2, 123_456)]);
    let text = format!(
        "osp.fs-OST0002-osc-MDT0000.active=1\nosp.fs-OST0003-osc-MDT0000.active=0\n{}{}{}",
        table("MDT0000", &[]),
        table("OST0000", &[(1, 900)]),
        &cut[..cut.len() - 5]
    );
    let document = json(&mut replay("--by user,target", &[&text]).1);
    let keys = Vec::from_iter(list(&document, "rows").iter().map(|row| row["key"].clone()));
    assert_eq!(labels(&keys, &["user", "target"]), ["1 fs-OST0000"]);
    assert_eq!(document["complete"], false);
    let notices = document["notices"].to_string();
    assert!(
        notices.contains("fs-OST0001 is garbled") && notices.contains("fs-OST0002 was not read"),
        "{notices}"
    );
    assert!(!notices.contains("OST0003"));
}

#[test]
fn readings_that_are_given_as_one_are_refused() {
    let (folder, _) = replay(
        "",
        &[&table("OST0000", &[(1, 1)]), &table("OST0000", &[(1, 2)])],
    );
    assert!(refusal(lltop("usage --replay").arg(folder.path()), 2).contains("one by one"));
}

#[test]
fn two_readings_in_one_file_and_servers_given_as_readings_are_refused() {
    let [first, last] = [1, 2].map(|kib| table("OST0000", &[(1, kib)]));
    let joined = format!("1800000000\n{first}1800000060\n{last}");
    assert!(refusal(&mut replay("", &[&joined]).1, 2).contains("two different readings"));
    let other = table("OST0001", &[(1, 1)]);
    assert!(refusal(&mut replay("", &[&first, &other]).1, 2).contains("give their directory"));
}

/// In the lab, this project's writes failed with EDQUOT after 19 of its 20 MiB.
#[test]
fn a_hard_limit_that_is_all_granted_is_shown() {
    let page = stdout(&mut lab("--by project"));
    assert!(
        page.contains("space at 95% of hard limit, all of it granted"),
        "{page}"
    );
}

#[test]
fn limits_that_are_cut_inside_a_record_are_unknown() {
    let limits = "qmt.fs-QMT0000.dt-0x0.glb-usr=\nglobal_pool0_dt_usr\n\
        - id: 0\n  limits: { hard: 0, soft: 0, granted: 0, time: 604800 }\n";
    let record = "- id: 1\n  limits: { hard: 2000, soft: 100, granted: 900, time: 0 }";
    for length in [3, 7, 30, record.len() - 1, record.len()] {
        let text = format!(
            "{}{limits}{}",
            table("OST0000", &[(1, 900)]),
            &record[..length]
        );
        let document = json(&mut replay("", &[&text]).1);
        let is_cut = length < record.len();
        assert_eq!(
            row(&document, "user", "1")["bytes_limit"].is_null(),
            is_cut,
            "{document}"
        );
        assert_eq!(
            document["notices"].to_string().contains("table of limits"),
            is_cut
        );
    }
}

#[test]
fn a_selected_id_has_a_row_even_if_it_owns_nothing() {
    let document = json(&mut lab("--filter user=4711"));
    assert_eq!(kib_and_files(row(&document, "user", "4711")), (0, Some(0)));
    assert!(!stdout(&mut lab("--filter user=1001")).contains("SHARE"));
}

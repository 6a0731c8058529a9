//! What a command does when the configuration supplies the file system and the view.

use lltop_testkit::run::{json, list, refusal, stdout};

use crate::Site;

#[test]
fn the_only_file_system_is_used_and_several_are_listed() {
    let site = Site::new();
    site.configure("[fs.a]\nservers = 'a1'\nuser = 'of-a'");
    assert!(stdout(&mut site.lltop("--dry-run")).starts_with("# Servers: a1\n"));
    assert!(stdout(&mut site.lltop("-v usage --dry-run")).contains("\nof-a ALL"));
    // Named servers are not known to be that file system's.
    assert!(!stdout(&mut site.lltop("--dry-run -- b1")).contains("of-a"));

    site.configure("[fs.a]\nservers = 'a1'\n[fs.b]\nservers = 'b1'");
    for command in ["", "why", "export", "usage"] {
        let message = refusal(&mut site.lltop(command), 2);
        assert!(message.contains("\n  --fs a\n  --fs b\n"), "{message}");
    }
    site.configure("recording = 'rec'\n[fs.a]\nservers = 'a1'");
    assert!(stdout(&mut site.lltop("--dry-run")).starts_with("# Servers: a1\n"));
    site.configure("servers = 'top1'\n[fs.a]\nservers = 'a1'");
    assert!(stdout(&mut site.lltop("--dry-run")).starts_with("# Servers: top1\n"));
}

#[test]
fn a_relative_path_is_a_mount_point_and_a_step_is_not() {
    let site = Site::new();
    site.configure("");
    for words in [
        "--dry-run .",
        "--dry-run ./x",
        "--dry-run x/y",
        "why ../x",
        "doctor --dry-run x/",
    ] {
        let output = site.lltop(words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            message.contains("is not on a Lustre file system"),
            "{words}: {message}"
        );
    }
    assert!(stdout(&mut site.lltop("--dry-run n[1-3/2]")).starts_with("# Servers: n[1,3]\n"));
}

#[test]
fn flags_override_a_sections_view_which_overrides_the_top_level() {
    let site = Site::new();
    site.configure(
        "[view]\nlimit = 1\ninterval = 0.2\ncount = 1\nby = 'op'\n\
         [fs.a]\nDEMO\n[fs.a.view]\nby = ['target']\nsort = 'name'\nreverse = true\nost = true",
    );
    let targets = |flags: &str| {
        let frame = json(&mut site.lltop(&format!("--numeric {flags}")));
        let rows = list(&frame, "rows").iter();
        Vec::from_iter(rows.map(|row| row["key"]["target"].as_str().unwrap_or("-").to_owned()))
    };
    assert_eq!(targets(""), ["demo-OST0003"]);
    assert_eq!(targets("-n 2 -s name"), ["demo-OST0000", "demo-OST0001"]);
    assert_eq!(targets("--mdt -n 0"), ["demo-MDT0000"]);
    assert_eq!(
        targets("--filter target=OST[0001-0002] -n 0"),
        ["demo-OST0002", "demo-OST0001"]
    );
    assert_eq!(targets("--default-view -c 1 -i 0.2 -n 1"), ["-"]);
}

#[test]
fn a_wrong_view_option_names_the_file_and_the_key() {
    let site = Site::new();
    for line in [
        "colour = 'never'",
        "by = 'x'",
        "limit = -1",
        "why = 1",
        "filter = 'x'",
        "sort = 'x'",
        "record = 'x'",
    ] {
        site.configure(&format!("[view]\n{line}"));
        let message = refusal(&mut site.lltop("--dry-run oss1"), 2);
        let key = line.split(' ').next().unwrap();
        assert!(
            message.contains(&format!("config.toml: [view] {key}: ")),
            "{message}"
        );
    }
}

#[test]
fn an_empty_table_says_why() {
    let site = Site::new();
    site.configure("DEMO");
    for (flags, notice) in [
        (
            "--filter target=OST0009",
            "No target matches the filter target=OST0009",
        ),
        (
            "--by job --filter client=nobody",
            "No traffic in this interval matches client=nobody",
        ),
        ("--filter target=*MDT* -t 1000000", "below the threshold"),
    ] {
        let table = stdout(&mut site.lltop(&format!("--numeric -c 1 -i 0.3 {flags}")));
        assert!(table.contains(notice), "{table}");
    }
}

#[test]
fn a_typed_sort_column_overrides_a_configured_view_that_lacks_it() {
    let site = Site::new();
    site.configure("DEMO\n[view]\nby = 'op'");
    for (column, key) in [("fill", "target"), ("write", "op")] {
        let frame = json(&mut site.lltop(&format!("--numeric -c 1 -i 0.5 -t 0 -s {column}")));
        assert!(list(&frame, "rows")[0]["key"][key].is_string(), "{frame}");
    }
}

#[test]
fn the_clients_of_the_only_section_are_read() {
    let site = Site::new();
    site.configure("[fs.a]\nservers = 'a1'\nclients = 'c[1-2]'");
    let plan = stdout(&mut site.lltop("--source clients --dry-run"));
    assert!(plan.contains("c[1-2]"), "{plan}");
}

#[test]
fn the_target_without_inodes_sorts_first_and_the_order_is_named_by_its_heading() {
    let site = Site::new();
    let table = |words: &str| stdout(&mut site.lltop(&format!("demo -c 1 -i 0.5 {words}")));
    let inodes = table("--scenario inodes-full -s inodes -n 1");
    let row = inodes.lines().find(|it| it.starts_with("demo-")).unwrap();
    assert!(
        row.starts_with("demo-MDT") && row.contains(" 100%"),
        "{inodes}"
    );
    assert!(inodes.contains("| Sort: inodes |"), "{inodes}");
    assert!(table("--by server -s wait").contains("| Sort: wait |"));
}

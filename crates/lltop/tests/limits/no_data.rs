//! Every command that takes a file, on files that hold nothing for it.

use crate::{Desk, LOST, export};

/// With the exit status, and its words for a file of something else.
const COMMANDS: [(&str, i32, &str); 6] = [
    ("replay", 1, "holds no Lustre parameters"),
    ("replay --source clients", 1, "holds no osc or mdc stats"),
    ("report -o page.html", 1, "holds no Lustre parameters"),
    ("logs", 1, "neither Lustre messages"),
    ("stripe --layout", 1, "contains no layout"),
    ("map --nid-map", 2, "expected a NID and a host"),
];

#[test]
fn each_names_the_cause() {
    let desk = Desk::default();
    let unmarked = Vec::from_iter(export(0).encode_utf16().flat_map(u16::to_le_bytes));
    desk.put("blank", "")
        .put("letter", "Dear all, it is slow again.\n");
    desk.put("unmarked", unmarked).put("oss1", export(0) + LOST);
    desk.run("tar czf packed oss1", 0);
    for (command, status, of_another_kind) in COMMANDS {
        for (file, cause) in [
            ("absent", "such file"),
            ("blank", "is empty"),
            ("letter", of_another_kind),
            ("/dev/zero", "is this a text file?"),
            ("unmarked", "UTF-16"),
            ("packed", "tar archive"),
        ] {
            desk.refuses(&format!("lltop {command} {file}"), status, cause);
        }
    }
}

#[test]
fn saved_counters_are_no_quiet_log() {
    let desk = Desk::default();
    desk.put("oss1", export(0));
    desk.refuses("lltop logs oss1", 1, "neither Lustre messages");
}

#[test]
fn a_later_reading_of_clients_that_is_empty() {
    let desk = Desk::default();
    let counters = "osc.fs-OST0000-osc-ffff8800.stats=\nsnapshot_time 1798174409.5 secs.nsecs\n";
    desk.put("a/c1", counters).put("b/c1", "");
    desk.refuses("lltop replay --numeric --source clients a b", 1, "b: ");
}

#[test]
fn a_wrong_value_of_the_configuration_names_its_file() {
    let desk = Desk::default();
    desk.put("oss1", export(0));
    for (text, command, key) in [
        ("servers = 'oss[1-'", "--dry-run", "servers"),
        ("clients = 'c[1-'", "--dry-run --source clients", "clients"),
        (
            "jobid_formats = '%z'",
            "replay --numeric oss1",
            "jobid_formats",
        ),
        ("doctor.fill_warning_percent = 800", "doctor", "[doctor]"),
    ] {
        desk.put("site.toml", text);
        let status = if command == "doctor" { 3 } else { 2 };
        let command = format!("lltop {command} --config site.toml");
        desk.refuses(&command, status, &format!("site.toml: {key}: "));
    }
}

#[test]
fn a_directory_is_no_file() {
    let desk = Desk::default();
    for (command, status) in [
        ("logs", 2),
        ("stripe --layout", 1),
        ("map --nid-map", 2),
        ("map --config", 2),
    ] {
        desk.refuses(&format!("lltop {command} ."), status, "s a directory");
    }
    desk.refuses("lltop replay .", 1, "is empty");
}

#[test]
fn a_quiet_log_is_an_answer_and_an_empty_one_makes_it_partial() {
    let desk = Desk::default();
    desk.put("quiet", "[    1.5] eth0: link up\n")
        .put("blank", "");
    let quiet = desk.json("lltop logs quiet");
    assert_eq!(
        (&quiet["lines"], &quiet["complete"]),
        (&1.into(), &true.into())
    );
    let partial = desk.json("lltop logs quiet blank");
    assert_eq!(partial["complete"], false);
    assert_eq!(partial["failures"][0]["log"], "blank");
}

//! Saved text as people save it, and as they should not.

mod cut;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lltop_testkit::fixture;
use lltop_testkit::run::{json, refusal, stdout};
use serde_json::{Value, json};

use crate::{MIB, delta, replay, replay_command, row};

const SERVERS: [&str; 3] = ["mds1", "oss1", "oss2"];

fn exports(step: &str, server: &str) -> String {
    fs::read_to_string(
        fixture("readings/2.15.8")
            .join(step)
            .join(server)
            .join("exports.txt"),
    )
    .unwrap()
}

/// Two readings of one file each, made of every server's text as `save` writes it.
fn saved_as(folder: &Path, save: impl Fn(&str, &str) -> Vec<u8>) -> [PathBuf; 2] {
    ["00", "01"].map(|step| {
        let path = folder.join(step);
        fs::write(
            &path,
            SERVERS
                .map(|server| save(server, &exports(step, server)))
                .concat(),
        )
        .unwrap();
        path
    })
}

fn by_line(text: &str, edit: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(edit).collect::<String>().into_bytes()
}

fn assert_reads_alike(readings: &[PathBuf], how: &str) -> Value {
    let frame = replay(readings, "").remove(0);
    let totals =
        ["write_bytes", "read_bytes", "req", "lock"].map(|figure| delta(&frame["total"], figure));
    assert_eq!(
        (totals, &frame["gaps"]),
        ([64 * MIB, 32 * MIB, 91, 7], &json!([])),
        "{how}"
    );
    frame
}

#[test]
fn every_way_of_saving_reads_like_the_clean_text() {
    type Save = fn(&str, &str) -> Vec<u8>;
    let ways: [(&str, Save); 9] = [
        ("CRLF", |_, text| text.replace('\n', "\r\n").into()),
        ("blank lines", |_, text| text.replace('\n', "\n\n").into()),
        ("indented and padded", |_, text| {
            by_line(text, |line| format!("    {line}   \n"))
        }),
        ("tabs", |_, text| {
            by_line(text, |line| line.replace("  ", "\t") + "\n")
        }),
        ("colour", |_, text| {
            by_line(text, |line| {
                format!("\x1b[1;34m{}\x1b[0m\n", line.replace('=', "\x1b[0m="))
            })
        }),
        ("prompts", |host, text| {
            format!("Last login: today\n[root@{host} ~]# lctl get_param mdt.*.exports.*.stats\n{text}[root@{host} ~]# exit\n").into()
        }),
        ("a banner without its newline", |_, text| {
            format!("Authorised use only.{text}").into()
        }),
        ("errors in between", |_, text| {
            text.replace(
                "\nstatfs",
                "\nerror: get_param: No such file or directory\nstatfs",
            )
            .into()
        }),
        ("everything twice", |_, text| text.repeat(2).into()),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (how, save) in ways {
        assert_reads_alike(&saved_as(folder.path(), save), how);
    }
}

#[test]
fn byte_order_marks_compression_and_a_lost_last_newline() {
    let folder = tempfile::tempdir().unwrap();
    let rewritten = |edit: fn(String) -> Vec<u8>| {
        saved_as(folder.path(), |_, text| text.into()).map(|path| {
            fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
            path
        })
    };
    assert_reads_alike(
        &rewritten(|text| format!("\u{feff}{text}").into()),
        "UTF-8 mark",
    );
    assert_reads_alike(
        &rewritten(|text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        }),
        "UTF-16",
    );
    assert_reads_alike(&rewritten(|text| text.trim_end().into()), "no last newline");
    let plain = rewritten(String::into_bytes);
    stdout(Command::new("gzip").args(&plain));
    assert_reads_alike(&plain.map(|path| path.with_extension("gz")), "gzip");
}

#[test]
fn clush_and_pdsh_name_the_servers() {
    let folder = tempfile::tempdir().unwrap();
    let names = |frame: Value| {
        Vec::from_iter(
            frame["servers"]
                .as_array()
                .unwrap()
                .iter()
                .map(|server| server["name"].clone()),
        )
    };
    let prefixed = saved_as(folder.path(), |host, text| {
        by_line(text, |line| format!("{host}: {line}\n"))
    });
    for path in &prefixed {
        // Their lines arrive mixed.
        let text = fs::read_to_string(path).unwrap();
        let mut numbered: Vec<_> = SERVERS
            .iter()
            .flat_map(|host| {
                text.lines()
                    .filter(move |line| line.starts_with(host))
                    .enumerate()
            })
            .collect();
        numbered.sort_by_key(|(number, _)| *number);
        fs::write(
            path,
            numbered
                .iter()
                .map(|(_, line)| format!("{line}\n"))
                .collect::<String>(),
        )
        .unwrap();
    }
    assert_eq!(names(assert_reads_alike(&prefixed, "prefixes")), SERVERS);
    let gathered = saved_as(folder.path(), |host, text| {
        format!("---------------\n{host}\n---------------\n{text}").into()
    });
    assert_eq!(names(assert_reads_alike(&gathered, "clush -b")), SERVERS);
}

#[test]
fn one_servers_folder_is_one_server() {
    let Some(lab) = lltop_testkit::lab_capture("2.17.0/05-jobstats") else {
        return;
    };
    let frame = &replay(&[lab.join("01/oss1"), lab.join("02/oss1")], "--by job")[0];
    assert_eq!(
        (
            delta(row(frame, "4242"), "write_bytes"),
            delta(&frame["total"], "write_bytes")
        ),
        (8 * MIB, 9 * MIB)
    );
}

#[test]
fn one_reading_gives_lifetime_totals_and_no_rates() {
    let frame = &replay(&[fixture("readings/2.15.8/01")], "")[0];
    let reader = row(frame, "192.0.2.102@tcp");
    assert_eq!(
        (
            delta(reader, "read_bytes"),
            &reader["read_bytes_per_s"],
            &frame["span_s"]
        ),
        (32 * MIB, &Value::Null, &Value::Null)
    );
}

#[test]
fn readings_that_cannot_be_used_name_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = saved_as(folder.path(), |_, text| text.into());
    let refused = |readings: &[&Path], status| refusal(&mut replay_command(readings, ""), status);
    assert!(refused(&[&after, &before], 2).contains("oldest to the newest"));
    assert!(refused(&[folder.path()], 2).contains(&format!("{}/*", folder.path().display())));
    assert!(refused(&[&fixture("readings/2.15.8")], 2).contains("2.15.8/*"));
    assert!(
        refused(&[&folder.path().join("absent")], 1)
            .to_lowercase()
            .contains("no such file")
    );
    for (text, cause) in [
        ("", "empty"),
        ("hello\n", "no Lustre parameters"),
        ("version=2.15.8\n", "no export or job counters"),
    ] {
        fs::write(&after, text).unwrap();
        assert!(refused(&[&before, &after], 1).contains(cause), "{text}");
    }
}

#[test]
fn quoted_text_is_refused_and_is_no_idle_file_system() {
    let folder = tempfile::tempdir().unwrap();
    for prefix in ["> ", "[12:00:01] "] {
        let readings = saved_as(folder.path(), |_, text| {
            by_line(text, |line| format!("{prefix}{line}\n"))
        });
        let message = refusal(&mut replay_command(&readings, ""), 1);
        assert!(message.contains("each line has a prefix"), "{message}");
    }
}

#[test]
fn what_is_left_out_of_a_reading_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let readings = ["00", "01"].map(|step| {
        let reading = folder.path().join(step);
        fs::create_dir(&reading).unwrap();
        fs::write(reading.join("oss1"), exports(step, "oss1")).unwrap();
        reading
    });
    let appended = exports("00", "oss2") + &exports("01", "oss2");
    fs::write(readings[1].join("oss2"), appended).unwrap();
    fs::write(readings[0].join("mds1"), "x".repeat(2 << 20)).unwrap();
    let notices = replay(&readings, "")[0]["notices"].to_string();
    for words in ["several readings of oss2", "Not read", "00/mds1"] {
        assert!(notices.contains(words), "{notices}");
    }
}

#[test]
fn any_reading_may_come_from_standard_input() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = saved_as(folder.path(), |_, text| text.into());
    let mut command = replay_command(&[before.as_path(), Path::new("-")], "");
    let frame = json(command.stdin(fs::File::open(after).unwrap()));
    assert_eq!(delta(&frame["total"], "write_bytes"), 64 * MIB);
}

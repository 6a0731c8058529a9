//! Each kind of input, as editors, browsers and Windows save it.

use serde_json::json;

use crate::{Desk, JOB_STATS, LOST, export, job, written};

/// Saves `text` as `name` in each way, and runs `check`.
fn in_every_way(desk: &Desk, name: &str, text: &str, check: impl Fn(&str)) {
    let by_line = |edit: fn(&str) -> String| String::from_iter(text.lines().map(edit)).into_bytes();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let ways: [(&str, Vec<u8>); 8] = [
        (
            "PowerShell",
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("Notepad", windows.into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("no last newline", text.trim_end().into()),
        ("marks within", by_line(|line| format!("\u{feff}{line}\n"))),
        ("blanks at the end", by_line(|line| format!("{line} \t\n"))),
        ("colour", by_line(|line| format!("\x1b[32m{line}\x1b[0m\n"))),
    ];
    for (how, bytes) in ways {
        desk.put(name, bytes);
        check(how);
    }
}

#[test]
fn a_servers_counters() {
    let desk = Desk::default();
    let text = [&export(0), JOB_STATS, &job("dd.0")].concat();
    in_every_way(&desk, "text", &text, |how| {
        assert_eq!(
            written(&desk.json("lltop replay --numeric text")),
            4096,
            "{how}"
        );
        let frame = desk.json("lltop replay --numeric -t 0 --by jobid --filter jobid=dd.0 text");
        assert_eq!(frame["total"]["delta"]["ops"], json!({"punch": 1}), "{how}");
    });
}

#[test]
fn a_clients_counters() {
    let desk = Desk::default();
    let text = "osc.fs-OST0000-osc-ffff9a0000000000.stats=\nsnapshot_time 1798174409.5 secs.nsecs\n\
                write_bytes 1 samples [bytes] 4096 4096 4096 16777216\n";
    in_every_way(&desk, "text", text, |how| {
        let frame = desk.json("lltop replay --numeric --source clients text");
        assert_eq!(written(&frame), 4096, "{how}");
    });
}

#[test]
fn a_kernel_log() {
    let desk = Desk::default();
    let text = format!("[Sun Jun  1 12:00:00 2025] {LOST}").repeat(2);
    in_every_way(&desk, "log", &text, |how| {
        let row = "connection_lost,,fs-OST0001,192.0.2.21@tcp,2,0,2025-06-01T12:00:00Z,2025-06-01T12:00:00Z\n";
        assert_eq!(
            desk.text("lltop logs log --format csv --no-header"),
            row,
            "{how}"
        );
    });
}

#[test]
fn a_layout() {
    let desk = Desk::default();
    let text = std::fs::read_to_string(lltop_testkit::fixture("layouts/four.txt")).unwrap();
    in_every_way(&desk, "layout", &text, |how| {
        let report = desk.json("lltop stripe --layout layout --offset 5M");
        assert_eq!(
            report["at"],
            json!({"ost": 1, "object_offset": 1 << 20}),
            "{how}"
        );
    });
}

#[test]
fn the_configuration() {
    let desk = Desk::default();
    let text = "user = 'monitor'\n[fs.a]\nservers = 'oss1'\nremote_shell = 'rsh -T'\n";
    let command = "lltop --config site.toml --fs a --dry-run";
    in_every_way(&desk, "site.toml", text, |how| {
        assert!(
            desk.text(command).contains("\nrsh -T monitor@oss1 sh\n"),
            "{how}"
        );
    });
    desk.put("site.toml", text.replace("'oss1'", "“oss1”"));
    desk.refuses(command, 2, "curly quotes");
    desk.put("site.toml", text.replace("user", "User"));
    desk.refuses(command, 2, "site.toml:1: unknown field `User`");
}

#[test]
fn the_nid_map() {
    let desk = Desk::default();
    desk.put("text", export(0).replace("192.0.2.1@tcp", "17@kfi"));
    in_every_way(&desk, "map", "# NID host\n17@KFI0 LOGIN1\n", |how| {
        let frame = desk.json("lltop replay --scheduler none -t 0 --nid-map map text");
        assert_eq!(frame["rows"][0]["names"]["client"], "LOGIN1", "{how}");
    });
}

#[test]
fn group_files() {
    let desk = Desk::default();
    let files = [
        ("groups.conf", "[Main]\ndefault: site\nautodir: $CFGDIR\n"),
        ("site.yaml", "site:\n  oss: 'oss[1-2]'\n"),
    ];
    for (name, text) in files {
        files
            .iter()
            .for_each(|(name, text)| _ = desk.put(name, text));
        in_every_way(&desk, name, text, |how| {
            assert!(
                desk.text("lltop --dry-run @oss").contains("oss[1-2]\n"),
                "{name}: {how}"
            );
        });
    }
    desk.put("site.yaml", "site:\n\toss: oss1\n");
    desk.refuses("lltop --dry-run @oss", 2, "site.yaml: ");
}

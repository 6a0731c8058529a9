//! Output that real sites published, against a count made here by splitting lines on blanks.

use lltop_testkit::shared;

use crate::{delta, replay, replay_command};

/// Bytes read, bytes written, requests and locks, if the text has export counters.
fn count(text: &str) -> Option<[u64; 4]> {
    let (mut totals, mut is_export, mut has_exports) = ([0; 4], false, false);
    let mut seen = std::collections::HashSet::new();
    let mut param = "";
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [name, count, "samples", _, ref numbers @ ..]
                if is_export && seen.insert((param, name)) =>
            {
                let count: u64 = count.parse().unwrap();
                let sum = || numbers[2].parse::<u64>().unwrap();
                match name {
                    "read_bytes" => totals[0] += sum(),
                    "write_bytes" => totals[1] += sum(),
                    _ => {}
                }
                let is_part = ["read", "write", "ping", "preprw", "commitrw"].contains(&name)
                    || (name.contains("rename") && name != "rename");
                totals[2 + usize::from(name.starts_with("ldlm_"))] +=
                    if is_part { 0 } else { count };
            }
            [first, ..] if first.contains('=') => {
                param = first;
                is_export = first.contains(".exports.")
                    && first.ends_with("stats=")
                    && !first.starts_with("mgs.");
                has_exports |= is_export;
            }
            _ => {}
        }
    }
    has_exports.then_some(totals)
}

#[test]
fn lifetime_totals_agree_and_nothing_crashes() {
    let Some(field) = shared("field") else { return };
    let folders = field
        .read_dir()
        .unwrap()
        .filter_map(|entry| entry.unwrap().path().read_dir().ok());
    let mut counted = 0;
    for path in folders.flatten().map(|entry| entry.unwrap().path()) {
        let Some(expected) = count(&String::from_utf8_lossy(&std::fs::read(&path).unwrap())) else {
            let output = replay_command(&[&path], "--by job --why").output().unwrap();
            assert!(
                matches!(output.status.code(), Some(0 | 1)),
                "{}",
                path.display()
            );
            continue;
        };
        let frame = &replay(&[&path], "")[0];
        let totals = ["read_bytes", "write_bytes", "req", "lock"]
            .map(|figure| delta(&frame["total"], figure));
        assert_eq!(totals, expected, "{}", path.display());
        assert!(
            frame["total"]["req_per_s"].is_null() && frame["servers"][0]["skipped_lines"] == 0,
            "{}",
            path.display()
        );
        counted += 1;
    }
    assert!(counted >= 14, "{counted}");
}

//! The command of `lltop@NAME.service`, and the colleagues who read its recording.

use std::process::Command;

use lltop_testkit::Daemon;
use lltop_testkit::run::{json, list, refusal};
use lltop_testkit::{eventually, project_root};

use crate::Site;

/// The unit's `ExecStart` for the instance `demo`, recording into `directory`.
fn unit_command(site: &Site, directory: &str) -> Command {
    let unit = std::fs::read_to_string(project_root().join("packaging/lltop@.service"))
        .expect("a packaged file");
    let after = |start: &str, end: char| {
        unit.split(start)
            .nth(1)
            .and_then(|it| it.split(end).next())
            .expect(start)
    };
    let words = after("ExecStart=/usr/bin/lltop ", '\n')
        .replace("%i", "demo")
        .replace("${LLTOP_RECORD_DIRECTORY}", directory)
        .replace(
            "$LLTOP_RECORD_RETENTION",
            after("\"LLTOP_RECORD_RETENTION=", '"'),
        )
        .replace("$LLTOP_OPTIONS", "--numeric -i 0.5");
    site.lltop(&words)
}

#[test]
fn a_user_without_keys_gets_the_recording_of_that_file_system_only() {
    let site = Site::new();
    site.configure("recording = 'rec'\n[fs.demo]\nDEMO\nrecording = 'rec'\nlisten = '127.0.0.1:0'\n[fs.other]\nREFUSED");
    let directory = site.demo.programs.file("rec");
    let mut unit = Daemon::start(&mut unit_command(&site, &directory.to_string_lossy()));
    assert!(!unit.address_after("http://").ends_with(":9723"));
    let locked_out =
        |words: &str| site.lltop(&format!("{words} --numeric --remote-shell ./refuse"));
    for (words, expected) in [
        ("--fs demo -c 1 --by target", "demo-OST0003"),
        ("why --fs demo", "Looked at demo"),
    ] {
        let output = eventually(|| {
            let output = locked_out(words).output().unwrap();
            if output.status.success() {
                Ok(output)
            } else {
                Err(format!("{output:?}"))
            }
        });
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            message.contains("so this is from the recording in"),
            "{message}"
        );
        assert!(!message.contains("truncated"), "{message}");
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(expected),
            "{output:?}"
        );
    }
    for words in [
        "replay rec --summary",
        "why --replay rec",
        "report rec -o page.html",
    ] {
        let output = site.lltop(words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{words}: {message}");
        assert!(!message.contains("truncated"), "{words}: {message}");
    }
    // The top level's recording, and that of a section, may be of other servers.
    for words in ["--fs other -c 1", "why --fs other", "--fs demo -c 1 oss1"] {
        assert!(!refusal(&mut locked_out(words), 1).contains("from the recording"));
    }
    assert!(unit.terminate().success());
    let summary = json(&mut site.lltop("replay --fs demo --summary --by target"));
    assert_eq!(list(&summary, "rows").len(), 5);
}

#[test]
fn an_old_recording_is_offered_but_not_shown_as_the_present() {
    let site = Site::new();
    let old = lltop_testkit::fixture("recordings");
    site.configure(&format!("REFUSED\nrecording = '{}'", old.display()));
    for words in ["--numeric -c 1", "why --numeric", "--all --numeric -c 1"] {
        let message = refusal(&mut site.lltop(words), 1);
        assert!(
            message.contains("needs no login on the servers: lltop replay"),
            "{message}"
        );
    }
}

#[test]
fn all_offers_the_recording_of_a_section() {
    let site = Site::new();
    let old = lltop_testkit::fixture("recordings");
    site.configure(&format!("[fs.a]\nREFUSED\nrecording = '{}'", old.display()));
    let message = refusal(&mut site.lltop("--all --numeric -c 1"), 1);
    assert!(message.contains("lltop replay"), "{message}");
}

#[test]
fn the_top_levels_recording_does_not_answer_for_one_of_several_sections() {
    let site = Site::new();
    let old = lltop_testkit::fixture("recordings");
    site.configure(&format!("recording = '{}'\n[fs.a]\n[fs.b]", old.display()));
    for (words, cause) in [
        ("-c 1", "no `mount` or `servers`"),
        ("why", "no `mount` or `servers`"),
        ("why --from -1min", "another file system"),
        ("replay -c 1", "another file system"),
        ("job 1", "name a recording"),
    ] {
        let message = refusal(&mut site.lltop(&format!("{words} --fs b")), 2);
        assert!(message.contains(cause), "{words}: {message}");
    }
}

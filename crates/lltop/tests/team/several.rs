//! `--all`.

use lltop_testkit::run::{frames, json, labels, list, refusal, stdout};

use crate::Site;

const SECTIONS: &str = "[fs.again]\nDEMO\n[fs.demo]\nDEMO\n[fs.home]\nHOME\n[fs.locked]\nREFUSED";

#[test]
fn one_frame_has_each_target_of_every_file_system_once() {
    let site = Site::new();
    site.configure(SECTIONS);
    let frame = json(&mut site.lltop("--all --numeric -c 1 -i 2 --by target -s name -n 0"));
    let keys = Vec::from_iter(list(&frame, "rows").iter().map(|row| row["key"].clone()));
    let of =
        |fs| ["MDT0000", "OST0000", "OST0001", "OST0002", "OST0003"].map(|it| format!("{fs}-{it}"));
    assert_eq!(
        labels(&keys, &["target"]),
        [of("demo"), of("home")].concat()
    );
    assert_eq!(frame["complete"], false);
    // The scenario writes 400 MiB/s to each of the two file systems.
    let mib_per_s = frame["total"]["write_bytes_per_s"].as_f64().unwrap() / f64::from(1 << 20);
    assert!((600.0..1000.0).contains(&mib_per_s), "{mib_per_s}");
}

#[test]
fn why_answers_for_each_file_system_and_fails_only_if_none_can_be_read() {
    let site = Site::new();
    site.configure("[fs.demo]\nDEMO\n[fs.locked]\nREFUSED");
    let answers = frames(&mut site.lltop("why --all --numeric --duration 2"));
    assert_eq!(labels(&answers, &["fs"]), ["demo", "locked"]);
    assert!(answers[0]["to"].is_string());
    assert_eq!(answers[1]["status"], "unknown");
    assert!(
        answers[1]["notices"]
            .to_string()
            .contains("Permission denied")
    );

    site.configure("[fs.a]\nREFUSED\n[fs.b]\nREFUSED");
    for words in ["why --all --numeric", "--all --numeric -c 1"] {
        let message = refusal(&mut site.lltop(words), 1);
        assert!(message.contains("\nb: nothing could be read"), "{message}");
    }
}

#[test]
fn one_name_behind_two_remote_shells_gets_no_queue_of_the_other_machine() {
    let site = Site::new();
    for (second, is_known) in [("DEMO", true), ("HOME", false)] {
        site.configure(&format!("[fs.a]\nDEMO\n[fs.b]\n{second}"));
        let csv =
            stdout(&mut site.lltop("--all --numeric -c 1 -i 2 --by server -s name --format csv"));
        let cells = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
        let wait = cells[0]
            .iter()
            .position(|it| *it == "service_wait_us")
            .unwrap();
        assert_eq!(cells[1][wait].parse::<f64>().is_ok(), is_known, "{csv}");
    }
}

//! The HTML page.

use std::fs;

use tempfile::tempdir;

use super::*;

#[test]
fn the_page_has_the_known_figures_times_and_gaps() {
    let directory = tempdir().unwrap();
    let path = directory.path().join("page.html");
    stdout("report @ -o @", &[&format_1(), &path]);
    let page = fs::read_to_string(path).unwrap();
    for expected in [
        "<dd>2.9 GiB</dd>",
        "<dd>3,000</dd>",
        "<dd>120 MiB/s</dd>",
        "ada",
        "75%",
        "2026-12-24 03:00:00 to 03:00:30 UTC",
        "03:00:20 to 03:00:30 UTC</td><td>oss1 was late",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
}

#[test]
fn job_ids_stay_text_and_nothing_is_loaded() {
    let directory = tempdir().unwrap();
    let path = directory.path().join("page.html");
    let readings = ["0", "10"].map(|second| {
        let server = "--scenario awkward-ids --epoch 1800000000 --host mds1";
        let patterns = "mdt.*.job_stats mdt.*.exports.*.stats";
        let answer =
            lltop_testkit::stand_in::lctl(&format!("{server} --at {second} get_param {patterns}"))
                .output()
                .unwrap();
        let text = String::from_utf8_lossy(&answer.stdout);
        let reading = directory.path().join(second);
        fs::write(
            &reading,
            text.replace("reboot", "<script>alert(1)</script>"),
        )
        .unwrap();
        reading
    });
    stdout(
        "report @ @ --numeric -o @",
        &[&readings[0], &readings[1], &path],
    );
    let page = fs::read_to_string(path).unwrap();
    assert!(page.contains("&#60;script&#62;alert(1)"));
    for forbidden in [
        "<script", "\x1b", "src=", "href=", "http:", "https:", "@import",
    ] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn a_recording_is_never_overwritten() {
    let directory = tempdir().unwrap();
    let copy = directory.path().join("copy");
    fs::copy(format_1(), &copy).unwrap();
    assert_eq!(
        run("report @ -o @", &[&format_1(), &copy]).status.code(),
        Some(2)
    );
    assert_eq!(fs::read(copy).unwrap(), fs::read(format_1()).unwrap());
}

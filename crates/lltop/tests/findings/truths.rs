//! `lltop why` on real output, against what was done to the cluster (each scenario's `TRUTH.md`).

use std::path::{Path, PathBuf};

use lltop_analyze::load::Analyzer;
use lltop_engine::past::Recorded;
use lltop_model::frame::Frame;
use lltop_model::observation::Observation;
use lltop_model::timeline::Timeline;
use lltop_model::when::Period;
use lltop_testkit::run::{json, list, lltop, stdout};
use lltop_testkit::{fixture, lab_capture, shared};
use serde_json::Value;

fn why(samples: impl IntoIterator<Item = PathBuf>) -> Value {
    json(lltop("why --numeric --replay").args(samples))
}

fn steps(folder: &Path, first: u32, last: u32) -> Vec<PathBuf> {
    (first..=last)
        .map(|step| folder.join(format!("{step:02}")))
        .collect()
}

/// Each entry as its kind, its places, and its culprits after "by".
fn summaries(report: &Value, of: &str) -> Vec<String> {
    let summary = |entry: &Value| {
        let mut words = vec![&entry["kind"]];
        words.extend(list(entry, "where"));
        let mut words = Vec::from_iter(words.into_iter().filter_map(Value::as_str));
        for culprit in list(entry, "culprits") {
            words.push("by");
            words.extend(culprit["job"].as_str().or(culprit["client"].as_str()));
        }
        words.join(" ").replace("labfs-", "")
    };
    list(report, of).iter().map(summary).collect()
}

#[test]
fn the_reduced_captures_give_their_causes() {
    let osts = "OST0000 OST0001 OST0002 OST0003";
    for (scenario, first, last, expected) in [
        ("08-slow-ost", 0, 2, vec!["slow_target OST0002".to_owned()]),
        ("21-hog-and-victim", 0, 1, vec![]),
        (
            "21-hog-and-victim",
            0,
            3,
            vec!["hot_target OST0000 by 9301".to_owned()],
        ),
        ("22-slow-client-link", 0, 1, vec![]),
        (
            "22-slow-client-link",
            0,
            3,
            vec![format!("slow_client {osts} by 192.0.2.101@tcp")],
        ),
    ] {
        let folder = lab_capture(&format!("2.16.1/{scenario}")).expect("a fixture");
        let report = why(steps(&folder, first, last));
        assert_eq!(
            summaries(&report, "findings"),
            expected,
            "{scenario}: {report}"
        );
    }
}

/// The findings of each frame in turn. `lltop why --replay` would show those that were recorded.
fn evaluated_again(recording: &str) -> Vec<Observation> {
    let paths = [fixture(recording)];
    let mut recorded =
        Recorded::<Frame>::open(&paths, Period::default(), false).expect("a recording");
    let mut analyzer = Analyzer::default();
    let positions = recorded.positions();
    Vec::from_iter(positions.flat_map(|at| {
        analyzer
            .evaluate(&recorded.load(at).expect("a frame"))
            .findings
    }))
}

#[test]
fn the_frame_in_which_an_overload_ends_does_not_blame_the_disk() {
    let findings = evaluated_again("incidents/overload-ends.mcap");
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| it.kind.name())),
        ["hot_target"; 3]
    );
}

#[test]
fn a_few_uncounted_lookups_overload_a_slow_mds_and_their_victim_is_not_blamed() {
    let recording = "incidents/uncounted-lookups.mcap";
    let findings = evaluated_again(recording);
    let found = Vec::from_iter(
        findings
            .iter()
            .map(|it| (it.kind.name(), it.culprits.len())),
    );
    assert_eq!(found, [("metadata_storm", 0); 3]);
    // No OST was read.
    let page = stdout(lltop("why --replay").arg(fixture(recording)));
    assert!(
        page.contains("requests/s") && !page.contains("B/s"),
        "{page}"
    );
}

#[test]
fn stat_ahead_without_job_ids_reaches_its_job() {
    let folder = lab_capture("2.16.1/03f-storm-find").expect("a fixture");
    let report = why(steps(&folder, 0, 1));
    assert_eq!(summaries(&report, "findings"), [""; 0]);
    assert_eq!(
        summaries(&report, "remarks"),
        ["metadata_storm MDT0000 by 8004"]
    );
}

#[test]
fn each_fault_in_the_lab_is_the_first_finding() {
    let Some(lab) = shared("lab/2.16.1") else {
        return;
    };
    for (scenario, last, expected) in [
        ("05a-lock-fight-append", 3, "lock_fight OST0001 by 5007"),
        ("05f-lock-fight-dom", 2, "lock_fight MDT0000 by 5017"),
        ("08-slow-ost", 2, "slow_target OST0002"),
        ("08b-slow-ost-reads", 2, "slow_target OST0002"),
        ("08c-slow-oss-fail-loc", 2, "slow_target OST0002 OST0003"),
        ("10a-failover-umount", 2, "target_missing OST0000 OST0001"),
        ("10b-failover-power-off", 2, "server_unreachable oss1"),
        ("12-evict", 1, "eviction OST0003"),
        ("13-mds-restart", 1, "target_missing MDT0000 MDT0001"),
        ("18-queueing", 2, "queueing oss2"),
        ("21-hog-and-victim", 3, "hot_target OST0000 by 9301"),
    ] {
        let report = why(steps(&lab.join(scenario), 0, last));
        let findings = summaries(&report, "findings");
        assert_eq!(
            findings.first().map(String::as_str),
            Some(expected),
            "{scenario}: {report}"
        );
    }
}

#[test]
fn a_frozen_client_is_named_from_the_servers_log() {
    let Some(folder) = shared("lab/2.16.1/17-client-frozen") else {
        return;
    };
    let findings = summaries(&why(steps(&folder, 0, 2)), "findings");
    let names_it = |it: &String| it.starts_with("eviction") && it.ends_with("by 192.0.2.102@tcp");
    assert!(findings.iter().any(names_it), "{findings:?}");
}

/// A reduced copy could hide a false finding, so this reads the full captures.
#[test]
fn load_that_harms_nobody_is_at_most_a_remark() {
    let Some(lab) = shared("lab") else { return };
    for (scenario, last, remark) in [
        ("2.16.1/02-jobid-kinds", 1, None),
        (
            "2.16.1/03a-storm-create-stat-unlink",
            2,
            Some("metadata_storm MDT0000 by 5001"),
        ),
        (
            "2.16.1/03b-storm-failed-lookups",
            3,
            Some("metadata_storm MDT0000 by 192.0.2.101@tcp"),
        ),
        (
            "2.16.1/03c-storm-chmod",
            2,
            Some("metadata_storm MDT0000 by 5004"),
        ),
        (
            "2.16.1/03d-storm-ls-l",
            2,
            Some("metadata_storm MDT0000 by 5005"),
        ),
        (
            "2.16.1/03e-ls-l-statahead",
            3,
            Some("metadata_storm MDT0000 by :1002:c2"),
        ),
        (
            "2.16.1/04-small-io",
            2,
            Some("small_io OST0000 OST0001 OST0002 OST0003 by 5006"),
        ),
        (
            "2.16.1/05c-shared-directory",
            2,
            Some("metadata_storm MDT0000 by 8001"),
        ),
        ("2.16.1/05e-one-writer-no-fight", 3, None),
        ("2.16.1/06-hot-ost", 2, Some("hot_target OST0000 by 5013")),
        ("2.16.1/07-even-load", 2, None),
        ("2.15.8/01-idle", 1, None),
        ("2.15.8/02-write64-read32", 3, None),
        ("2.15.8/03-metadata-storm", 13, None),
        ("2.17.0/01-idle", 1, None),
        ("2.17.0/02-write64-read32", 3, None),
        ("2.17.0/10-steady-mixed", 11, None),
    ] {
        let report = why(steps(&lab.join(scenario), 0, last));
        assert_eq!(summaries(&report, "findings"), [""; 0], "{scenario}");
        let remarks = summaries(&report, "remarks");
        assert!(
            remark.is_none_or(|it| remarks.contains(&it.to_owned())),
            "{scenario}: {remarks:?}"
        );
    }
}

#[test]
fn five_ordinary_minutes_of_a_production_system_have_no_finding() {
    let Some(folder) = shared("field/nersc-edison") else {
        return;
    };
    let report = why((0..=30).map(|step| folder.join(format!("{step:02}.txt"))));
    assert_eq!(summaries(&report, "findings"), [""; 0]);
}

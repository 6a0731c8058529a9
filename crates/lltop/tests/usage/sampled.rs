//! The samples of a long run: in a recording, in metrics and in a finding.

use lltop_sim::{Scenario, Site, Spec};
use lltop_testkit::eventually;
use lltop_testkit::exporter::Exporter;
use lltop_testkit::run::{frames, json, list, lltop, refusal, stdout};
use lltop_testkit::stand_in::StandIn;
use tempfile::TempDir;

use crate::row;

/// The uid of the runaway writer, and its OST.
fn culprit() -> (String, String) {
    let site = Site::new(&Spec::new(Scenario::Filling, 1));
    let expected = site.expected_finding.as_ref().expect("a finding");
    (
        site.jobs[expected.job.expect("a job")].user.uid.to_string(),
        expected.places[0].clone(),
    )
}

#[test]
fn a_recording_has_the_growth_and_its_finding_names_the_owner() {
    let ((uid, ost), folder) = (culprit(), TempDir::new().expect("a folder"));
    let words = "demo --scenario filling --numeric -i 0.5 -c 16 --usage-interval 3 --record";
    let frames = frames(lltop(words).arg(folder.path()));
    let finding = &frames.last().expect("frames")["findings"][0];
    assert_eq!(
        [
            &finding["kind"],
            &finding["who"]["user"],
            &finding["where"][0]
        ],
        ["filling", &uid, &ost]
    );
    let message = finding["message"].as_str().expect("a message");
    assert!(message.contains(&format!("uid {uid} wrote")), "{message}");

    let replay = |words: &str| {
        json(lltop(&format!("usage --numeric --sort growth {words} --replay")).arg(folder.path()))
    };
    let cells = replay("--by user,target");
    assert_eq!(
        [
            &cells["rows"][0]["key"]["user"],
            &cells["rows"][0]["key"]["target"]
        ],
        [&uid, &ost]
    );
    assert_eq!(replay("")["rows"][0]["key"]["user"], uid);
    assert_eq!(list(&replay("--by project"), "rows").len(), 4);
    let idle = json(&mut lltop("demo usage --scenario filling --duration 1"));
    let other = if uid == "1001" { "1002" } else { "1001" };
    assert_eq!(
        row(&replay(""), "user", other)["files"],
        row(&idle, "user", other)["files"]
    );
}

#[test]
fn a_replay_has_the_user_names_of_the_recorder() {
    let folder = TempDir::new().expect("a folder");
    let words = "demo --scenario filling -i 0.5 -c 12 --usage-interval 2 --record";
    frames(lltop(words).arg(folder.path()));
    let site = Site::new(&Spec::new(Scenario::Filling, 1));
    let job = site.expected_finding.as_ref().and_then(|it| it.job);
    let table = stdout(lltop("usage --sort growth -n 1 --replay").arg(folder.path()));
    assert!(
        table.contains(site.jobs[job.expect("a job")].user.name),
        "{table}"
    );
}

#[test]
fn the_recorder_samples_servers_unless_it_is_told_not_to() {
    let cluster = StandIn::new(&["--scenario", "steady"]);
    let record = |flags: &str| {
        let folder = TempDir::new().expect("a folder");
        let mut command = lltop(&format!("record mds1 oss1 --numeric -i 1 -c 4 {flags} -o"));
        stdout(
            command
                .arg(folder.path())
                .arg("--remote-shell")
                .arg(cluster.remote_shell()),
        );
        let mut replay = lltop("usage --numeric --replay");
        replay.arg(folder.path());
        (folder, replay)
    };
    assert_eq!(
        list(&json(&mut record("--reduce always").1), "rows").len(),
        12
    );
    assert!(refusal(&mut record("--usage-interval 0").1, 1).contains("no sample of usage"));
}

#[test]
fn the_exporter_bounds_the_owners_and_keeps_their_sum() {
    let exporter = Exporter::start(&mut lltop("demo export -i 1 --scenario steady --top 4"));
    let values = eventually(|| {
        let scrape = exporter.scrape();
        let lines = scrape
            .lines()
            .filter(|it| it.starts_with("lustre_owner_files{") && it.contains("owner=\"user\""));
        let values =
            Vec::from_iter(lines.filter_map(|it| it.rsplit(' ').next()?.parse::<f64>().ok()));
        Some(values)
            .filter(|it| !it.is_empty())
            .ok_or(String::from("no usage yet"))
    });
    let all = json(&mut lltop("demo usage --scenario steady --duration 1"));
    let files = list(&all, "rows")
        .iter()
        .filter_map(|row| row["files"].as_f64());
    assert_eq!((values.len(), values.iter().sum::<f64>()), (5, files.sum()));
}

#[test]
fn the_exporter_publishes_only_sums_that_are_whole() {
    for (flag, has_files) in [("--mdt", true), ("--ost", false)] {
        let exporter = Exporter::start(&mut lltop(&format!(
            "demo export -i 1 --scenario steady {flag}"
        )));
        let scrape = eventually(|| {
            Some(exporter.scrape())
                .filter(|it| it.contains("lltop_usage_missing_targets{"))
                .ok_or(String::from("no usage yet"))
        });
        assert!(!scrape.contains("lustre_owner_used_bytes{"));
        assert_eq!(scrape.contains("lustre_owner_files{"), has_files);
    }
}

//! The simulated culprit comes first, in each command.

use lltop_sim::{Cluster, Scenario, Spec};
use lltop_testkit::run::{json, list, lltop, stdout};

/// The culprit's directory, its job number and its number of nodes, from the scenario itself.
fn culprit(scenario: Scenario, seed: u64) -> (String, Option<String>, usize) {
    let cluster = Cluster::new(Spec::new(scenario, seed));
    let index = cluster
        .expected_finding
        .as_ref()
        .and_then(|it| it.job)
        .expect("a culprit");
    let job = &cluster.jobs[index];
    (
        format!("/mnt/demo/{}/{}-{index}", job.user.name, job.name),
        job.id.map(|it| it.to_string()),
        job.nodes.len(),
    )
}

#[test]
fn the_shared_file_comes_first() {
    for (scenario, seed) in [(Scenario::LockFight, 2), (Scenario::HotTarget, 3)] {
        let (directory, _, nodes) = culprit(scenario, seed);
        let report = json(&mut lltop(&format!(
            "demo files --duration 2 --scenario {} --seed {seed}",
            scenario.name()
        )));
        let first = &list(&report, "files")[0];
        assert_eq!(first["path"], format!("{directory}/shared.out"), "{report}");
        assert_eq!(first["clients"], nodes);
        assert_eq!(report["directories"][0]["path"], directory);
    }
}

#[test]
fn a_job_filter_keeps_the_files_of_its_nodes_and_puts_the_shared_library_after_its_own() {
    let (directory, job, nodes) = culprit(Scenario::BandwidthHog, 1);
    let words = format!(
        "demo files --duration 2 --scenario bandwidth-hog --filter job={}",
        job.unwrap()
    );
    let report = json(lltop(&words).args(["-n", "0"]));
    let paths = Vec::from_iter(
        list(&report, "files")
            .iter()
            .filter_map(|it| it["path"].as_str()),
    );
    assert!(
        paths[..nodes]
            .iter()
            .all(|it| it.starts_with(&format!("{directory}/rank-"))),
        "{paths:?}"
    );
    assert!(
        paths
            .iter()
            .all(|it| it.starts_with(&directory) || it.contains("/apps/")),
        "{paths:?}"
    );
    assert!(stdout(&mut lltop(&words)).contains(&format!("more files in {directory}/")));
}

#[test]
fn the_storm_on_the_login_node_comes_first_without_bytes_or_files() {
    let report = json(&mut lltop("demo ps"));
    let first = &list(&report, "processes")[0];
    assert_eq!(
        (&first["node"], &first["command"]),
        (&"login1".into(), &"./find".into())
    );
    assert!(
        list(first, "files").is_empty()
            && first["job"].is_null()
            && first["read_bytes_per_s"] == 0.0
    );
}

#[test]
fn a_filter_that_matches_no_process_does_not_say_that_none_uses_lustre() {
    let page = stdout(&mut lltop("demo ps --filter job=999"));
    assert!(page.starts_with("0 matching processes use"), "{page}");
}

#[test]
fn why_ends_with_the_file_and_the_process() {
    let (directory, job, _) = culprit(Scenario::HotTarget, 1);
    let report = json(&mut lltop("demo why --duration 2 --scenario hot-target"));
    let lead = &report["leads"][0];
    assert_eq!(
        lead["files"][0]["path"],
        format!("{directory}/shared.out"),
        "{report}"
    );
    assert_eq!(lead["processes"][0]["job"].as_str(), job.as_deref());
}

#[test]
fn why_does_not_name_a_bystanders_directory_for_a_storm() {
    let page = stdout(&mut lltop("demo why --duration 2 --scenario login-storm"));
    assert!(
        page.contains("Process:") && page.contains("./find"),
        "{page}"
    );
    assert!(!page.contains("File:"), "{page}");
}

#[test]
fn why_follows_a_filling_target_to_the_writer() {
    let (directory, job, _) = culprit(Scenario::Filling, 1);
    let report = json(&mut lltop("demo why --duration 4 --scenario filling"));
    let lead = &report["leads"][0];
    let path = lead["files"][0]["path"].as_str().unwrap_or_default();
    assert!(path.starts_with(&directory), "{report}");
    assert_eq!(lead["processes"][0]["job"].as_str(), job.as_deref());
    assert!(
        report
            .to_string()
            .contains("`lltop usage MOUNT --filter target=")
    );
}

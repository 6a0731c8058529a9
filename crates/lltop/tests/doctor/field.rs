//! Output that real sites published.

use crate::cluster::{Cluster, NONE, Run};

fn read(file: &str) -> Option<String> {
    Some(std::fs::read_to_string(lltop_testkit::shared(&format!("field/{file}"))?).unwrap())
}

fn check(check: &str, file: &str) -> Option<Run> {
    let cluster = Cluster::new();
    cluster.node("n1").params(&read(file)?);
    Some(cluster.json(&format!("n1 --check {check}")))
}

#[test]
fn every_target_from_75_percent_is_named() {
    let Some(text) = read("nersc-cray/2017-lfs-df.txt") else {
        return;
    };
    let full = text.lines().filter_map(|line| {
        let words = Vec::from_iter(line.split_whitespace());
        let name = words.first()?.strip_suffix("_UUID")?;
        let [used, available] = [2, 3].map(|column| words[column].parse::<u64>().unwrap());
        (used >= 3 * available).then(|| name.to_owned())
    });
    let expected = std::collections::BTreeSet::from_iter(full);
    assert!(!expected.is_empty());
    let cluster = Cluster::new();
    cluster.node("n1").answers("lfs df", &text);
    let findings = cluster.json("n1 --check ost-fill").list("findings");
    assert_eq!(
        expected,
        findings
            .iter()
            .map(|finding| finding["subject"].as_str().unwrap().to_owned())
            .collect()
    );
}

#[test]
fn rounded_sizes_of_a_balanced_site() {
    let Some(text) = read("ncar-ccbysa/e1000-lfs-df-h.txt") else {
        return;
    };
    let cluster = Cluster::new();
    cluster.node("n1").answers("lfs df", &text);
    assert_eq!(cluster.json("n1 --check ost-fill,ost-imbalance").code, 0);
}

#[test]
fn healthy_imports_and_old_recoveries() {
    for (name, file) in [
        ("imports", "ziyht/2.12.5-client-import.txt"),
        ("imports", "hpe/2.10.1-client-import.txt"),
        ("changelog", "ddn/2.14.0_ddn194-negative-sum.txt"),
        ("quota", "ddn/2.14.0_ddn133-exports-quota.txt"),
    ] {
        let Some(run) = check(name, file) else { return };
        assert_eq!(run.alarms(), NONE, "{file}");
        assert!(name == "quota" || run.code == 0, "{}", run.stdout);
    }
}

#[test]
fn an_mds_that_has_lost_an_ost() {
    let Some(run) = check("imports", "ddn/unknown-osc-state.txt") else {
        return;
    };
    assert_eq!(run.findings(), ["critical imports n1 tesfs-OST0000"]);
}

#[test]
fn only_unfinished_recoveries_are_findings() {
    for file in [
        "unknown-recovery-waiting.txt",
        "unknown-recovery-recovering.txt",
        "2.14.0_ddn212-recovery.txt",
    ] {
        let Some(run) = check("recovery", &format!("ddn/{file}")) else {
            return;
        };
        let text = read(&format!("ddn/{file}")).unwrap();
        let unfinished =
            text.matches("status: RECOVERING").count() + text.matches("status: WAITING").count();
        assert_eq!(
            (run.alarms().len(), run.findings().len()),
            (unfinished, unfinished),
            "{file}"
        );
    }
}

#[test]
fn unhealthy_devices_in_one_record_or_two() {
    for file in [
        "ddn/unknown-unhealthy-host.txt",
        "ddn/unknown-unhealthy-host-two-records.txt",
    ] {
        let Some(run) = check("health", file) else {
            return;
        };
        assert_eq!(
            run.findings(),
            ["12", "14", "16"].map(|index| format!("critical health n1 lustre-OST00{index}"))
        );
    }
}

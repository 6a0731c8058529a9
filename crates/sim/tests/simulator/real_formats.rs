//! The simulated servers' lines, compared with those of real servers.

use std::collections::BTreeSet;

use lltop_sim::{Cluster, Scenario, Spec, Version};

const RELEASES: [(Version, &str); 2] = [(Version::V2_15, "2.15.8"), (Version::V2_17, "2.17.0")];

fn simulated(version: Version, host: &str, patterns: &[&str]) -> String {
    let cluster = Cluster::new(Spec {
        version,
        ..Spec::new(Scenario::Steady, 1)
    });
    let mut out = Vec::new();
    cluster
        .get_param(host, patterns, 5.0, &mut out)
        .expect("a known host");
    String::from_utf8_lossy(&out).into_owned()
}

fn real(path: &str) -> Option<String> {
    let bytes = std::fs::read(lltop_testkit::lab_capture(path)?).expect("a capture");
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A job record's lines, with each digit replaced by a space.
fn first_record(text: &str) -> Vec<String> {
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("- job_id:"))
        .skip(1);
    let counters = lines
        .take_while(|line| line.starts_with("  "))
        .filter(|line| line.contains('{'));
    let blank = |line: &str| {
        line.split(", hist")
            .next()
            .unwrap_or(line)
            .replace(char::is_numeric, " ")
    };
    counters.map(blank).collect()
}

#[test]
fn job_records_have_the_real_lines_in_the_real_order_and_widths() {
    for (version, capture) in [
        (Version::V2_15, "2.15.8/09-dom/00"),
        (Version::V2_16, "2.16.1/01-write64-read32/01"),
        (Version::V2_17, "2.17.0/05-jobstats/01"),
    ] {
        for host in ["mds1", "oss1"] {
            let Some(real) = real(&format!("{capture}/{host}/job_stats.txt")) else {
                return;
            };
            let ours = first_record(&simulated(version, host, &["*.*.job_stats"]));
            assert!(ours.len() >= 15);
            assert_eq!(ours, first_record(&real), "{capture} {host}");
        }
    }
}

#[test]
fn every_line_of_a_stats_file_has_the_shape_of_a_real_one() {
    let shapes = |text: &str| -> BTreeSet<String> {
        let shape = |line: &str| {
            let parts: Vec<&str> = line
                .split(char::is_numeric)
                .filter(|it| !it.is_empty())
                .collect();
            parts.join("0")
                + if line.ends_with(char::is_numeric) {
                    "0"
                } else {
                    ""
                }
        };
        text.lines()
            .filter(|line| !line.contains('='))
            .map(shape)
            .collect()
    };
    for (version, release) in RELEASES {
        let file = |name| real(&format!("{release}/04-lock-pingpong/01/oss1/{name}.txt"));
        let Some((exports, targets)) = file("exports").zip(file("targets")) else {
            return;
        };
        let patterns = [
            "*.*.exports.*.*stats",
            "obdfilter.*.stats",
            "ost.OSS.*.stats",
        ];
        let ours = shapes(&simulated(version, "oss1", &patterns));
        assert!(ours.len() >= 15);
        let real = shapes(&(exports + &targets));
        assert_eq!(
            Vec::from_iter(ours.difference(&real)),
            Vec::<&String>::new(),
            "{release}"
        );
    }
}

/// The lines of `text` without their digits and spacing, and without the target's name.
fn words_by_line(text: &str) -> BTreeSet<String> {
    let words = |line: &str| {
        line.replace("labfs", "demo")
            .replace(|it: char| it.is_numeric() || it == ' ', "")
    };
    text.lines().map(words).collect()
}

#[test]
fn disk_and_thread_parameters_have_the_lines_of_real_ones() {
    let file = |name| real(&format!("2.16.1/21-hog-and-victim/03/oss1/{name}.txt"));
    let Some((brw_stats, threads)) = file("brw_stats").zip(file("threads")) else {
        return;
    };
    let ours = simulated(Version::V2_16, "oss1", &["osd-*.*.brw_stats"]);
    let headings = |text: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|it| it.contains("cum %"))
                .map(String::from),
        )
    };
    assert_eq!(headings(&ours), headings(&brw_stats));
    assert!(words_by_line(&ours).is_subset(&words_by_line(&brw_stats)));

    let ours = simulated(
        Version::V2_16,
        "oss1",
        &["*.*.*.threads_*", "osd-*.*.{nonrotational,mntdev,fstype}"],
    );
    let real = threads.lines().filter(|line| !line.contains("ldlm_cbd"));
    let real = Vec::from_iter(real)
        .join("\n")
        .replace("/dev/vdb", "/dev/sda")
        .replace("/dev/vdc", "/dev/sdb");
    assert_eq!(words_by_line(&ours), words_by_line(&real));
}

//! Real Lustre under known workloads, on machines so slow that most of its loads are trivial.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::names::Names;
use lltop_model::observation::{Observation, ObservationKind};
use lltop_output::wording::Wording;

use crate::who;

const C1: &str = "192.0.2.101@tcp";

fn message(finding: &Observation) -> String {
    Wording::new(&Names::default()).message(finding)
}

/// The findings of each step, as if it had taken `1 / faster` of the time.
fn findings(
    scenario: &str,
    steps: std::ops::RangeInclusive<u32>,
    faster: f64,
) -> Option<Vec<Vec<Observation>>> {
    let folder = lltop_testkit::lab_capture(scenario)?;
    Some(findings_in(&folder, steps, faster))
}

fn findings_in(
    folder: &std::path::Path,
    steps: std::ops::RangeInclusive<u32>,
    faster: f64,
) -> Vec<Vec<Observation>> {
    let hasten = |frame: &mut Frame| {
        for entry in frame
            .clients
            .deltas
            .iter_mut()
            .chain(&mut frame.jobs.deltas)
        {
            let span_s = &mut Arc::make_mut(&mut entry.delta).span_s;
            *span_s = span_s.map(|seconds| seconds / faster);
        }
    };
    let frames = crate::judged(
        steps
            .map(|step| folder.join(format!("{step:02}")))
            .collect(),
        hasten,
    );
    frames
        .iter()
        .map(|frame| frame.results.findings.clone())
        .collect()
}

#[test]
fn trivial_loads_have_no_findings() {
    let scenarios = [
        ("2.15.8/01-idle", 1),
        ("2.17.0/01-idle", 1),
        ("2.15.8/02-write64-read32", 3),
        ("2.17.0/02-write64-read32", 3),
        ("2.15.8/03-metadata-storm", 13),
        ("2.17.0/10-steady-mixed", 11),
    ];
    for (scenario, last) in scenarios {
        // A reduced copy could hide a false finding, so this reads the full captures.
        let Some(lab) = lltop_testkit::shared("lab") else {
            return;
        };
        let steps = findings_in(&lab.join(scenario), 0..=last, 1.0);
        assert_eq!(steps.len(), last as usize);
        assert_eq!(steps.concat(), [], "{scenario}");
    }
}

#[test]
fn at_a_real_pace_each_phase_of_the_storm_is_the_clients_and_never_the_mdss() {
    let Some(steps) = findings("2.15.8/03-metadata-storm", 0..=6, 100.0) else {
        return;
    };
    assert_eq!(steps[1], [], "dropping locks is no storm");
    for (step, operation) in [
        (0, "mostly close, mknod and open"),
        (2, "getattr"),
        (3, "rename"),
        (4, "mkdir"),
        (5, "unlink"),
    ] {
        let [storm] = steps[step].as_slice() else {
            panic!("{:#?}", steps[step])
        };
        assert_eq!(storm.kind, ObservationKind::MetadataStorm);
        assert_eq!(who(storm)[0], Some(C1));
        assert_eq!(storm.place_ids(), ["labfs-MDT0000"]);
        assert!(message(storm).contains(operation), "{}", message(storm));
    }
}

#[test]
fn two_appenders_fight_on_both_versions_and_a_watcher_does_not() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(steps) = findings(&format!("{version}/04-lock-pingpong"), 0..=2, 1.0) else {
            return;
        };
        let [fight] = steps[0].as_slice() else {
            panic!("{version}: {:#?}", steps[0])
        };
        assert_eq!(fight.kind, ObservationKind::LockContention);
        assert_eq!(fight.place_ids(), ["labfs-OST0001"]);
        assert_eq!(who(fight)[0], None, "neither is more to blame");
        assert_eq!(
            message(fight).contains(": 192.0.2.101@tcp and 192.0.2.102@tcp waited"),
            version != "2.17.0",
            "{}",
            message(fight)
        );
        assert_eq!(steps[1], []);
    }
}

#[test]
fn only_true_contention_is_a_fight_at_any_pace() {
    let scenarios = [
        ("05a-lock-fight-append", 3, Some(("5007", "labfs-OST0001"))),
        ("05f-lock-fight-dom", 2, Some(("5017", "labfs-MDT0000"))),
        ("05c-shared-directory", 2, None),
        ("05e-one-writer-no-fight", 3, None),
    ];
    for (scenario, last, expected) in scenarios {
        for faster in [1.0, 100.0] {
            let Some(steps) = findings(&format!("2.16.1/{scenario}"), 0..=last, faster) else {
                return;
            };
            for step in steps {
                let fight = step
                    .iter()
                    .find(|it| it.kind == ObservationKind::LockContention);
                let named = fight.map(|it| (who(it)[1].unwrap_or(""), it.places[0].id()));
                assert_eq!(named, expected, "{scenario}: {step:#?}");
            }
        }
    }
}

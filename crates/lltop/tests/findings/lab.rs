//! Real Lustre under known workloads, on machines so slow that most of its loads are trivial.

use std::ops::RangeInclusive;
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::names::Names;
use lltop_model::observation::{Observation, ObservationKind, RuleResults};
use lltop_output::wording::Wording;

use crate::who;

const C1: &str = "192.0.2.101@tcp";

fn message(finding: &Observation) -> String {
    Wording::new(&Names::default()).message(finding)
}

/// The findings of each step, as if it had taken `1 / faster` of the time.
fn findings(
    scenario: &str,
    steps: RangeInclusive<u32>,
    faster: f64,
) -> Option<Vec<Vec<Observation>>> {
    Some(
        results(scenario, steps, faster)?
            .into_iter()
            .map(|it| it.findings)
            .collect(),
    )
}

fn results(scenario: &str, steps: RangeInclusive<u32>, faster: f64) -> Option<Vec<RuleResults>> {
    let folder = lltop_testkit::lab_capture(scenario)?;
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
    let frames = crate::evaluated(
        steps
            .map(|step| folder.join(format!("{step:02}")))
            .collect(),
        hasten,
    );
    Some(frames.iter().map(|frame| frame.results.clone()).collect())
}

#[test]
fn each_phase_of_a_harmless_storm_is_a_remark_on_the_client() {
    let Some(steps) = results("2.15.8/03-metadata-storm", 0..=6, 20.0) else {
        return;
    };
    assert!(steps.iter().all(|it| it.findings.is_empty()), "{steps:#?}");
    let steps = Vec::from_iter(steps.into_iter().map(|it| it.remarks));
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
fn two_appenders_contend_on_both_versions_and_a_watcher_does_not() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(steps) = findings(&format!("{version}/04-lock-pingpong"), 0..=2, 1.0) else {
            return;
        };
        let [contention] = steps[0].as_slice() else {
            panic!("{version}: {:#?}", steps[0])
        };
        assert_eq!(contention.kind, ObservationKind::LockContention);
        assert_eq!(contention.place_ids(), ["labfs-OST0001"]);
        assert_eq!(who(contention)[0], None, "neither is more to blame");
        assert_eq!(
            message(contention).contains(": 192.0.2.101@tcp and 192.0.2.102@tcp waited"),
            version != "2.17.0",
            "{}",
            message(contention)
        );
        assert_eq!(steps[1], []);
    }
}

#[test]
fn only_true_contention_is_reported_at_any_rate() {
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
                let contention = step
                    .iter()
                    .find(|it| it.kind == ObservationKind::LockContention);
                let named = contention.map(|it| (who(it)[1].unwrap_or(""), it.places[0].id()));
                assert_eq!(named, expected, "{scenario}: {step:#?}");
            }
        }
    }
}

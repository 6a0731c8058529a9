//! On real Lustre, only clients count as evicted.

use std::collections::BTreeSet;

use lltop_testkit::lab_capture;
use lltop_testkit::run::list;

use crate::replay;

/// Each eviction as `TARGET MESSAGE`, from the readings of one server or, with `""`, of all.
fn evictions(scenario: &str, steps: &[u32], server: &str) -> Option<Vec<String>> {
    let folder = lab_capture(&format!("2.16.1/{scenario}"))?;
    let reading = |step: &u32| folder.join(format!("{step:02}/{server}"));
    let frames = replay(&Vec::from_iter(steps.iter().map(reading)), "");
    let events = frames.iter().flat_map(|frame| list(frame, "events"));
    let evictions = events.filter(|event| event["kind"] == "eviction");
    let said = evictions.map(|it| format!("{} {}", it["target"], it["message"]).replace('"', ""));
    Some(BTreeSet::from_iter(said).into_iter().collect())
}

#[test]
fn a_hard_failover_evicts_no_client() {
    for (steps, server) in [
        (&[0, 1, 2, 3, 4, 5][..], ""),
        (&[0, 5], ""),
        (&[2, 3], ""),
        (&[2, 3], "mds1"),
    ] {
        let Some(found) = evictions("10b-failover-power-off", steps, server) else {
            return;
        };
        assert!(found.is_empty(), "{steps:?} {server}: {found:?}");
    }
}

#[test]
fn real_evictions_are_reported() {
    for server in ["", "oss2"] {
        let Some(found) = evictions("12-evict", &[0, 1, 2], server) else {
            return;
        };
        assert_eq!(found, ["labfs-OST0003 evicted 1 client"], "{server}");
    }
    assert_eq!(
        evictions("17-client-frozen", &[0, 1, 2], "").unwrap(),
        ["MDT0000", "MDT0001", "OST0001"].map(|it| format!("labfs-{it} evicted 1 client"))
    );
}

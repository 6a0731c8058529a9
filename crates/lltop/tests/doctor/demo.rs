//! `lltop demo doctor` finds the faults that the simulator was given, and no others.

use lltop_testkit::run::lltop;

use crate::cluster::Run;

#[test]
fn every_fault_of_the_story() {
    let run = Run::of(&mut lltop("demo doctor --format json"));
    let mut expected = [
        "critical hang n01 -",
        "critical imports mds[1-2],n[01-63] demo-OST0004",
        "critical imports mds[1-2],n[01-63] demo-OST0005",
        "critical ost-fill n01 demo-OST0002",
        "warning changelog mds1 demo-MDT0000",
        "warning ena n31 eth0",
        "warning hang n05 -",
        "warning imports n17 demo-MDT0001",
        "warning kernel-log n17 demo-MDT0001",
        "warning mount-options n23 /demo",
        "warning mount-options n23 /demo",
        "warning ost-imbalance n01 demo",
        "warning quota mds1 user 1001 on demo",
        "warning tunables n52 osc.*.max_dirty_mb",
        "warning tunables n52 osc.*.max_dirty_mb",
        "warning versions n[40-41] Lustre",
    ];
    expected.sort_unstable();
    assert_eq!(run.alarms(), expected);
    assert_eq!(run.code, 2);
    assert_eq!(Run::of(&mut lltop("demo doctor --check nonsense")).code, 3);
}

//! Faults of an MDS, in the formats of Lustre's source.

use crate::cluster::Cluster;

#[test]
fn the_mds_view_of_the_osts() {
    let cluster = Cluster::new();
    let node = cluster.node("mds1");
    for (index, state, status, count) in [
        (0, "FULL", 0, 20000),
        (1, "FULL", -28, 20000),
        (2, "FULL", 0, 0),
        (3, "DISCONN", -11, 20000),
    ] {
        let device = format!("osp.fs-OST000{index}-osc-MDT0000");
        node.params(&format!("{device}.state=\ncurrent_state: {state}\n{device}.prealloc_status={status}\n{device}.max_create_count={count}"));
    }
    let run = cluster.json("mds1 --check imports");
    assert_eq!(
        run.findings(),
        [
            "critical imports mds1 fs-OST0003",
            "warning imports mds1 fs-OST0001"
        ]
    );
    assert_eq!(run.list("notes")[0]["subject"], "fs-OST0002");
}

#[test]
fn a_dedicated_mgs_is_not_asked_for_what_only_other_roles_have() {
    let cluster = Cluster::new();
    cluster.node("mgs").params(
        "version=2.15.8\njobid_var=disable\nhealth_check=healthy\ndevices=\n  \
         0 UP osd-ldiskfs MGS-osd MGS-osd_UUID 4\n  1 UP mgs MGS MGS 8",
    );
    let osd = "osd-ldiskfs.fs-OST0000";
    cluster.node("oss1").params(&format!(
        "obdfilter.fs-OST0000.num_exports=1\n{osd}.kbytestotal=100\n{osd}.kbytesfree=90\n{osd}.kbytesavail=90"
    ));
    let findings = cluster.json("mgs oss1").findings();
    for check in [
        "recovery",
        "tunables",
        "quota",
        "hang",
        "hsm",
        "changelog",
        "ost-fill",
    ] {
        let about_mgs = format!("unknown {check} mgs");
        assert!(
            !findings.iter().any(|line| line.starts_with(&about_mgs)),
            "{findings:?}"
        );
    }
    assert_eq!(cluster.json("mgs --check ost-fill").code, 3);
}

#[test]
fn an_mds_that_shows_neither_devices_nor_quotas_may_be_the_master() {
    let cluster = Cluster::new();
    cluster.node("mds1").params("mdt.fs-MDT0000.num_exports=1");
    let findings = cluster.json("mds1").findings();
    assert!(
        findings.contains(&"unknown quota mds1 -".to_owned()),
        "{findings:?}"
    );
}

#[test]
fn hsm_coordinators() {
    let cluster = Cluster::new();
    let node = cluster.node("mds1");
    let agent = "uuid=a archive_id=ANY requests=[current:0 ok:1 errors:0]";
    for (index, control, agents, statuses) in [
        (0, "stopped", "", "SUCCEED"),
        (1, "disabled", agent, ""),
        (2, "enabled", "", "WAITING"),
        (3, "enabled", agent, "WAITING SUCCEED WAITING"),
        (4, "enabled", agent, "WAITING STARTED"),
    ] {
        let mdt = format!("mdt.fs-MDT000{index}");
        let actions = statuses
            .split_whitespace()
            .map(|status| format!("lrh=[type=1] action=ARCHIVE status={status} data=[]\n"));
        node.params(&format!(
            "{mdt}.hsm_control={control}\n{mdt}.hsm.agents=\n{agents}\n{mdt}.hsm.actions=\n{}",
            String::from_iter(actions)
        ));
    }
    let run = cluster.json("mds1 --check hsm");
    assert_eq!(
        run.says("2 waiting").findings(),
        [
            "critical hsm mds1 fs-MDT0002",
            "warning hsm mds1 fs-MDT0001",
            "warning hsm mds1 fs-MDT0003"
        ]
    );
}

#[test]
fn an_idle_changelog_reader_without_lag_is_no_fault() {
    let cluster = Cluster::new();
    cluster.node("mds1").params(
        "mdd.fs-MDT0000.changelog_users=\ncurrent_index: 9000\nID index (idle) mask\n\
         cl1 8990 (3)\ncl2-audit 120 (86400) mask=MARK\ncl3 9000 (86400)",
    );
    let run = cluster.json("mds1 --check changelog");
    assert_eq!(
        run.says("cl2-audit is 8880 records behind").findings(),
        ["warning changelog mds1 fs-MDT0000"]
    );
}

#[test]
fn everyones_quota_on_the_master() {
    let cluster = Cluster::new();
    let records = [
        (1, 10, 0),
        (2, 950, 0),
        (3, 1500, 4_000_000_000_u64),
        (4, 1500, 1000),
        (5, 2000, 0),
    ]
    .map(|(id, granted, time)| {
        format!(
            "- id: {id}\n  limits: {{ hard: 2000, soft: 1000, granted: {granted}, time: {time} }}\n"
        )
    });
    cluster.node("mds1").params(&format!(
        "mdt.fs-MDT0000.num_exports=1\nqmt.fs-QMT0000.md-0x0.glb-prj=\nglobal_pool0_md_prj\n{}",
        records.concat()
    ));
    let expected = [
        ("critical", 4),
        ("critical", 5),
        ("warning", 2),
        ("warning", 3),
    ]
    .map(|(severity, id)| format!("{severity} quota mds1 project {id} on fs"));
    assert_eq!(
        cluster
            .json("mds1 --check quota")
            .says("950 files granted")
            .findings(),
        expected
    );
}

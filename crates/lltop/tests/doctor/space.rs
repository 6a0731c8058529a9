//! Fill, imbalance and inodes, on made-up sizes.

use crate::cluster::{Cluster, INSTANCE, NONE};

/// Each OST's used and available KiB.
pub fn df(fs: &str, osts: &[(u64, u64)]) -> String {
    let rows = osts.iter().enumerate().map(|(index, (used, available))| {
        format!(
            "{fs}-OST{index:04x}_UUID {} {used} {available} 0% /{fs}[OST:{index}]\n",
            used + available
        )
    });
    format!(
        "UUID 1K-blocks Used Available Use% Mounted on\n{}\nfilesystem_summary: 2 1 1 50% /{fs}\n",
        String::from_iter(rows)
    )
}

fn client_of(osts: &[(u64, u64)]) -> Cluster {
    let cluster = Cluster::new();
    cluster
        .node("c1")
        .mounts("fs")
        .answers("lfs df", &df("fs", osts));
    cluster
}

#[test]
fn thresholds_are_inclusive_and_configurable() {
    let cluster = client_of(&[(749, 251), (750, 250), (900, 100)]);
    let run = cluster.json("c1 --check ost-fill");
    assert_eq!(
        run.findings(),
        [
            "critical ost-fill c1 fs-OST0002",
            "warning ost-fill c1 fs-OST0001"
        ]
    );
    assert_eq!(run.says("75.0% full, 250 KiB available").code, 2);

    cluster.configure("[doctor]\nfill_warning_percent = 80\nfill_critical_percent = 95.5\n");
    let run = cluster.json("c1 --check ost-fill");
    assert_eq!(
        (run.findings(), run.code),
        (vec!["warning ost-fill c1 fs-OST0002".to_owned()], 1)
    );

    cluster.configure("[doctor]\naccept = ['ost-fill:fs-OST*']\n");
    assert_eq!(
        cluster
            .json("c1 --check ost-fill")
            .says("accepted in the configuration")
            .code,
        0
    );
}

#[test]
fn the_allocators_rule_compares_available_bytes() {
    let judge = |osts: &[(u64, u64)]| client_of(osts).json("c1 --check ost-imbalance");
    assert_eq!(
        judge(&[(90, 10), (92, 8)]).says("20% less").findings(),
        ["warning ost-imbalance c1 fs"]
    );
    assert_eq!(judge(&[(10, 90), (24, 76)]).findings(), NONE);
    assert_eq!(judge(&[(0, 100), (0, 200)]).code, 1);
    let spread = judge(&[(10, 100), (100, 100)]);
    assert!(
        !spread
            .says("a spread of more than 20 points")
            .stdout
            .contains("round-robin")
    );
}

#[test]
fn pools_are_judged_apart() {
    let cluster = client_of(&[(10, 90), (11, 89), (50, 50), (70, 30)]);
    cluster.node("c1").params(&format!(
        "lov.fs-clilov-{INSTANCE}.pools.flash=\nfs-OST0000_UUID\nfs-OST0001_UUID\n\
         lov.fs-clilov-{INSTANCE}.pools.disk=\nfs-OST0002_UUID\nfs-OST0003_UUID"
    ));
    assert_eq!(
        cluster.json("c1 --check ost-imbalance").findings(),
        ["warning ost-imbalance c1 fs.disk"]
    );
}

#[test]
fn a_target_that_lfs_df_leaves_out_is_unknown() {
    let cluster = client_of(&[(1, 99)]);
    let active = (0..3).map(|index| {
        format!(
            "osc.fs-OST000{index}-osc-{INSTANCE}.active={}\n",
            u8::from(index != 2)
        )
    });
    cluster.node("c1").params(&String::from_iter(active));
    let run = cluster.json("c1 --check ost-fill");
    assert_eq!(
        (run.findings(), run.code),
        (vec!["unknown ost-fill c1 fs-OST0001".to_owned()], 3)
    );
}

#[test]
fn a_table_that_was_cut_short_is_not_ok() {
    let cluster = client_of(&[(1, 99)]);
    cluster.node("c1").file("lfs df", "rc", "137\n");
    assert_eq!(cluster.json("c1 --check ost-fill").says("hung").code, 3);
}

#[test]
fn each_file_system_is_asked_of_one_client() {
    let cluster = Cluster::new();
    for (name, fs) in [("c1", "a"), ("c2", "a"), ("c3", "b")] {
        cluster
            .node(name)
            .mounts(fs)
            .answers("lfs df", &df(fs, &[(80, 20)]));
    }
    assert_eq!(
        cluster.json("c[1-3] --check ost-fill").findings(),
        [
            "warning ost-fill c1 a-OST0000",
            "warning ost-fill c3 b-OST0000"
        ]
    );
    assert!(
        !cluster
            .node("c2")
            .calls()
            .iter()
            .any(|call| call.starts_with("lfs"))
    );
}

#[test]
fn servers_tell_their_own_fill_and_inodes() {
    let cluster = Cluster::new();
    let figures = [
        "kbytestotal=1000",
        "kbytesfree=240",
        "kbytesavail=190",
        "filestotal=100",
        "filesfree=5",
    ];
    let figures = figures.map(|figure| format!("osd-zfs.fs-MDT0000.{figure}\n"));
    cluster
        .node("mds1")
        .params("mdt.fs-MDT0000.num_exports=3")
        .params(&figures.concat());
    let run = cluster.json("mds1 --check ost-fill,inodes");
    run.says("80.0% full").says("95.0% of its inodes");
    assert_eq!(
        run.findings(),
        [
            "critical inodes mds1 fs-MDT0000",
            "warning ost-fill mds1 fs-MDT0000"
        ]
    );
}

#[test]
fn a_server_whose_sizes_cannot_be_read_is_unknown_beside_one_that_is_fine() {
    let cluster = Cluster::new();
    let figures = ["kbytestotal=10", "kbytesfree=9", "kbytesavail=9"]
        .map(|figure| format!("osd-zfs.fs-OST0000.{figure}\n"));
    cluster
        .node("oss1")
        .params("obdfilter.fs-OST0000.num_exports=3")
        .params(&figures.concat());
    cluster
        .node("oss2")
        .params("obdfilter.fs-OST0001.num_exports=3");
    assert_eq!(
        cluster.json("oss[1-2] --check ost-fill").findings(),
        ["unknown ost-fill oss2 -"]
    );
    assert_eq!(
        cluster.json("oss1 --check ost-imbalance").findings(),
        ["unknown ost-imbalance oss1 -"]
    );
}

#[test]
fn files_leave_a_full_ost_by_its_uuid_and_without_blocking_or_losing_writes() {
    let cluster = client_of(&[(10, 990), (950, 50)]);
    for check in ["ost-fill", "ost-imbalance"] {
        let run = cluster.json(&format!("c1 --check {check}"));
        run.says("--ost fs-OST0001_UUID")
            .says("`lfs migrate --non-block FILE`");
        assert!(!run.stdout.contains("lfs_migrate"));
    }
}

//! The figures that come through ssh are exact.

use lltop_testkit::run::summed;
use lltop_testkit::sshd::route;
use lltop_testkit::{Programs, lab_capture};

use crate::site::{MIB, expect_bytes, lltop, server, set, watch, written};

const C1: &str = "192.0.2.101@tcp";

#[test]
fn a_server_that_is_killed_is_named_and_its_return_makes_no_spike() {
    let (Some(oss1), Some(mut oss2)) = (server(written(0, 5000)), server(written(1, 5000))) else {
        return;
    };
    let programs = Programs::default();
    route(&programs, &[("oss1", &oss1), ("oss2", &oss2)]);
    let mut watch = watch(&mut lltop(&programs), "oss[1-2]");
    watch.until_complete();

    oss2.kill();
    set(&oss1, written(0, 5003));
    watch.until_all(|frames| {
        let frame = frames.last().unwrap();
        let is_refused = frame["servers"][1]["error"]
            .as_str()
            .is_some_and(|error| error.contains("ssh: Connection refused"));
        is_refused
            && frame["complete"] == false
            && summed(frames, "client", C1, "write_bytes") == 3 * MIB
    });

    set(&oss2, written(1, 5007));
    oss2.restart();
    expect_bytes(&mut watch, C1, "write_bytes", 10 * MIB);
    // On a busy machine, jobs, health and the kernel log may each get a connection of their own.
    let logins = oss1.log().matches("Accepted publickey").count();
    assert!((1..=4).contains(&logins), "{logins}");
}

#[test]
fn a_mount_point_leads_to_the_bytes_of_the_lab() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(lab) = lab_capture(version) else {
            return;
        };
        let capture = |step: &str, host: &str| {
            let folder = lab.join("02-write64-read32").join(step).join(host);
            ["exports.txt", "targets.txt"]
                .map(|file| std::fs::read_to_string(folder.join(file)).unwrap())
                .concat()
        };
        let hosts = ["mds1", "oss1", "oss2"];
        let [Some(mds1), Some(oss1), Some(oss2)] = hosts.map(|host| server(capture("00", host)))
        else {
            return;
        };
        let programs = Programs::lab_client(&lab.join("12-client-healthy/02/c1"));
        route(
            &programs,
            &[
                ("192.0.2.10", &mds1),
                ("192.0.2.21", &oss1),
                ("192.0.2.22", &oss2),
            ],
        );

        let mut watch = watch(&mut lltop(&programs), "/mnt/labfs");
        watch.until_complete();
        for (host, sshd) in hosts.into_iter().zip([&mds1, &oss1, &oss2]) {
            set(sshd, capture("01", host));
        }
        expect_bytes(&mut watch, C1, "write_bytes", 64 * MIB);
        expect_bytes(&mut watch, "192.0.2.102@tcp", "read_bytes", 32 * MIB);
    }
}

/// The captures pass faster than they were made, so the server's clock seems to step as well.
#[test]
fn real_job_statistics_give_the_same_bytes_with_and_without_the_filter() {
    let Some(lab) = lab_capture("2.17.0/05-jobstats") else {
        return;
    };
    let capture = |step: &str| {
        let files = ["exports.txt", "targets.txt", "job_stats.txt"];
        files
            .map(|file| std::fs::read(lab.join(step).join("oss1").join(file)).unwrap())
            .concat()
    };
    for reduce in ["always", "never"] {
        let Some(oss1) = server(capture("01")) else {
            return;
        };
        let programs = Programs::default();
        route(&programs, &[("oss1", &oss1)]);
        let mut watch = watch(
            lltop(&programs).args(["--by", "job", "--reduce", reduce]),
            "oss1",
        );
        watch.until_complete();
        for (step, job, bytes) in [
            ("02", "4242", 8 * MIB),
            ("03", "5000", 8 * MIB),
            ("04", "bad\\xFF\\xFEutf", 61_440),
            ("06", "7777", MIB),
        ] {
            set(&oss1, capture(step));
            watch.until_all(|frames| summed(frames, "job", job, "write_bytes") == bytes);
        }
        assert!(
            watch
                .frames
                .iter()
                .all(|frame| !frame["notices"].to_string().contains("awk"))
        );
    }
}

#[test]
fn a_target_that_is_being_mounted_costs_no_answer() {
    let Some(sshd) = server(written(0, 1)) else {
        return;
    };
    let lctl = std::fs::read_to_string(sshd.remote.folder().join("lctl")).unwrap();
    // EINPROGRESS, which `kbytesfree` gives meanwhile.
    sshd.remote.add("lctl", &lctl.replace("exit 2", "exit 115"));
    let mut watch = watch(&mut lltop(&sshd.local), "oss1");
    watch.until_complete();
    set(&sshd, written(0, 4));
    expect_bytes(&mut watch, C1, "write_bytes", 3 * MIB);
}

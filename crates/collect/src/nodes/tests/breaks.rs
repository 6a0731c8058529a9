//! Wraps, resets, restarts, devices that come and go, and names meant to confuse.

use proptest::prelude::*;

use super::*;

fn disk(before: &str, after: &str) -> Sample {
    pair(
        Subsystem::Disk,
        &[("/proc/diskstats", before)],
        &[("/proc/diskstats", after)],
    )
}

#[test]
fn a_time_that_wraps_at_32_bits_keeps_its_true_gain() {
    let sample = disk(
        "8 0 sda 100 0 800 4294967290 0 0 0 0 0 4294967000 4294967295",
        "8 0 sda 110 0 880 34 0 0 0 0 0 704 1999",
    );
    let read = ["await_ms", "util_pct", "queue"].map(|name| get(&sample, "sda", name));
    assert_eq!(read, [Some(4.0), Some(50.0), Some(1.0)]);
}

#[test]
fn a_reset_makes_all_rates_of_that_device_unknown() {
    for after in [
        "8 0 sda 5 0 9000 70000 0 0 0 0 0 70000 70000",
        "8 0 sda 200 0 9000 1 0 0 0 0 0 1 1",
    ] {
        let sample = disk("8 0 sda 100 0 800 60000 0 0 0 0 0 60000 60000", after);
        assert!(
            Subsystem::Disk
                .columns()
                .all(|column| get(&sample, "sda", column.metric().name).is_none())
        );
        assert!(cause(&sample).contains("reset"));
    }
    let wrapped = [
        "eth0: 4294967000 9 0 0 0 0 0 0 9 9 0 0",
        "eth0: 200 10 0 0 0 0 0 0 9 9 0 0",
    ];
    let sample = pair(
        Subsystem::Net,
        &[("/proc/net/dev", wrapped[0])],
        &[("/proc/net/dev", wrapped[1])],
    );
    assert_eq!(get(&sample, "eth0", "rx_bytes_per_s"), None);
}

#[test]
fn a_plugged_in_device_has_no_rate_until_it_is_read_twice() {
    let sample = disk(
        "8 0 sda 1 0 8 1 0 0 0 0 0 1 1\n8 16 sdb 1 0 8 1 0 0 0 0 0 1 1\n8 32 sdc 1 0 8 1 0 0 0 0 0 1 1",
        "8 0 sda 3 0 8 1 0 0 0 0 0 1 1\n65 0 sdc 9000 0 8 1 0 0 0 0 0 1 1\n8 48 sdd 9000 0 8 1 0 0 0 0 0 1 1",
    );
    assert_eq!(items(&sample), ["sda", "sdc", "sdd"]);
    assert_eq!(
        ["sda", "sdc", "sdd"].map(|name| get(&sample, name, "reads_per_s")),
        [Some(1.0), None, None]
    );
}

#[test]
fn a_restart_is_seen_even_where_every_counter_rose() {
    let net = |bytes: u64| format!("eth0: {bytes} 0 0 0 0 0 0 0 0 0 0 0");
    for (boot, uptime_s) in [("b", 500.0), ("a", 20.0)] {
        let mut reader = NodeReader::new(&[Subsystem::Net]);
        let mut take = |boot, uptime_s, bytes| {
            reader
                .take(
                    &response(boot, uptime_s, &[("/proc/net/dev", &net(bytes))]),
                    0.0,
                )
                .unwrap()
        };
        take("a", 100.0, 10);
        let restarted = take(boot, uptime_s, 1 << 40);
        assert_eq!(get(&restarted, "eth0", "rx_bytes_per_s"), None);
        assert!(cause(&restarted).contains("restarted"));
        let next = take(boot, uptime_s + 1.0, (1 << 40) + 7);
        assert_eq!(
            (get(&next, "eth0", "rx_bytes_per_s"), cause(&next)),
            (Some(7.0), "")
        );
    }
}

#[test]
fn io_wait_may_fall_but_a_cpu_going_offline_gives_no_shares() {
    let before = [("/proc/stat", "cpu  0 0 0 100 50 0 0 0\ncpu0 1\ncpu1 1")];
    let fell = pair(
        Subsystem::Cpu,
        &before,
        &[("/proc/stat", "cpu  100 0 0 205 45 0 0 0\ncpu0 1\ncpu1 1")],
    );
    assert_eq!(
        [get(&fell, "", "busy_pct"), get(&fell, "", "iowait_pct")],
        [Some(50.0), Some(0.0)]
    );
    let offline = pair(
        Subsystem::Cpu,
        &before,
        &[("/proc/stat", "cpu  100 0 0 9000 50 0 0 0\ncpu0 1")],
    );
    assert_eq!(
        [get(&offline, "", "busy_pct"), get(&offline, "", "cpus")],
        [None, Some(1.0)]
    );
}

#[test]
fn odd_process_names_are_only_names() {
    for name in [
        "a) R 1 (b",
        "two\nlines",
        "\n=lctl\n",
        "",
        ") ",
        "\x1b[2J",
        "x\n/proc/uptime:1",
    ] {
        let sample = pair(
            Subsystem::Process,
            &[("/proc/7/stat", &process_stat(7, "renamed", 0, 0, 5))],
            &[("/proc/7/stat", &process_stat(7, name, 100, 0, 5))],
        );
        assert_eq!(get(&sample, &format!("{name}[7]"), "cpu_pct"), Some(50.0));
    }
}

#[test]
fn a_new_process_counts_from_zero_only_if_it_began_in_the_interval() {
    let sample = pair(
        Subsystem::Process,
        &[("/proc/7/stat", &process_stat(7, "old", 10, 0, 5))],
        &[
            ("/proc/7/stat", &process_stat(7, "reused", 100, 0, 10_050)),
            ("/proc/8/stat", &process_stat(8, "unseen", 9999, 0, 5)),
        ],
    );
    assert_eq!(
        [
            get(&sample, "reused[7]", "cpu_pct"),
            get(&sample, "unseen[8]", "cpu_pct")
        ],
        [Some(50.0), None]
    );
}

#[test]
fn a_parent_is_not_charged_with_the_io_of_a_child_that_it_reaps() {
    let sample = pair(
        Subsystem::Process,
        &[
            ("/proc/7/stat", &process_stat(7, "sh", 0, 0, 5)),
            ("/proc/7/io", "rchar: 0\nwchar: 0"),
        ],
        &[
            ("/proc/7/stat", &process_stat(7, "sh", 0, 90, 5)),
            ("/proc/7/io", "rchar: 0\nwchar: 99999999999"),
        ],
    );
    assert_eq!(get(&sample, "sh[7]", "process_write_bytes_per_s"), None);
}

#[test]
fn what_a_node_lacks_has_a_cause_and_no_rows() {
    for source in Subsystem::ALL {
        let sample = once(source, &[]);
        assert!(
            items(&sample).is_empty() && !cause(&sample).is_empty(),
            "{source:?}"
        );
    }
    assert!(
        NodeReader::new(&[Subsystem::Cpu])
            .take(b"Welcome!\n", 0.0)
            .is_none()
    );
}

#[test]
fn a_slow_lctl_is_timed_by_its_counters_or_else_by_the_uptime_after_it() {
    let written = |second: u64, bytes: u64| {
        format!(
            "llite.fs-ffff.stats=\nsnapshot_time {second}.0 secs.nsecs\nwrite_bytes 1 samples [bytes] 1 1 {bytes} 1"
        )
    };
    // It starts 4 s late, ends 4 s late, or starts late while the clock steps by an hour.
    for (second, bytes) in [(506, 7000), (502, 3000), (4106, 7000)] {
        let sample = super::pair(
            Subsystem::Lustre,
            &[("=lctl", &written(500, 1000)), ("=uptime", "100.10 0.00")],
            &[
                ("=lctl", &written(second, bytes)),
                ("=uptime", "106.10 0.00"),
            ],
        );
        let rate = super::get(&sample, "fs", "lustre_write_bytes_per_s");
        assert_eq!(
            (rate.map(f64::round), sample.span_s),
            (Some(1000.0), Some(2.0))
        );
    }
}

#[test]
fn sudo_is_asked_once_and_its_refusal_is_remembered() {
    let mut reader = NodeReader::new(&[Subsystem::Slab, Subsystem::Lustre]);
    assert_eq!(reader.script().text().matches("lltop_root").count(), 2);
    let warning = [("=lctl", "sudo: unable to open log file")];
    reader.take(&response("a", 0.5, &warning), 0.0);
    assert_eq!(reader.script().text().matches("lltop_root").count(), 2);
    let no = "sudo: a password is required\nlltop-sudo-attempt monitor /usr/sbin/lctl";
    reader.take(
        &response("a", 1.0, &[("=slabinfo", no), ("=lctl", no)]),
        0.0,
    );
    assert!(!reader.script().text().contains("lltop_root"));
    let sample = reader.take(&response("a", 2.0, &[]), 0.0).unwrap();
    assert_eq!(
        cause(&sample),
        "only root may read it; sudo: a password is required"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn damaged_responses_never_panic_or_give_negative_rates(
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[0-9]{1,21}|[ :()\n=-]|é|"), 1..60),
        is_server: bool,
    ) {
        use lltop_sim::{Cluster, Outcome, Scenario, Spec};
        let cluster = Cluster::new(Spec::new(Scenario::Steady, 1));
        let mut reader = NodeReader::new(&Subsystem::ALL);
        for step in 0..3 {
            let script = reader.script().text();
            let host = if is_server { "oss1" } else { "n01" };
            let Outcome::Ended { stdout: mut text, .. } = cluster.respond(host, &script, f64::from(step)) else {
                panic!("{host} is up");
            };
            for (at, new) in damage.iter().filter(|_| step == 1) {
                let at = at.index(text.len());
                text.splice(at..=at, new.bytes());
            }
            for section in reader.take(&text, f64::from(step)).iter().flat_map(|sample| &sample.sections) {
                let rates = section.source.columns().filter(|column| column.metric().name.ends_with("s_per_s"));
                for column in rates {
                    prop_assert!(section.rows().all(|row| row.get(column).is_none_or(|rate| rate >= 0.0)));
                }
            }
        }
    }
}

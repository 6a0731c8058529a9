//! Each source puts each metric in its column, in its unit.

use super::*;

#[test]
fn cpu_counts_guest_time_once() {
    let stat = |times, events: u64| {
        format!(
            "cpu  {times}\ncpu0 1\ncpu1 1\nintr {events} 3 4\nctxt {}",
            events * 3
        )
    };
    let load = ("/proc/loadavg", "0.34 0.40 0.23 1/83 1186");
    let sample = pair(
        Subsystem::Cpu,
        &[("/proc/stat", &stat("0 0 0 0 0 0 0 0 0 0", 0)), load],
        &[
            ("/proc/stat", &stat("100 20 40 160 60 4 8 8 50 0", 1000)),
            load,
        ],
    );
    assert_row(
        &sample,
        "",
        &[
            ("busy_pct", 45.0),
            ("user_pct", 30.0),
            ("system_pct", 10.0),
            ("irq_pct", 3.0),
            ("iowait_pct", 15.0),
            ("steal_pct", 2.0),
            ("load1", 0.34),
            ("interrupts_per_s", 500.0),
            ("context_switches_per_s", 1500.0),
            ("cpus", 2.0),
        ],
    );
}

#[test]
fn memory_is_in_bytes() {
    let text = "MemTotal: 100 kB\nMemFree: 10 kB\nMemAvailable: 30 kB\nSwapCached: 1 kB\nCached: 20 kB\nSwapTotal: 9 kB\nSwapFree: 5 kB\nDirty: 2 kB\nSlab: 7 kB";
    let kib = [
        ("used_bytes", 70.0),
        ("total_bytes", 100.0),
        ("free_bytes", 10.0),
        ("available_bytes", 30.0),
        ("cache_bytes", 20.0),
        ("dirty_bytes", 2.0),
        ("slab_bytes", 7.0),
        ("swap_used_bytes", 4.0),
    ];
    assert_row(
        &once(Subsystem::Memory, &[("/proc/meminfo", text)]),
        "",
        &kib.map(|(name, kib)| (name, kib * 1024.0)),
    );
}

#[test]
fn slab_and_buddy_use_the_page_size_of_the_node() {
    let text = "slabinfo - version: 2.1\n# name <active_objs> : tunables <limit> : slabdata <active_slabs>\nvvp_thread_kmem       20     28    552   14    2 : tunables    0    0    0 : slabdata      2      3      0";
    for path in ["/proc/slabinfo", "=slabinfo"] {
        let sample = once(Subsystem::Slab, &[(path, text)]);
        assert_eq!(items(&sample), ["vvp_thread_kmem"]);
        assert_row(
            &sample,
            "vvp_thread_kmem",
            &[
                ("slab_size_bytes", 6.0 * 65536.0),
                ("slab_used_bytes", 11040.0),
                ("slab_objects", 20.0),
                ("slab_object_bytes", 552.0),
            ],
        );
    }
    let sample = once(
        Subsystem::Buddy,
        &[(
            "/proc/buddyinfo",
            "Node 1, zone   Normal   200  8  4  3  1  0  0  0  1  1 0 \nNode 1, zone DMA 96 0 0 0 2",
        )],
    );
    assert_eq!(get(&sample, "1/DMA", "fragmented_pct"), Some(75.0));
    assert_row(
        &sample,
        "1/Normal",
        &[
            ("fragmented_pct", 25600.0 / 1040.0),
            ("zone_free_bytes", 1040.0 * 65536.0),
            ("order0_blocks", 200.0),
            ("order1_3_blocks", 15.0),
            ("order4_8_blocks", 2.0),
            ("order9_up_blocks", 1.0),
        ],
    );
}

#[test]
fn disks_leave_out_partitions_and_devices_never_used() {
    let all = |fields: &str| {
        let names = [
            "sda",
            "sda1",
            "nvme0n1",
            "nvme0n1p2",
            "nvme0n10",
            "dm-1",
            "dm-10",
        ];
        String::from_iter(names.map(|name| format!("8 0 {name} {fields}\n")))
            + "7 0 loop0 0 0 0 0 0 0 0 0 0 0 0"
    };
    let sample = pair(
        Subsystem::Disk,
        &[("/proc/diskstats", &all("0 0 0 0 0 0 0 0 0 0 0"))],
        &[(
            "/proc/diskstats",
            &all("10 1 80 100 30 1 400 300 2 500 3000"),
        )],
    );
    assert_eq!(
        items(&sample),
        ["sda", "nvme0n1", "nvme0n10", "dm-1", "dm-10"]
    );
    assert_row(
        &sample,
        "sda",
        &[
            ("await_ms", 10.0),
            ("util_pct", 25.0),
            ("queue", 1.5),
            ("read_bytes_per_s", 20480.0),
            ("write_bytes_per_s", 102400.0),
            ("reads_per_s", 5.0),
            ("writes_per_s", 15.0),
        ],
    );
}

#[test]
fn network_counters_may_touch_the_colon() {
    let sample = pair(
        Subsystem::Net,
        &[("/proc/net/dev", "  eth0: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0")],
        &[(
            "/proc/net/dev",
            " face |bytes\n  eth0:2000 20 2 4 9 9 9 9 6000 60 8 16 9 9 9 9",
        )],
    );
    assert_row(
        &sample,
        "eth0",
        &[
            ("rx_bytes_per_s", 1000.0),
            ("tx_bytes_per_s", 3000.0),
            ("rx_packets_per_s", 10.0),
            ("tx_packets_per_s", 30.0),
            ("errors_per_s", 5.0),
            ("drops_per_s", 10.0),
        ],
    );
}

#[test]
fn infiniband_data_is_in_words_and_a_stuck_counter_is_unknown() {
    let names = [
        "port_rcv_data",
        "port_xmit_data",
        "port_rcv_packets",
        "port_xmit_packets",
        "port_rcv_errors",
        "port_xmit_discards",
        "symbol_error",
    ];
    let paths = names.map(|name| format!("/sys/class/infiniband/mlx5_0/ports/1/counters/{name}"));
    let port = |values: [&'static str; 7]| {
        let counters = paths.iter().map(String::as_str).zip(values);
        Vec::from_iter(counters.chain([(
            "/sys/class/infiniband/mlx5_0/ports/1/rate",
            "2.5 Gb/sec (1X SDR)",
        )]))
    };
    let sample = pair(
        Subsystem::Ib,
        &port(["0"; 7]),
        &port(["100", "200", "10", "20", "2", "4", "8"]),
    );
    assert_row(
        &sample,
        "mlx5_0:1",
        &[
            ("ib_rx_bytes_per_s", 200.0),
            ("ib_tx_bytes_per_s", 400.0),
            ("ib_rx_packets_per_s", 5.0),
            ("ib_tx_packets_per_s", 10.0),
            ("ib_errors_per_s", 7.0),
            ("ib_link_gbit_per_s", 2.5),
        ],
    );
    let stuck = once(
        Subsystem::Ib,
        &port(["4294967295", "1", "1", "1", "1", "1", "1"]),
    );
    assert_eq!(get(&stuck, "mlx5_0:1", "ib_rx_bytes_per_s"), None);
    assert!(cause(&stuck).contains("stuck"));
}

#[test]
fn tcp_sockets_and_inodes() {
    let snmp = |values| {
        format!(
            "Tcp: MaxConn ActiveOpens PassiveOpens CurrEstab InSegs OutSegs RetransSegs InErrs OutRsts\nTcp: -1 {values}"
        )
    };
    let sample = pair(
        Subsystem::Tcp,
        &[("/proc/net/snmp", &snmp("0 0 9 0 0 0 0 0"))],
        &[("/proc/net/snmp", &snmp("2 4 7 100 200 8 10 12"))],
    );
    assert_row(
        &sample,
        "",
        &[
            ("tcp_retransmits_per_s", 4.0),
            ("tcp_in_per_s", 50.0),
            ("tcp_out_per_s", 100.0),
            ("tcp_opens_per_s", 3.0),
            ("tcp_resets_per_s", 6.0),
            ("tcp_errors_per_s", 5.0),
            ("tcp_established", 7.0),
        ],
    );
    let sample = once(
        Subsystem::Sockets,
        &[(
            "/proc/net/sockstat",
            "sockets: used 38\nTCP: inuse 1 orphan 2 tw 3 alloc 9 mem 227\nUDP: inuse 4 mem 0",
        )],
    );
    assert_row(
        &sample,
        "",
        &[
            ("sockets", 38.0),
            ("tcp_sockets", 1.0),
            ("tcp_time_wait", 3.0),
            ("tcp_orphans", 2.0),
            ("udp_sockets", 4.0),
        ],
    );
    let sample = once(
        Subsystem::Inodes,
        &[
            ("/proc/sys/fs/inode-nr", "35298\t20092"),
            ("/proc/sys/fs/dentry-state", "27029\t24100\t45"),
            ("/proc/sys/fs/file-nr", "979\t0\t99999"),
        ],
    );
    assert_row(
        &sample,
        "",
        &[
            ("inodes", 35298.0),
            ("dentries", 27029.0),
            ("unused_dentries", 24100.0),
            ("open_files", 979.0),
        ],
    );
}

#[test]
fn nfs_adds_versions_three_and_four() {
    let sample = pair(
        Subsystem::Nfs,
        &[
            ("/proc/net/rpc/nfs", "rpc 0 0 0"),
            ("/proc/net/rpc/nfsd", "rpc 0 0"),
        ],
        &[
            (
                "/proc/net/rpc/nfs",
                "rpc 200 2 0\nproc3 22 1 1 1 1 1 1 20 40 1\nproc4 69 1 4 8 1",
            ),
            ("/proc/net/rpc/nfsd", "rpc 50 1"),
        ],
    );
    assert_row(
        &sample,
        "",
        &[
            ("nfs_calls_per_s", 100.0),
            ("nfs_reads_per_s", 12.0),
            ("nfs_writes_per_s", 24.0),
            ("nfs_retransmits_per_s", 1.0),
            ("nfsd_calls_per_s", 25.0),
        ],
    );
}

#[test]
fn a_process_has_its_owner_memory_and_io() {
    let status = ("/proc/7/status", "Uid:\t1000\t0\t0\t0\nVmRSS:\t    8 kB");
    let sample = pair(
        Subsystem::Process,
        &[
            ("/proc/7/stat", &process_stat(7, "dd", 0, 0, 5)),
            status,
            ("/proc/7/io", "rchar: 0\nwchar: 0"),
        ],
        &[
            ("/proc/7/stat", &process_stat(7, "dd", 300, 0, 5)),
            status,
            ("/proc/7/io", "rchar: 20\nwchar: 60"),
        ],
    );
    assert_row(
        &sample,
        "dd[7]",
        &[
            ("cpu_pct", 150.0),
            ("rss_bytes", 8192.0),
            ("process_read_bytes_per_s", 10.0),
            ("process_write_bytes_per_s", 30.0),
            ("major_faults_per_s", 15.0),
            ("threads", 3.0),
            ("uid", 1000.0),
        ],
    );
}

#[test]
fn a_chip_shows_its_hottest_real_sensor() {
    let sample = once(
        Subsystem::Thermal,
        &[
            ("/sys/class/hwmon/hwmon10/name", "coretemp"),
            ("/sys/class/hwmon/hwmon10/temp1_input", "-5000"),
            ("/sys/class/hwmon/hwmon2/name", "coretemp"),
            ("/sys/class/hwmon/hwmon2/temp1_input", "61000"),
            ("/sys/class/hwmon/hwmon2/temp2_input", "64500"),
            ("/sys/class/hwmon/hwmon2/temp3_input", "255000"),
            ("/sys/class/hwmon/hwmon3/name", "power_meter"),
            ("/sys/class/thermal/thermal_zone0/type", "acpitz"),
            ("/sys/class/thermal/thermal_zone0/temp", "27800"),
        ],
    );
    let read = Vec::from_iter(
        items(&sample)
            .into_iter()
            .map(|item| (item, get(&sample, item, "temp_celsius").unwrap())),
    );
    assert_eq!(
        read,
        [("coretemp", 64.5), ("coretemp#2", -5.0), ("acpitz", 27.8)]
    );
}

#[test]
fn lustre_adds_the_mounts_of_a_file_system_and_counts_new_lines_from_zero() {
    let mounts = |lines: &str| {
        String::from_iter(["7b000", "7c000"].map(|instance| {
        format!("llite.lab-fs-ffff888005b{instance}.stats=\nsnapshot_time 1798173757.888107705 secs.nsecs\n{lines}")
    }))
    };
    let busy = "read_bytes 2 samples [bytes] 1 99 100 5\nwrite_bytes 4 samples [bytes] 1 99 300 5\nread 2 samples [usecs] 1 9 10 5\n\
                open 7 samples [usecs] 1 9 10 5\ngetattr 9 samples [regs]\ncreate 3 samples [regs]\nmknod 3 samples [regs]\nunlink 2 samples [regs]\n";
    let sample = pair(
        Subsystem::Lustre,
        &[("=lctl", &mounts(""))],
        &[("=lctl", &mounts(busy))],
    );
    assert_row(
        &sample,
        "lab-fs",
        &[
            ("lustre_write_bytes_per_s", 300.0),
            ("lustre_read_bytes_per_s", 100.0),
            ("lustre_writes_per_s", 4.0),
            ("lustre_reads_per_s", 2.0),
            ("lustre_opens_per_s", 7.0),
            ("lustre_getattrs_per_s", 9.0),
            ("lustre_changes_per_s", 5.0),
        ],
    );
}

#[test]
fn lnet_reads_with_its_value_on_either_line() {
    let sample = pair(
        Subsystem::Lnet,
        &[("=lctl", "stats=0 0 0 0 0 0 0 0 0 0 0")],
        &[("=lctl", "stats=\n8 82 2 10 20 30 4 1000 2000 3000 224")],
    );
    assert_row(
        &sample,
        "",
        &[
            ("lnet_tx_bytes_per_s", 500.0),
            ("lnet_rx_bytes_per_s", 1000.0),
            ("lnet_routed_bytes_per_s", 1500.0),
            ("lnet_sends_per_s", 5.0),
            ("lnet_receives_per_s", 10.0),
            ("lnet_drops_per_s", 2.0),
            ("lnet_errors_per_s", 1.0),
            ("lnet_messages", 8.0),
        ],
    );
}

#[test]
fn real_client_counters_give_the_load_that_was_run() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(lab) = lltop_testkit::lab_capture(&format!("{version}/02-write64-read32")) else {
            return;
        };
        let mut steps = Vec::from_iter(
            std::fs::read_dir(lab)
                .unwrap()
                .map(|entry| entry.unwrap().path().join("c1/llite_stats.txt")),
        );
        steps.retain(|path| path.exists());
        steps.sort();
        let [first, last] =
            [&steps[0], steps.last().unwrap()].map(|path| std::fs::read_to_string(path).unwrap());
        let sample = pair(Subsystem::Lustre, &[("=lctl", &first)], &[("=lctl", &last)]);
        assert_eq!(
            get(&sample, "labfs", "lustre_write_bytes_per_s"),
            Some(f64::from(64 << 20) / 2.0)
        );
    }
}

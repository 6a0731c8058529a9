//! Forms that neither the fixtures nor the simulator have.

pub const ALL: [(&str, &[&str]); 6] = [
    (
        "flags",
        &[
            "2027-01-14 03:00\n04:30",
            "2026-10-25T02:30:00+02:00\nnow",
            "yesterday\ntoday",
            "-2h\n10m ago",
            "1h30m",
            "0.5",
            "user!=10*",
            "item=sd?",
            "util_pct",
            "'my jobs' --all",
            "%j:%u:%H\n4242:1000:n001",
            "%j?%.9e.%u\ndd.1000",
            "données\n日本語\u{202e}\x1b[31m❤\u{fe0f}",
        ],
    ),
    (
        "framing",
        &[
            "motd\nM begin -\nM begin a\none\ntwM status 2\noops\nM end\nM status 0\n\nM end\n",
            "M begin -\r\none\r\nM status 1\r\nsudo: a password is required\r\nM end\r\n",
            "M begin -\nM status 1\nSorry, user a is not allowed to execute '/sbin/lctl' as root on b.\nM end\n",
            "M begin -\nM status 127\nsh: lctl: not found\nM end\n",
            "M begin -\none\nM pause\n",
        ],
    ),
    (
        "hosts",
        &[
            "# servers\n[9,4-5]@kfi oss[01-03]\n2001:db8::[1-2]@TCP0 mds1\n",
            "<37|36_1|ann|1000|RUNNING|n[08-10],gpu1|(null)|>a|b\n",
            "n1 7.pbs ann\nn[2-3] 8 1001\n",
        ],
    ),
    (
        "layouts",
        &[
            "-E 1M -L mdt -E 1.5G -c 4 -S 4MiB -E -1 -C -2 -i 0x3",
            "/a: (0x00000009) exists archived, archive_id:1",
            "file: /a, type: readonly, flags: 0 [0x2:0x1:0x0]",
        ],
    ),
    (
        "commands",
        &[
            "route:\n  - net: o2ib1\n    gateway: 192.0.2.1@tcp\n    state: down\n",
            "extents  calls % cum% | calls % cum%\nPID: 8\n1M - 2M+: 0 0 0 | 8 100 100\n",
            "pcc:\n  -\n    pccpath: /mnt/pcc\n",
            "UUID bytes Used Available Use%\nfs-OST0000_UUID 1.5T 3.0G 1.4T 1% /fs[OST:0] D\n",
        ],
    ),
    (
        "klog",
        &[
            "[  12.345678] Lustre: fs-OST0001-osc-ffff0000: Connection to fs-OST0001 (at 192.0.2.3@tcp)\n was lost\n[  12.4] Lustre: Skipped 3 previous similar messages\n",
            "4,416,1180564083,-;LustreError: 11-0: fs-MDT0000-mdc-ffff0000: operation ldlm_enqueue to node 192.0.2.1@tcp failed: rc = -107\n",
            "n1: [Fri Jan 15 07:00:00 2027] LNetError: 1:0:(a.c:1:f()) LBUG\n",
            "<4>1 2027-01-15T07:00:00.5+01:00 n1 kernel - - - Lustre: Evicted from MGS\n",
            "Jan 15 07:00:00 n1 kernel: message repeated 2 times: [ Lustre: Failing over fs-OST0000]\n",
            r#"{"MESSAGE":"Lustre: LBUG","_HOSTNAME":"n1","__REALTIME_TIMESTAMP":"1799990000000000"}"#,
            "{\n\"events\": [\n{\"timestamp\": 1799990000000, \"message\": \"LNet: LBUG\"}\n]}\n",
            "[[{\"field\":\"@message\",\"value\":[76,117,115,116,114,101,58]}]]\n",
            "timestamp,message,logStream\n2027-01-15 07:00:00,\"Lustre: LBUG\",n1\n",
            "EVENTS\t1\t2\tn1\tLustre: LBUG\t1799990000000\n",
        ],
    ),
];

//! Forms that neither the fixtures nor the simulator have.

pub const ALL: [(&str, &[&str]); 8] = [
    (
        "processes",
        &[
            "=node\nx86_64\nself/stack:[<0>] a\n7/cwd:/mnt/a\n7/fd/3:/mnt/a/b\u{1}c\n\
             7/mountinfo:27 1 288:1 / /mnt/a rw - lustre 192.0.2.10@tcp:/labfs rw\n\
             7/cgroup:0::/system.slice/slurmstepd.scope/job_42/step_0\n\
             =first\nuptime:100.00 0.00\n\
             7/stat:7 (a) S 1 1 1 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 500 0\n\
             7/io:rchar: 10\n7/io:wchar: 0\n7/task/7/status:Uid:\t1001\t0\t0\t0\n\
             7/task/7/status:voluntary_ctxt_switches:\t5\n7/fdinfo/3:pos:\t0\n7/fdinfo/3:mnt_id:\t27\n\
             7/task/7/wchan:wait_woken\n7/task/7/stack:[ptlrpc]\n7/task/7/syscall:1 0x3\n\
             =last\nuptime:102.00 0.00\n\
             7/stat:7 (a) S 1 1 1 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 500 0\n\
             7/io:rchar: 10\n7/io:wchar: 8192\n7/task/7/status:voluntary_ctxt_switches:\t2005\n\
             7/fdinfo/3:pos:\t8192\n=commands\n7/cmdline:dd\0of=b\0\n7/environ:SLURM_JOB_ID=42\n=end\n",
            "mdt.labfs-MDT0000.exports.192.0.2.101@tcp.open_files=\n[0x200000401:0x1:0x0]\n\
             mdt.labfs-MDT0000.exports.192.0.2.102@tcp.open_files=[0x200000401:0x1:0x0]\n",
        ],
    ),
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
            "lltop-load-20270115T080000Z-00000000-1.mcap",
            "/var/lib/kubelet/pods/a-1/volumes/b",
            "'my jobs' --all",
            "%j:%u:%H\n4242:1000:n001",
            "%j?%.9e.%u\ndd.1000",
            "données\n日本語\u{202e}\x1b[31m❤\u{fe0f}",
            "lltop -i 0.5 -s read --by job,user --timeout 5 -l ann --remote-shell 'rsh' oss1",
            "lltop export --listen :9723 --record d --max-size 20G --keep 30d --rotate 1h oss1",
            "lltop demo export --listen [::1]:9723 --top 5",
            "lltop stripe --size 1G -E 1M -L mdt -E -1 -c 4 --start -1 --osts 8 --ost-bw 500M",
            "lltop doctor --check lnet,ena --wait 2s n1",
            "servers = ['oss[1-2]']\nuser = 'ann'\nremote_shell = 'ssh -J \"a b\"'\ntimeout = 1.5\n",
            "timeout = '2m'\nreduce = 'auto'\nfanout = 8\n[fs.a]\nmount = '~/a'\nnid_map = 'map'\n",
            "[nid_map]\n'[1-2]@kfi' = 'oss[1-2]'\n",
            "[doctor]\nspread_points = 20\ndevices_warning = 7\naccept = ['ena:*']\n",
        ],
    ),
    (
        "request",
        &[
            "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.2,*/*;q=0.1",
            "deflate, gzip; q=0\ntext/plain",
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
            "M begin -\nM status 1\nsudo: sorry, you must have a tty\nlltop-sudo-attempt A /sbin/lctl\nM end\n",
            "ssh: connect to host a port 22: Connection refused\r\n",
            "channel 0: open failed: no route\nkex_exchange_identification: closed\n",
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
            "n1: /a\nn1: lmm_stripe_count: 1\nn2: lmm_stripe_count: 2\nn1: lmm_stripe_size: 65536\n",
            "/a: (0x00000009) exists archived, archive_id:1",
            "file: /a, type: readonly, flags: 0 [0x2:0x1:0x0]",
        ],
    ),
    (
        "commands",
        &[
            "route:\n  - net: o2ib1\n    gateway: 192.0.2.1@tcp\n    state: down\n",
            "extents  calls % cum% | calls % cum%\nPID: 8\n1M - 2M+: 0 0 0 | 8 100 100\n",
            "Pools from labfs:\nlabfs.flash\nPool: labfs.flash\nlabfs-OST0000_UUID\n",
            "osc.labfs-OST0000-osc-ffff000000000001.active=1\n\
             osc.labfs-OST0000-osc-ffff000000000001.kbytestotal=100\n\
             osc.labfs-OST0000-osc-ffff000000000001.kbytesfree=60\n\
             osc.labfs-OST0000-osc-ffff000000000001.kbytesavail=50\n",
            "pcc:\n  -\n    pccpath: /mnt/pcc\n",
            "UUID bytes Used Available Use%\nfs-OST0000_UUID 1.5T 3.0G 1.4T 1% /fs[OST:0] D\n",
        ],
    ),
    (
        "klog",
        &[
            "[  12.345678] Lustre: fs-OST0001-osc-ffff0000: Connection to fs-OST0001 (at 192.0.2.3@tcp)\n was lost\n[  12.4] Lustre: Skipped 3 previous similar messages\n",
            "lltop-clock 1800000000 50.5 9\n[ 1.0] LNet: LBUG\n\x0clltop-clock 1800000005 5.5 9\n[ 2.0] LNet: LBUG\n",
            "-----\nn[1-2] (2)\n-----\n[ 1.0] LNet: LBUG\n-----\nn3\n-----\nsnapshot_time 1.5\n",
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

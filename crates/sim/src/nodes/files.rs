//! The text of each file, laid out as the kernel and Lustre lay it out.

use super::{Node, Printer};

type Print = fn(&Node, &mut Printer);

/// Each printer, with the text by which a script asks for it.
pub const ALL: [(&str, Print); 18] = [
    ("getconf PAGESIZE", |_, out| out.file("page_size", 4096)),
    ("/proc/uptime", uptime),
    ("/proc/stat", cpu),
    ("/proc/meminfo", memory),
    ("/proc/slabinfo", slab),
    ("/proc/buddyinfo", buddy),
    ("/proc/diskstats", disks),
    ("/proc/net/dev", network),
    ("/sys/class/infiniband", infiniband),
    ("/proc/net/snmp", tcp),
    ("/proc/net/sockstat", sockets),
    ("/proc/net/rpc/nfs", nfs),
    ("/proc/sys/fs", inodes),
    ("/proc/[0-9]*/stat", processes),
    ("/sys/class/hwmon", thermal),
    ("echo =lctl", |_, out| out.0 += "=lctl\n"),
    ("llite.*.stats", llite),
    (" stats", lnet),
];

const CPUS: u64 = 16;
const MIB: f64 = 1_048_576.0;

fn uptime(node: &Node, out: &mut Printer) {
    out.file(
        "/proc/uptime",
        format!("{:.2} {:.2}", node.uptime_s, node.uptime_s * 1.6),
    );
    out.file(
        "/proc/sys/kernel/random/boot_id",
        format!("5a1e0c52-7d4b-4f0e-9c11-{:012x}", node.number),
    );
}

fn cpu(node: &Node, out: &mut Printer) {
    let [user, system, wait] =
        [(85.0, 1), (4.0, 2), (1.0, 3)].map(|(pct, salt)| node.counter(pct * CPUS as f64, salt));
    let idle = ((node.uptime_s * 100.0).round() as u64 * CPUS).saturating_sub(user + system + wait);
    let times = |share| {
        format!(
            "{} 0 {} {} {} 0 0 0 0 0",
            user / share,
            system / share,
            idle / share,
            wait / share
        )
    };
    out.file("/proc/stat", format!("cpu  {}", times(1)));
    for cpu in 0..CPUS {
        out.file("/proc/stat", format!("cpu{cpu} {}", times(CPUS)));
    }
    let (interrupts, switches) = (node.counter(17_000.0, 4), node.counter(9000.0, 5));
    out.file(
        "/proc/stat",
        format!("intr {interrupts} 264 9 0 0\nctxt {switches}\nprocesses 81234"),
    );
    out.file(
        "/proc/loadavg",
        format!("{:.2} 14.40 14.31 15/412 81234", node.about(14.5, 1)),
    );
}

fn memory(node: &Node, out: &mut Printer) {
    let total = 64_200.0 * MIB;
    let slab = caches(node).iter().map(|(_, _, bytes)| bytes).sum();
    let (programs, cache) = (node.about(24_000.0 * MIB, 10), node.about(9000.0 * MIB, 11));
    let free = total - slab - programs - cache;
    for (label, bytes) in [
        ("MemTotal:", total),
        ("MemFree:", free),
        ("MemAvailable:", free + cache),
        ("Cached:", cache),
        ("SwapCached:", 0.0),
        ("SwapTotal:", 0.0),
        ("SwapFree:", 0.0),
        ("Dirty:", node.about(200.0 * MIB, 12)),
        ("Slab:", slab),
    ] {
        out.file(
            "/proc/meminfo",
            format!("{label:<16}{:8.0} kB", bytes / 1024.0),
        );
    }
}

/// Name, object size and bytes held.
fn caches(node: &Node) -> [(&'static str, u64, f64); 6] {
    [
        (
            "ll_async_page",
            320,
            node.about(90.0 * MIB, 20) + node.leaked_bytes(),
        ),
        ("lustre_inode_cache", 1152, node.about(310.0 * MIB, 21)),
        ("ldlm_locks", 512, node.about(45.0 * MIB, 22)),
        ("dentry", 192, node.about(160.0 * MIB, 23)),
        ("radix_tree_node", 584, node.about(70.0 * MIB, 24)),
        ("kmalloc-1k", 1024, node.about(25.0 * MIB, 25)),
    ]
}

fn slab(node: &Node, out: &mut Printer) {
    out.file(
        "/proc/slabinfo",
        "slabinfo - version: 2.1\n# name            <active_objs> <num_objs> <objsize> <objperslab> <pagesperslab> : tunables <limit> <batchcount> <sharedfactor> : slabdata <active_slabs> <num_slabs> <sharedavail>",
    );
    for (name, size, bytes) in caches(node) {
        let (slabs, each) = (bytes as u64 / 8192, 8192 / size);
        let objects = slabs * each;
        out.file(
            "/proc/slabinfo",
            format!("{name:<17} {objects:6} {objects:6} {size:6} {each:4}    2 : tunables    0    0    0 : slabdata {slabs:6} {slabs:6}      0"),
        );
    }
}

fn buddy(node: &Node, out: &mut Printer) {
    let counts = (0..11).map(|order| format!("{:6.0} ", node.about(3500.0, 30 + order)));
    out.file(
        "/proc/buddyinfo",
        format!("Node 0, zone   Normal {}", String::from_iter(counts)),
    );
}

fn disks(node: &Node, out: &mut Printer) {
    for disk in 0..node.disks() {
        let salt = 100 + u64::from(disk);
        let (reads, writes) = (node.counter(40.0, salt), node.counter(60.0, salt));
        let millis = |requests: u64| (requests as f64 * node.wait_ms(disk)) as u64;
        let queued = millis(reads + writes);
        let busy = (queued / 2).min((node.uptime_s * 1000.0) as u64);
        // The kernel prints the times with 32 bits, so the slow disk's have wrapped.
        let [read_ms, write_ms, busy, queued] =
            [millis(reads), millis(writes), busy, queued].map(|ms| ms as u32);
        let (minor, letter) = (disk * 16, char::from(b'a' + disk));
        let (read, written) = (reads * 1024, writes * 1024);
        out.file(
            "/proc/diskstats",
            format!("   8 {minor:7} sd{letter} {reads} 0 {read} {read_ms} {writes} 0 {written} {write_ms} 1 {busy} {queued} 0 0 0 0 0 0"),
        );
    }
}

fn network(node: &Node, out: &mut Printer) {
    let (rx, tx) = (node.counter(2.0 * MIB, 40), node.counter(MIB, 41));
    out.file(
        "/proc/net/dev",
        format!(
            "Inter-|   Receive                                                |  Transmit\n face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed\n  eth0: {rx} {} 0 0 0 0 0 0 {tx} {} 0 0 0 0 0 0",
            rx / 1024,
            tx / 1024
        ),
    );
}

fn infiniband(node: &Node, out: &mut Printer) {
    let port = "/sys/class/infiniband/mlx5_0/ports/1";
    out.file(&format!("{port}/rate"), "100 Gb/sec (4X EDR)");
    let (rx, tx) = (node.counter(400.0 * MIB, 50), node.counter(600.0 * MIB, 51));
    for (name, value) in [
        ("port_rcv_data", rx / 4),
        ("port_xmit_data", tx / 4),
        ("port_rcv_packets", rx / 4096),
        ("port_xmit_packets", tx / 4096),
        ("port_rcv_errors", 0),
        ("port_xmit_discards", 2),
        ("symbol_error", 0),
    ] {
        out.file(&format!("{port}/counters/{name}"), value);
    }
}

fn tcp(node: &Node, out: &mut Printer) {
    let [opens, received, sent] =
        [(2.0, 60), (2000.0, 40), (1000.0, 41)].map(|(rate, salt)| node.counter(rate, salt));
    out.file(
        "/proc/net/snmp",
        format!("Tcp: RtoAlgorithm RtoMin RtoMax MaxConn ActiveOpens PassiveOpens AttemptFails EstabResets CurrEstab InSegs OutSegs RetransSegs InErrs OutRsts InCsumErrors\nTcp: 1 200 120000 -1 {opens} 12 0 9 14 {received} {sent} 31 0 19 0"),
    );
}

fn sockets(_: &Node, out: &mut Printer) {
    out.file(
        "/proc/net/sockstat",
        "sockets: used 212\nTCP: inuse 21 orphan 0 tw 3 alloc 24 mem 5\nUDP: inuse 6 mem 2",
    );
}

fn nfs(node: &Node, out: &mut Printer) {
    let (stats, reads, writes) = (
        node.counter(20.0, 70),
        node.counter(8.0, 71),
        node.counter(4.0, 72),
    );
    out.file(
        "/proc/net/rpc/nfs",
        format!("net 0 0 0 0\nrpc {} 0 0\nproc3 22 0 {stats} 0 0 0 0 {reads} {writes} 0 0 0 0 0 0 0 0 0 0 0 0 0 0", stats + reads + writes),
    );
}

fn inodes(node: &Node, out: &mut Printer) {
    out.file(
        "/proc/sys/fs/inode-nr",
        format!("{:.0}\t2009", node.about(280_000.0, 21)),
    );
    out.file(
        "/proc/sys/fs/dentry-state",
        format!("{:.0}\t410000\t45\t0\t6383\t0", node.about(870_000.0, 23)),
    );
    out.file("/proc/sys/fs/file-nr", "2976\t0\t9223372036854775807");
}

fn processes(node: &Node, out: &mut Printer) {
    for (pid, name, uid, cpu_pct, rss_mib, threads) in [
        (1, "systemd", 0, 0.1, 12.0, 1),
        (2210, "slurmd", 0, 0.3, 30.0, 4),
        (80_000 + node.number, "xhpl", 1000, 1360.0, 23_000.0, 16),
    ] {
        let (ticks, kib) = (
            node.counter(cpu_pct, 1),
            node.about(rss_mib * 1024.0, 10) as u64,
        );
        out.file(
            &format!("/proc/{pid}/stat"),
            format!("{pid} ({name}) S 1 {pid} {pid} 0 -1 4194304 104 0 0 0 {ticks} 0 0 0 20 0 {threads} 0 900 {} {}", kib * 2048, kib / 4),
        );
        out.file(
            &format!("/proc/{pid}/status"),
            format!("Uid:\t{uid}\t{uid}\t{uid}\t{uid}\nVmRSS:\t{kib:8} kB"),
        );
        let io = |per_pct: f64, salt| node.counter(cpu_pct * per_pct, salt);
        out.file(
            &format!("/proc/{pid}/io"),
            format!("rchar: {}\nwchar: {}", io(23_000.0, 80), io(38_000.0, 81)),
        );
    }
}

fn thermal(node: &Node, out: &mut Printer) {
    for socket in 0..2 {
        let chip = format!("/sys/class/hwmon/hwmon{socket}");
        out.file(&format!("{chip}/name"), "coretemp");
        out.file(
            &format!("{chip}/temp1_input"),
            node.celsius(socket) * 1000.0,
        );
        out.file(
            &format!("{chip}/temp2_input"),
            (node.celsius(socket) - 3.0) * 1000.0,
        );
    }
}

fn llite(node: &Node, out: &mut Printer) {
    let [reads, writes, opens, stats] = [(30.0, 80), (50.0, 81), (12.0, 82), (25.0, 83)]
        .map(|(rate, salt)| node.counter(rate, salt));
    out.0 += &format!(
        "llite.scratch-ffff888005b7b000.stats=\n\
         snapshot_time             {:.9} secs.nsecs\n\
         read_bytes                {reads} samples [bytes] 1048576 1048576 {}\n\
         write_bytes               {writes} samples [bytes] 1048576 1048576 {}\n\
         open                      {opens} samples [regs]\n\
         getattr                   {stats} samples [regs]\n",
        node.uptime_s,
        reads << 20,
        writes << 20
    );
}

fn lnet(node: &Node, out: &mut Printer) {
    let (sent, received) = (node.counter(50.0 * MIB, 81), node.counter(30.0 * MIB, 80));
    let messages = node.counter(200.0, 84);
    out.0 += &format!("stats=8 82 0 {messages} {messages} 0 1 {sent} {received} 0 224\n");
}

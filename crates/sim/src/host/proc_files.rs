//! Files of `/proc` and `/sys`, as `grep -H` prints them.

use std::fmt::Write;

use super::machine::{Machine, Transfers};
use crate::model::cluster::Cluster;
use crate::site::description::Host;

type Print = fn(&Machine, &mut Printer);

/// Each printer, with the text by which a script requests its files.
const PRINTERS: [(&str, Print); 16] = [
    ("getconf PAGESIZE", |_, out| out.file("page_size", 4096)),
    ("/proc/uptime", uptime),
    ("/proc/stat", cpu),
    ("/proc/meminfo", memory),
    ("/proc/slabinfo", slab),
    ("/proc/buddyinfo", buddy),
    ("/proc/diskstats", disks),
    ("/sys/fs/lustre/osd-ldiskfs", target_devices),
    ("/proc/net/dev", network),
    ("/sys/class/infiniband", infiniband),
    ("/proc/net/snmp", tcp),
    ("/proc/net/sockstat", sockets),
    ("/proc/net/rpc/nfs", nfs),
    ("/proc/sys/fs", inodes),
    ("/proc/[0-9]*/stat", processes),
    ("/sys/class/hwmon", thermal),
];

const MOUNT_STATS: &str = "llite.*.stats";
const CPUS: u64 = 16;
const MIB: f64 = 1_048_576.0;

#[derive(Default)]
struct Printer(String);

impl Printer {
    fn file(&mut self, path: &str, text: impl ToString) {
        for line in text.to_string().lines() {
            let _ = writeln!(self.0, "{path}:{line}");
        }
    }
}

impl Cluster {
    /// The files that `script` names, and then the Lustre and LNet counters if it requests them.
    pub(super) fn proc_files(&self, host: Host, name: &str, script: &str, now: f64) -> Vec<u8> {
        let (machine, mut out) = (Machine::new(self, host, now), Printer::default());
        for (_, print) in PRINTERS
            .iter()
            .filter(|(named_by, _)| script.contains(named_by))
        {
            print(&machine, &mut out);
        }
        let mut bytes = out.0.into_bytes();
        if script.contains("echo =lctl") {
            bytes.extend(b"=lctl\n");
            if script.contains(MOUNT_STATS) {
                // Writing to memory cannot fail, and a server just has no such parameter.
                let _ = self.get_param(name, &[MOUNT_STATS], now, &mut bytes);
            }
            if script.contains(" stats") {
                let Transfers {
                    received_bytes,
                    sent_bytes,
                    messages,
                } = machine.transfers();
                bytes.extend(format!("stats=8 82 0 {messages} {messages} 0 1 {sent_bytes} {received_bytes} 0 224\n").bytes());
            }
        }
        bytes
    }
}

fn uptime(host: &Machine, out: &mut Printer) {
    out.file(
        "/proc/uptime",
        format!("{:.2} {:.2}", host.uptime_s, host.uptime_s * 1.6),
    );
    out.file(
        "/proc/sys/kernel/random/boot_id",
        format!(
            "5a1e0c52-7d4b-4f0e-{:04x}-{:012x}",
            host.boot_count(),
            host.number
        ),
    );
}

fn cpu(host: &Machine, out: &mut Printer) {
    let [user, system, wait] =
        [(85.0, 1), (4.0, 2), (1.0, 3)].map(|(pct, salt)| host.counter(pct * CPUS as f64, salt));
    let idle = ((host.uptime_s * 100.0).round() as u64 * CPUS).saturating_sub(user + system + wait);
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
    let (interrupts, switches) = (host.counter(17_000.0, 4), host.counter(9000.0, 5));
    out.file(
        "/proc/stat",
        format!("intr {interrupts} 264 9 0 0\nctxt {switches}\nprocesses 81234"),
    );
    out.file(
        "/proc/loadavg",
        format!("{:.2} 14.40 14.31 15/412 81234", host.gauge(14.5, 1)),
    );
}

fn memory(host: &Machine, out: &mut Printer) {
    let total = 64_200.0 * MIB;
    let slab = caches(host).iter().map(|(_, _, bytes)| bytes).sum();
    let (programs, cache) = (host.gauge(24_000.0 * MIB, 10), host.gauge(9000.0 * MIB, 11));
    let free = total - slab - programs - cache;
    for (label, bytes) in [
        ("MemTotal:", total),
        ("MemFree:", free),
        ("MemAvailable:", free + cache),
        ("Cached:", cache),
        ("SwapCached:", 0.0),
        ("SwapTotal:", 0.0),
        ("SwapFree:", 0.0),
        ("Dirty:", host.gauge(200.0 * MIB, 12)),
        ("Slab:", slab),
    ] {
        out.file(
            "/proc/meminfo",
            format!("{label:<16}{:8.0} kB", bytes / 1024.0),
        );
    }
}

/// The name, object size and total bytes of each slab cache.
fn caches(host: &Machine) -> [(&'static str, u64, f64); 6] {
    [
        (
            "ll_async_page",
            320,
            host.gauge(90.0 * MIB, 20) + host.leaked_bytes(),
        ),
        ("lustre_inode_cache", 1152, host.gauge(310.0 * MIB, 21)),
        ("ldlm_locks", 512, host.gauge(45.0 * MIB, 22)),
        ("dentry", 192, host.gauge(160.0 * MIB, 23)),
        ("radix_tree_node", 584, host.gauge(70.0 * MIB, 24)),
        ("kmalloc-1k", 1024, host.gauge(25.0 * MIB, 25)),
    ]
}

fn slab(host: &Machine, out: &mut Printer) {
    out.file(
        "/proc/slabinfo",
        "slabinfo - version: 2.1\n# name            <active_objs> <num_objs> <objsize> <objperslab> <pagesperslab> : tunables <limit> <batchcount> <sharedfactor> : slabdata <active_slabs> <num_slabs> <sharedavail>",
    );
    for (name, size, bytes) in caches(host) {
        let (slabs, each) = (bytes as u64 / 8192, 8192 / size);
        let objects = slabs * each;
        out.file(
            "/proc/slabinfo",
            format!("{name:<17} {objects:6} {objects:6} {size:6} {each:4}    2 : tunables    0    0    0 : slabdata {slabs:6} {slabs:6}      0"),
        );
    }
}

fn buddy(host: &Machine, out: &mut Printer) {
    let counts = (0..11).map(|order| format!("{:6.0} ", host.gauge(3500.0, 30 + order)));
    out.file(
        "/proc/buddyinfo",
        format!("Node 0, zone   Normal {}", String::from_iter(counts)),
    );
}

fn disks(host: &Machine, out: &mut Printer) {
    for (index, disk) in host.disks().into_iter().enumerate() {
        let ([reads, writes], [read, written]) =
            (disk.requests, disk.bytes.map(|bytes| bytes / 512));
        let [read_us, write_us] = disk.time_us;
        // The kernel prints the times with 32 bits, so they wrap around.
        let [read_ms, write_ms, busy, queued] =
            [read_us, write_us, disk.busy_us, read_us + write_us].map(|us| (us / 1000) as u32);
        let (minor, name) = (index * 16, disk.name);
        out.file(
            "/proc/diskstats",
            format!("   8 {minor:7} {name} {reads} 0 {read} {read_ms} {writes} 0 {written} {write_ms} 1 {busy} {queued} 0 0 0 0 0 0"),
        );
    }
}

fn target_devices(host: &Machine, out: &mut Printer) {
    for (target, device) in host.ldiskfs_devices() {
        out.file(
            &format!("/sys/fs/lustre/osd-ldiskfs/{target}/mntdev"),
            format!("/dev/{device}"),
        );
    }
}

fn network(host: &Machine, out: &mut Printer) {
    let lustre = if host.has_infiniband() {
        Transfers::default()
    } else {
        host.transfers()
    };
    let rx = host.counter(2.0 * MIB, 40) + lustre.received_bytes;
    let tx = host.counter(MIB, 41) + lustre.sent_bytes;
    out.file(
        "/proc/net/dev",
        format!(
            "Inter-|   Receive                                                |  Transmit\n face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed\n  eth0: {rx} {} 0 0 0 0 0 0 {tx} {} 0 0 0 0 0 0",
            rx / 1024,
            tx / 1024
        ),
    );
}

fn infiniband(host: &Machine, out: &mut Printer) {
    if !host.has_infiniband() {
        return;
    }
    let port = "/sys/class/infiniband/mlx5_0/ports/1";
    let slowness = host.link_slowness();
    let rate = if slowness > 1.0 {
        "2.5 Gb/sec (1X SDR)"
    } else {
        "100 Gb/sec (4X EDR)"
    };
    out.file(&format!("{port}/rate"), rate);
    // The jobs' own messages share the link with Lustre.
    let rx = host.counter(400.0 * MIB / slowness, 50) + host.transfers().received_bytes;
    let tx = host.counter(600.0 * MIB / slowness, 51) + host.transfers().sent_bytes;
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

fn tcp(host: &Machine, out: &mut Printer) {
    let [opens, received, sent] =
        [(2.0, 60), (2000.0, 40), (1000.0, 41)].map(|(rate, salt)| host.counter(rate, salt));
    out.file(
        "/proc/net/snmp",
        format!("Tcp: RtoAlgorithm RtoMin RtoMax MaxConn ActiveOpens PassiveOpens AttemptFails EstabResets CurrEstab InSegs OutSegs RetransSegs InErrs OutRsts InCsumErrors\nTcp: 1 200 120000 -1 {opens} 12 0 9 14 {received} {sent} 31 0 19 0"),
    );
}

fn sockets(_: &Machine, out: &mut Printer) {
    out.file(
        "/proc/net/sockstat",
        "sockets: used 212\nTCP: inuse 21 orphan 0 tw 3 alloc 24 mem 5\nUDP: inuse 6 mem 2",
    );
}

fn nfs(host: &Machine, out: &mut Printer) {
    let (stats, reads, writes) = (
        host.counter(20.0, 70),
        host.counter(8.0, 71),
        host.counter(4.0, 72),
    );
    out.file(
        "/proc/net/rpc/nfs",
        format!("net 0 0 0 0\nrpc {} 0 0\nproc3 22 0 {stats} 0 0 0 0 {reads} {writes} 0 0 0 0 0 0 0 0 0 0 0 0 0 0", stats + reads + writes),
    );
}

fn inodes(host: &Machine, out: &mut Printer) {
    out.file(
        "/proc/sys/fs/inode-nr",
        format!("{:.0}\t2009", host.gauge(280_000.0, 21)),
    );
    out.file(
        "/proc/sys/fs/dentry-state",
        format!("{:.0}\t410000\t45\t0\t6383\t0", host.gauge(870_000.0, 23)),
    );
    out.file("/proc/sys/fs/file-nr", "2976\t0\t9223372036854775807");
}

fn processes(host: &Machine, out: &mut Printer) {
    for (pid, name, uid, cpu_pct, rss_mib, threads) in [
        (1, "systemd", 0, 0.1, 12.0, 1),
        (2210, "slurmd", 0, 0.3, 30.0, 4),
        (80_000 + host.number, "xhpl", 1000, 1360.0, 23_000.0, 16),
    ] {
        let (ticks, kib) = (
            host.counter(cpu_pct, 1),
            host.gauge(rss_mib * 1024.0, 10) as u64,
        );
        out.file(
            &format!("/proc/{pid}/stat"),
            format!("{pid} ({name}) S 1 {pid} {pid} 0 -1 4194304 104 0 0 0 {ticks} 0 0 0 20 0 {threads} 0 900 {} {}", kib * 2048, kib / 4),
        );
        out.file(
            &format!("/proc/{pid}/status"),
            format!("Uid:\t{uid}\t{uid}\t{uid}\t{uid}\nVmRSS:\t{kib:8} kB"),
        );
        let io = |per_pct: f64, salt| host.counter(cpu_pct * per_pct, salt);
        out.file(
            &format!("/proc/{pid}/io"),
            format!("rchar: {}\nwchar: {}", io(23_000.0, 80), io(38_000.0, 81)),
        );
    }
}

fn thermal(host: &Machine, out: &mut Printer) {
    for socket in 0..2 {
        let chip = format!("/sys/class/hwmon/hwmon{socket}");
        out.file(&format!("{chip}/name"), "coretemp");
        out.file(
            &format!("{chip}/temp1_input"),
            host.celsius(socket) * 1000.0,
        );
        out.file(
            &format!("{chip}/temp2_input"),
            (host.celsius(socket) - 3.0) * 1000.0,
        );
    }
}

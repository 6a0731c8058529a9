//! Every metric of every source. A source's rows hold their values in the order given here.

use super::metric::Combine::{Max, Mean, Never, Sum};
use super::metric::Measure::{
    Average, Bytes, BytesPerSecond, Celsius, Count, Id, Millis, PerSecond, Percent,
};
use super::metric::{Combine, Measure, Metric, OutlierMargin};
use super::subsystem::Subsystem;
use crate::units::MIB;

const GIB: f64 = 1024.0 * MIB;

const fn metric(
    name: &'static str,
    title: &'static str,
    measure: Measure,
    combine: Combine,
    outlier_margin: Option<OutlierMargin>,
    about: &'static str,
) -> Metric {
    Metric {
        name,
        title,
        measure,
        combine,
        outlier_margin,
        about,
    }
}

const fn by(by: f64, times: f64) -> Option<OutlierMargin> {
    Some(OutlierMargin { by, times })
}

const TRAFFIC: Option<OutlierMargin> = by(20.0 * MIB, 2.0);
const FAULTS: Option<OutlierMargin> = by(1.0, 3.0);

pub(super) fn metrics(source: Subsystem) -> &'static [Metric] {
    match source {
        Subsystem::Cpu => CPU,
        Subsystem::Memory => MEMORY,
        Subsystem::Slab => SLAB,
        Subsystem::Buddy => BUDDY,
        Subsystem::Disk => DISK,
        Subsystem::Net => NET,
        Subsystem::Ib => IB,
        Subsystem::Tcp => TCP,
        Subsystem::Sockets => SOCKETS,
        Subsystem::Nfs => NFS,
        Subsystem::Inodes => INODES,
        Subsystem::Process => PROCESS,
        Subsystem::Thermal => THERMAL,
        Subsystem::Lustre => LUSTRE,
        Subsystem::Lnet => LNET,
    }
}

#[rustfmt::skip]
const CPU: &[Metric] = &[
    metric("busy_pct", "BUSY%", Percent, Mean, by(30.0, 1.0), "Time of all CPUs that was neither idle nor I/O wait"),
    metric("user_pct", "USER%", Percent, Mean, by(30.0, 1.0), "In programs, niced ones and guests included"),
    metric("system_pct", "SYS%", Percent, Mean, by(15.0, 2.0), "In the kernel"),
    metric("irq_pct", "IRQ%", Percent, Mean, by(10.0, 2.0), "In hard and soft interrupts"),
    metric("iowait_pct", "WAIT%", Percent, Mean, by(10.0, 2.0), "Idle while waiting for I/O"),
    metric("steal_pct", "STEAL%", Percent, Mean, by(10.0, 2.0), "Taken by the hypervisor"),
    metric("load1", "LOAD", Average, Mean, by(4.0, 1.5), "Load average over a minute"),
    metric("interrupts_per_s", "INTR/s", PerSecond, Sum, by(20_000.0, 3.0), "Interrupts"),
    metric("context_switches_per_s", "CTXSW/s", PerSecond, Sum, by(50_000.0, 3.0), "Context switches"),
    metric("cpus", "CPUS", Count, Sum, by(1.0, 1.0), "CPUs online"),
];

#[rustfmt::skip]
const MEMORY: &[Metric] = &[
    metric("used_bytes", "USED", Bytes, Sum, by(4.0 * GIB, 2.0), "Total less available"),
    metric("total_bytes", "TOTAL", Bytes, Sum, by(GIB, 1.02), "Memory that the kernel can use"),
    metric("free_bytes", "FREE", Bytes, Sum, None, "Unused"),
    metric("available_bytes", "AVAIL", Bytes, Sum, by(2.0 * GIB, 3.0), "What programs could have without swapping"),
    metric("cache_bytes", "CACHE", Bytes, Sum, by(16.0 * GIB, 4.0), "Page cache, without buffers"),
    metric("dirty_bytes", "DIRTY", Bytes, Sum, by(2.0 * GIB, 4.0), "Waiting to be written"),
    metric("slab_bytes", "SLAB", Bytes, Sum, by(512.0 * MIB, 2.0), "All kernel slab caches"),
    metric("swap_used_bytes", "SWAP", Bytes, Sum, by(512.0 * MIB, 3.0), "Swap in use"),
];

#[rustfmt::skip]
const SLAB: &[Metric] = &[
    metric("slab_size_bytes", "SIZE", Bytes, Sum, by(256.0 * MIB, 2.0), "Memory that the cache holds"),
    metric("slab_used_bytes", "INUSE", Bytes, Sum, None, "The part of it in live objects"),
    metric("slab_objects", "OBJECTS", Count, Sum, None, "Live objects"),
    metric("slab_object_bytes", "OBJSIZE", Bytes, Max, None, "Size of one object"),
];

#[rustfmt::skip]
const BUDDY: &[Metric] = &[
    metric("fragmented_pct", "FRAG%", Percent, Max, by(50.0, 1.0), "Share of the free memory in blocks under 16 pages"),
    metric("zone_free_bytes", "ZONEFREE", Bytes, Sum, None, "Free in the zone"),
    metric("order0_blocks", "ORD0", Count, Sum, None, "Free single pages"),
    metric("order1_3_blocks", "ORD1-3", Count, Sum, None, "Free blocks of 2 to 8 pages"),
    metric("order4_8_blocks", "ORD4-8", Count, Sum, None, "Free blocks of 16 to 256 pages"),
    metric("order9_up_blocks", "ORD9+", Count, Sum, None, "Free blocks of 512 pages or more"),
];

#[rustfmt::skip]
const DISK: &[Metric] = &[
    metric("await_ms", "AWAITms", Millis, Max, by(15.0, 3.0), "Mean time of a read or write, queue included; unknown if none ended"),
    metric("util_pct", "UTIL%", Percent, Max, by(40.0, 1.0), "Time with a request in flight"),
    metric("queue", "QUEUE", Average, Max, by(8.0, 3.0), "Mean requests in flight"),
    metric("read_bytes_per_s", "READ/s", BytesPerSecond, Sum, by(50.0 * MIB, 2.0), "Read"),
    metric("write_bytes_per_s", "WRITE/s", BytesPerSecond, Sum, by(50.0 * MIB, 2.0), "Written"),
    metric("reads_per_s", "READS/s", PerSecond, Sum, by(1000.0, 3.0), "Reads that ended"),
    metric("writes_per_s", "WRITES/s", PerSecond, Sum, by(1000.0, 3.0), "Writes that ended"),
];

#[rustfmt::skip]
const NET: &[Metric] = &[
    metric("rx_bytes_per_s", "RX/s", BytesPerSecond, Sum, TRAFFIC, "Received"),
    metric("tx_bytes_per_s", "TX/s", BytesPerSecond, Sum, TRAFFIC, "Sent"),
    metric("rx_packets_per_s", "RXPKT/s", PerSecond, Sum, by(20_000.0, 3.0), "Packets received"),
    metric("tx_packets_per_s", "TXPKT/s", PerSecond, Sum, by(20_000.0, 3.0), "Packets sent"),
    metric("errors_per_s", "ERR/s", PerSecond, Sum, FAULTS, "Errors, both ways"),
    metric("drops_per_s", "DROP/s", PerSecond, Sum, by(20.0, 3.0), "Packets dropped, both ways"),
];

#[rustfmt::skip]
const IB: &[Metric] = &[
    metric("ib_rx_bytes_per_s", "IBRX/s", BytesPerSecond, Sum, TRAFFIC, "Received, RDMA included"),
    metric("ib_tx_bytes_per_s", "IBTX/s", BytesPerSecond, Sum, TRAFFIC, "Sent, RDMA included"),
    metric("ib_rx_packets_per_s", "IBRXPKT/s", PerSecond, Sum, by(50_000.0, 3.0), "Packets received"),
    metric("ib_tx_packets_per_s", "IBTXPKT/s", PerSecond, Sum, by(50_000.0, 3.0), "Packets sent"),
    metric("ib_errors_per_s", "IBERR/s", PerSecond, Sum, FAULTS, "Receive errors, symbol errors and discards"),
    metric("ib_link_gbit_per_s", "Gb/s", Average, Sum, by(5.0, 1.2), "Speed of the link, in Gbit/s"),
];

#[rustfmt::skip]
const TCP: &[Metric] = &[
    metric("tcp_retransmits_per_s", "RETRANS/s", PerSecond, Sum, by(50.0, 3.0), "Segments sent again"),
    metric("tcp_in_per_s", "SEGIN/s", PerSecond, Sum, by(20_000.0, 3.0), "Segments received"),
    metric("tcp_out_per_s", "SEGOUT/s", PerSecond, Sum, by(20_000.0, 3.0), "Segments sent"),
    metric("tcp_opens_per_s", "OPENS/s", PerSecond, Sum, by(100.0, 3.0), "Connections opened, from either end"),
    metric("tcp_resets_per_s", "RST/s", PerSecond, Sum, by(50.0, 3.0), "Resets sent"),
    metric("tcp_errors_per_s", "BAD/s", PerSecond, Sum, FAULTS, "Bad segments received"),
    metric("tcp_established", "ESTAB", Count, Sum, by(500.0, 3.0), "Connections established"),
];

#[rustfmt::skip]
const SOCKETS: &[Metric] = &[
    metric("sockets", "SOCKETS", Count, Sum, by(1000.0, 3.0), "Sockets of all kinds"),
    metric("tcp_sockets", "TCP", Count, Sum, by(500.0, 3.0), "IPv4 TCP sockets in use"),
    metric("tcp_time_wait", "TIMEWAIT", Count, Sum, by(2000.0, 3.0), "TCP sockets in TIME_WAIT"),
    metric("tcp_orphans", "ORPHANS", Count, Sum, by(100.0, 3.0), "TCP sockets that no process holds"),
    metric("udp_sockets", "UDP", Count, Sum, by(500.0, 3.0), "IPv4 UDP sockets in use"),
];

#[rustfmt::skip]
const NFS: &[Metric] = &[
    metric("nfs_calls_per_s", "NFS/s", PerSecond, Sum, by(500.0, 3.0), "Calls made as a client"),
    metric("nfs_reads_per_s", "NFSRD/s", PerSecond, Sum, by(500.0, 3.0), "Reads among them (versions 3 and 4)"),
    metric("nfs_writes_per_s", "NFSWR/s", PerSecond, Sum, by(500.0, 3.0), "Writes among them (versions 3 and 4)"),
    metric("nfs_retransmits_per_s", "NFSRETR/s", PerSecond, Sum, FAULTS, "Calls made again"),
    metric("nfsd_calls_per_s", "NFSD/s", PerSecond, Sum, by(500.0, 3.0), "Calls served as a server"),
];

#[rustfmt::skip]
const INODES: &[Metric] = &[
    metric("inodes", "INODES", Count, Sum, by(1e6, 3.0), "Inodes in memory"),
    metric("dentries", "DENTRIES", Count, Sum, by(2e6, 3.0), "Directory entries in memory"),
    metric("unused_dentries", "UNUSED", Count, Sum, None, "Those of them that could be freed"),
    metric("open_files", "FILES", Count, Sum, by(20_000.0, 3.0), "Open files"),
];

#[rustfmt::skip]
const PROCESS: &[Metric] = &[
    metric("cpu_pct", "CPU%", Percent, Sum, by(80.0, 1.5), "CPU time; 100 is one CPU"),
    metric("rss_bytes", "RSS", Bytes, Max, by(4.0 * GIB, 2.0), "Resident memory, with pages that other processes share"),
    metric("process_read_bytes_per_s", "PREAD/s", BytesPerSecond, Sum, by(50.0 * MIB, 3.0), "Returned by read calls, on any file or pipe"),
    metric("process_write_bytes_per_s", "PWRITE/s", BytesPerSecond, Sum, by(50.0 * MIB, 3.0), "Passed to write calls, on any file or pipe"),
    metric("major_faults_per_s", "MAJFLT/s", PerSecond, Sum, by(200.0, 3.0), "Page faults that had to read"),
    metric("threads", "THREADS", Count, Sum, by(1000.0, 3.0), "Threads"),
    metric("uid", "UID", Id, Never, None, "Real user id"),
];

#[rustfmt::skip]
const THERMAL: &[Metric] = &[
    metric("temp_celsius", "TEMP_C", Celsius, Max, by(12.0, 1.0), "The hottest sensor of the chip or zone"),
];

#[rustfmt::skip]
const LUSTRE: &[Metric] = &[
    metric("lustre_write_bytes_per_s", "LWRITE/s", BytesPerSecond, Sum, TRAFFIC, "Written by programs, into the cache or past it"),
    metric("lustre_read_bytes_per_s", "LREAD/s", BytesPerSecond, Sum, TRAFFIC, "Read by programs, cache hits included"),
    metric("lustre_writes_per_s", "LWRITES/s", PerSecond, Sum, by(1000.0, 3.0), "Write calls"),
    metric("lustre_reads_per_s", "LREADS/s", PerSecond, Sum, by(1000.0, 3.0), "Read calls"),
    metric("lustre_opens_per_s", "OPEN/s", PerSecond, Sum, by(200.0, 3.0), "Opens"),
    metric("lustre_getattrs_per_s", "STAT/s", PerSecond, Sum, by(500.0, 3.0), "Stat calls"),
    metric("lustre_changes_per_s", "CHANGE/s", PerSecond, Sum, by(100.0, 3.0), "Names made, removed or renamed"),
];

#[rustfmt::skip]
const LNET: &[Metric] = &[
    metric("lnet_tx_bytes_per_s", "LNTX/s", BytesPerSecond, Sum, TRAFFIC, "Sent"),
    metric("lnet_rx_bytes_per_s", "LNRX/s", BytesPerSecond, Sum, TRAFFIC, "Received"),
    metric("lnet_routed_bytes_per_s", "ROUTED/s", BytesPerSecond, Sum, TRAFFIC, "Passed on as a router"),
    metric("lnet_sends_per_s", "SENDS/s", PerSecond, Sum, by(2000.0, 3.0), "Messages sent"),
    metric("lnet_receives_per_s", "RECVS/s", PerSecond, Sum, by(2000.0, 3.0), "Messages received"),
    metric("lnet_drops_per_s", "LNDROP/s", PerSecond, Sum, FAULTS, "Messages dropped"),
    metric("lnet_errors_per_s", "LNERR/s", PerSecond, Sum, FAULTS, "Errors"),
    metric("lnet_messages", "MSGS", Count, Sum, by(1000.0, 3.0), "Messages in flight"),
];

//! Every series of targets and services.
//!
//! Add a new entry at the end, because columns are in this order and programs may read CSV by
//! position. Released names of series, columns and metrics never change.

use std::sync::LazyLock;

use super::definition::ColumnGroup::{Latency, Queue};
use super::definition::Summary::{List, Mean, Minimum, Rate, Total};
use super::definition::{Definition, MetricPart as Part, Owner, Param, SeriesColumn as Column};
use super::scale::Scale;
use crate::op::Op;
use crate::table::Unit::{Bytes, Micros, Number, Text};

macro_rules! catalogue {
    ($($variant:ident => $definition:expr;)*) => {
        /// One entry of the catalogue. Its [`Definition`] says what it means.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
        #[allow(missing_docs, reason = "the help text of each entry describes it")]
        pub enum Series {
            $($variant,)*
        }

        static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| vec![$($definition,)*]);
    };
}

catalogue! {
    TotalKib => target("total_kib", Param::Status("kbytestotal"), "The target's size, in KiB.")
        .metric(Part::KibAsBytes, "lustre_capacity_bytes", "A target's size.");
    FreeKib => target("free_kib", Param::Status("kbytesfree"), "Free space, in KiB.")
        .metric(Part::KibAsBytes, "lustre_free_bytes", "A target's free space.");
    AvailableKib => target("available_kib", Param::Status("kbytesavail"), "Free space less what is reserved, in KiB.")
        .metric(Part::KibAsBytes, "lustre_available_bytes", "A target's free space, less what is reserved.");
    TotalInodes => target("total_inodes", Param::Status("filestotal"), "All inodes.")
        .metric(Part::Value, "lustre_inodes_maximum", "A target's inodes.");
    FreeInodes => target("free_inodes", Param::Status("filesfree"), "Free inodes.")
        .metric(Part::Value, "lustre_inodes_free", "A target's free inodes.");
    Exports => target("exports", Param::Status("num_exports"), "Live connections, including those of other servers.")
        .metric(Part::Value, "lustre_exports_total", "A target's live connections.");
    Evictions => target("evictions", Param::Status("eviction_count"), "Connections dropped by force since the target was mounted, including those of other servers. From Lustre 2.16.");

    DiskWriteTime => disk_time(Op::WRITE, "disk_write_time", "The time of writes on disk, in microseconds. An estimate from brw_stats, within a third or 1 ms. ZFS times no writes.")
        .column(Column::new("disk_write_us", "DISK W", Mean, Micros).group(Latency).priority(7, Some(13), 4));
    DiskReadTime => disk_time(Op::READ, "disk_read_time", "The time of reads on disk, in microseconds. An estimate from brw_stats, within a third or 1 ms.")
        .column(Column::new("disk_read_us", "DISK R", Mean, Micros).group(Latency).priority(8, Some(14), 8));
    ServiceWriteTime => service_time(Op::WRITE, "ost_write", "write_time", "The time of whole writes, with transfer and disk, in microseconds.")
        .column(Column::new("service_write_us", "SRV W", Mean, Micros).group(Latency).priority(5, Some(5), 8));
    ServiceReadTime => service_time(Op::READ, "ost_read", "read_time", "The time of whole reads, with transfer and disk, in microseconds.")
        .column(Column::new("service_read_us", "SRV R", Mean, Micros).group(Latency).priority(14, Some(5), 14));

    Requests => service("requests", Param::Count("req_waittime"), "RPCs that were taken from the queue, including pings.")
        .column(Column::new("rpc_per_s", "RPC/s", Rate, Number).csv_name("service_rpc_per_s").group(Queue).priority(10, Some(6), 10))
        .metric(Part::Count, "lustre_service_requests_total", "RPCs that a service took from its queue.");
    QueueWait => service("wait_time", Param::Sum("req_waittime"), "The wait of RPCs for a thread, in microseconds.")
        .column(Column::new("wait_us", "WAIT", Mean, Micros).csv_name("service_wait_us").group(Queue).priority(5, Some(5), 9))
        .metric(Part::SumAsSeconds, "lustre_service_wait_seconds_total", "Summed wait of a service's RPCs for a thread.");
    Writes => service("writes", Param::Count("ost_write"), "Write RPCs.");
    ExtentEnqueues => service("extent_enqueues", Param::Count("ldlm_extent_enqueue"), "Lock requests on file data.");
    InodeEnqueues => service("inode_enqueues", Param::Count("ldlm_ibits_enqueue"), "Lock requests on files and names. Unknown if the server also has targets that are not in view.")
        .needs_all_targets();

    DiskWriteSize => disk_size(Op::WRITE, "disk_write_size", "The size of writes to disk, in bytes, each rounded up to a power of two.")
        .column(Column::new("disk_write_size_bytes", "IOSIZE W", Mean, Bytes).priority(17, Some(17), 18));
    DiskReadSize => disk_size(Op::READ, "disk_read_size", "The size of reads from disk, in bytes, each rounded up to a power of two.")
        .column(Column::new("disk_read_size_bytes", "IOSIZE R", Mean, Bytes));
    DiskWriteDepth => disk_depth(Op::WRITE, "disk_write_depth", "The writes in flight on a target's disk when a write starts, including that one. Lustre counts no higher than 31.")
        .column(Column::new("disk_write_queue_depth", "QD W", Mean, Number).priority(12, Some(16), 16));
    DiskReadDepth => disk_depth(Op::READ, "disk_read_depth", "The reads in flight on a target's disk when a read starts, including that one. Lustre counts no higher than 31.")
        .column(Column::new("disk_read_queue_depth", "QD R", Mean, Number).priority(16, Some(16), 16));

    HandlingTime => service("handling_time", Param::TimedRequests, "The time for which a thread handles an RPC, in microseconds, without pings. Lustre does not time lock requests or changes of metadata, so it leaves out open, lookup, create and unlink.")
        .column(Column::new("service_handling_us", "SRV ALL", Mean, Micros).priority(18, Some(12), 18))
        .metric(Part::SumAsSeconds, "lustre_service_handling_seconds_total", "Summed handling time of a service's timed RPCs. Pings, lock requests and changes of metadata are left out.")
        .metric(Part::Count, "lustre_service_handling_samples_total", "A service's timed RPCs.");
    ActiveRequests => service("active_requests", Param::Sum("req_active"), "The RPCs in progress in one CPU partition when an RPC starts, including that one.")
        .column(Column::new("service_active_requests", "ACTIVE", Mean, Number).main_services_only().priority(18, Some(11), 18))
        .metric(Part::Sum, "lustre_service_active_requests_total", "The RPCs in progress in one CPU partition, summed over the start of each RPC. Divide by lustre_service_requests_total for the mean.");
    ThreadsStarted => service("threads_started", Param::Number("threads_started"), "Threads that exist, busy or idle.")
        .column(Column::new("service_threads_started", "THREADS", Total, Number).main_services_only().priority(18, Some(8), 18))
        .metric(Part::Value, "lustre_service_threads_started", "A service's threads, busy or idle.");
    ThreadsMax => service("threads_max", Param::Number("threads_max"), "The limit on the number of threads.")
        .column(Column::new("service_threads_max", "MAX THR", Total, Number).main_services_only().priority(18, Some(8), 18))
        .metric(Part::Value, "lustre_service_threads_max", "The limit on a service's threads.");

    Nonrotational => target("nonrotational", Param::Number("nonrotational"), "1 if Lustre treats the device as flash, and 0 if it treats it as a rotating disk.")
        .column(Column::new("nonrotational", "NONROT", Minimum, Number).priority(17, Some(19), 18))
        .metric(Part::Value, "lustre_target_nonrotational", "1 if Lustre treats a target's device as flash.");
    BackingFs => target("backing_fs", Param::Text("fstype"), "The backing file system: ldiskfs or zfs.")
        .column(Column::new("backing_fs", "FSTYPE", List, Text).priority(17, Some(19), 18))
        .metric(Part::Label("backing_fs"), TARGET_INFO, TARGET_INFO_HELP);
    Device => target("device", Param::Text("mntdev"), "The block device or ZFS dataset.")
        .column(Column::new("device", "DEVICE", List, Text).priority(16, Some(20), 18))
        .metric(Part::Label("device"), TARGET_INFO, TARGET_INFO_HELP);
}

const TARGET_INFO: &str = "lustre_target_info";
const TARGET_INFO_HELP: &str = "A target's device and backing file system.";

fn target(name: &'static str, param: Param, help: &'static str) -> Definition {
    Definition::new(Owner::Target, name, param, help)
}

fn service(name: &'static str, param: Param, help: &'static str) -> Definition {
    Definition::new(Owner::Service, name, param, help)
}

#[rustfmt::skip]
fn disk_time(op: Op, name: &'static str, help: &'static str) -> Definition {
    target(name, Param::Histogram("I/O time (1/1000s)", Scale::Time), help)
        .operation(op)
        .metric(Part::SumAsSeconds, "lustre_disk_io_seconds_total", "Summed time of a target's disk I/O, estimated from the power-of-two buckets of brw_stats.")
        .metric(Part::Count, "lustre_disk_io_samples_total", "A target's timed disk reads or writes. ZFS times no writes.")
        .metric(Part::Histogram(Scale::Time), "lustre_disk_io_duration_seconds", "The time of a target's disk I/O. The sum is an estimate. ZFS times no writes.")
}

#[rustfmt::skip]
fn disk_size(op: Op, name: &'static str, help: &'static str) -> Definition {
    target(name, Param::Histogram("disk I/O size", Scale::Size), help)
        .operation(op)
        .metric(Part::Histogram(Scale::Size), "lustre_disk_io_size_bytes", "The size of a target's disk I/O. In the sum, each size is rounded up to a power of two.")
}

#[rustfmt::skip]
fn disk_depth(op: Op, name: &'static str, help: &'static str) -> Definition {
    target(name, Param::Histogram("disk I/Os in flight", Scale::Depth), help)
        .operation(op)
        .metric(Part::Histogram(Scale::Depth), "lustre_disk_queue_depth", "The reads or writes in flight on a target's disk when one starts. Lustre counts no higher than 31.")
}

#[rustfmt::skip]
fn service_time(op: Op, line: &'static str, name: &'static str, help: &'static str) -> Definition {
    service(name, Param::Sum(line), help)
        .operation(op)
        .metric(Part::SumAsSeconds, "lustre_service_io_seconds_total", "Summed time of a service's reads or writes, with the transfer and the disk, without the wait for a thread.")
        .metric(Part::Count, "lustre_service_io_samples_total", "A service's reads or writes.")
}

impl Series {
    /// Its entry in the catalogue.
    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    /// Every series, in the order of the catalogue.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        <Self as strum::IntoEnumIterator>::iter()
    }

    /// The series of one kind of owner.
    pub fn of(owner: Owner) -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(move |series| series.definition().owner == owner)
    }

    /// The series that have a column, each with its column.
    pub fn columns() -> impl Iterator<Item = (Self, &'static Column)> {
        Self::all().filter_map(|series| Some((series, series.definition().column.as_ref()?)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_series_or_columns_have_the_same_name() {
        let mut names = BTreeSet::new();
        assert!(Series::all().all(|series| names.insert(series.definition().name)));
        let (mut fields, mut titles) = (BTreeSet::new(), BTreeSet::new());
        assert!(Series::columns().all(|(_, it)| fields.insert(it.name) && titles.insert(it.title)));
    }

    #[test]
    fn the_parts_of_each_entry_fit_its_parameter() {
        for entry in Series::all().map(Series::definition) {
            let (owner, summaries, parts) = match entry.param {
                Param::Status(_) => (
                    Owner::Target,
                    vec![Total, Minimum],
                    vec![Part::Value, Part::KibAsBytes],
                ),
                Param::Number(_) => (
                    entry.owner,
                    vec![Total, Minimum],
                    vec![Part::Value, Part::KibAsBytes],
                ),
                Param::Text(_) => (entry.owner, vec![List], vec![Part::Label(entry.name)]),
                Param::Count(_) => (Owner::Service, vec![Rate], vec![Part::Count]),
                Param::Sum(_) | Param::TimedRequests => (
                    Owner::Service,
                    vec![Rate, Mean],
                    vec![Part::Count, Part::Sum, Part::SumAsSeconds],
                ),
                Param::Histogram(_, scale) => {
                    assert!(entry.operation.is_some(), "{entry:?}");
                    (
                        Owner::Target,
                        vec![Mean],
                        vec![Part::Count, Part::SumAsSeconds, Part::Histogram(scale)],
                    )
                }
            };
            assert_eq!(entry.owner, owner, "{entry:?}");
            assert!(
                entry
                    .column
                    .is_none_or(|it| summaries.contains(&it.summary)),
                "{entry:?}"
            );
            assert!(
                entry.metrics.iter().all(|it| parts.contains(&it.part)),
                "{entry:?}"
            );
        }
    }
}

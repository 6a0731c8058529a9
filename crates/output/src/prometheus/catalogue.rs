//! Every metric. Released names never change; `docs/reference/prometheus.md` lists them all.
//!
//! The metrics of targets' and services' series are in the catalogue of series, not here.

use std::collections::BTreeMap;

use lltop_model::series::{MetricPart, Series, SeriesMetric};

/// The Prometheus type of a metric, and how its value is converted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// A counter that is published as an integer.
    Counter,
    /// A counter that is kept in microseconds and published in seconds.
    Seconds,
    /// A value that can go up and down.
    Gauge,
    /// A gauge whose name ends in `_total`, for compatibility with other exporters.
    Untyped,
    /// Counters of events by bucket, with their sum.
    Histogram,
}

fn type_of(metric: &SeriesMetric) -> Type {
    match metric.part {
        MetricPart::Count | MetricPart::Sum => Type::Counter,
        MetricPart::SumAsSeconds => Type::Seconds,
        MetricPart::Histogram(_) => Type::Histogram,
        _ if metric.name.ends_with("_total") => Type::Untyped,
        MetricPart::Value | MetricPart::KibAsBytes | MetricPart::Label(_) => Type::Gauge,
    }
}

macro_rules! catalogue {
    ($($variant:ident $type:ident $name:literal $help:literal)*) => {
        /// A metric that the exporter can publish.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum MetricFamily {
            $(#[doc = $help] $variant,)*
            /// A metric from the catalogue of series.
            Series(&'static SeriesMetric),
        }

        impl MetricFamily {
            /// Every metric, once.
            pub fn all() -> impl Iterator<Item = Self> {
                let of_series = Series::all().flat_map(|series| &series.definition().metrics);
                let by_name = BTreeMap::from_iter(of_series.map(|it| (it.name, Self::Series(it))));
                [$(Self::$variant,)*].into_iter().chain(by_name.into_values())
            }

            /// The name that Prometheus sees, including any `_total` suffix.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Series(metric) => metric.name,
                }
            }

            /// The text of the `# HELP` line.
            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$variant => $help,)*
                    Self::Series(metric) => metric.help,
                }
            }

            /// The type that the metric is published with.
            pub fn of_type(self) -> Type {
                match self {
                    $(Self::$variant => Type::$type,)*
                    Self::Series(metric) => type_of(metric),
                }
            }
        }
    };
}

catalogue! {
    ReadBytes Counter "lustre_read_bytes_total" "Bytes read from a target."
    WriteBytes Counter "lustre_write_bytes_total" "Bytes written to a target."
    Reads Counter "lustre_read_samples_total" "Read requests to a target."
    Writes Counter "lustre_write_samples_total" "Write requests to a target."
    Requests Counter "lustre_stats_total" "Operations on a target, without locks."
    Locks Counter "lustre_lock_operations_total" "Lock operations on a target."
    Latency Seconds "lustre_latency_seconds_total" "Summed time of a target's timed operations. A write's is an estimate that includes the disk and the journal."
    Timed Counter "lustre_latency_samples_total" "A target's timed operations."

    ClientReadBytes Counter "lustre_client_read_bytes_total" "Bytes that a client read."
    ClientWriteBytes Counter "lustre_client_write_bytes_total" "Bytes that a client wrote."
    ClientRequests Counter "lustre_client_stats_total" "A client's operations, without locks."
    ClientLocks Counter "lustre_client_lock_operations_total" "A client's lock operations."
    ClientLatency Seconds "lustre_client_latency_seconds_total" "Summed handler time of a client's reads and writes on OSTs, or of all its operations on MDTs. For writes it leaves out the disk."
    ClientTimed Counter "lustre_client_latency_samples_total" "A client's timed reads and writes on OSTs, or all its timed operations on MDTs."
    ClientInfo Gauge "lustre_client_info" "A client's host name."

    JobReadBytes Counter "lustre_job_read_bytes_total" "Bytes that a job read."
    JobWriteBytes Counter "lustre_job_write_bytes_total" "Bytes that a job wrote."
    JobReads Counter "lustre_job_read_samples_total" "A job's read requests."
    JobWrites Counter "lustre_job_write_samples_total" "A job's write requests."
    JobRequests Counter "lustre_job_stats_total" "A job's operations."
    JobLatency Seconds "lustre_job_latency_seconds_total" "Summed handler time of a job's reads and writes on OSTs, or of all its operations on MDTs. For writes it leaves out the disk."
    JobTimed Counter "lustre_job_latency_samples_total" "A job's timed reads and writes on OSTs, or all its timed operations on MDTs."
    JobInfo Gauge "lustre_job_info" "The owner of a job."

    UserReadBytes Counter "lustre_user_read_bytes_total" "Bytes that a user's jobs read."
    UserWriteBytes Counter "lustre_user_write_bytes_total" "Bytes that a user's jobs wrote."
    UserRequests Counter "lustre_user_stats_total" "Operations of a user's jobs."
    UserLatency Seconds "lustre_user_latency_seconds_total" "Summed handler time of a user's reads and writes on OSTs, or of all its operations on MDTs. For writes it leaves out the disk."
    UserTimed Counter "lustre_user_latency_samples_total" "A user's timed reads and writes on OSTs, or all its timed operations on MDTs."
    UserInfo Gauge "lustre_user_info" "A user's name."

    OwnerBytes Gauge "lustre_owner_used_bytes" "The space of a user, group or project, from the quota accounting."
    OwnerFiles Gauge "lustre_owner_files" "The inodes on MDTs of a user, group or project."
    UsageTime Gauge "lltop_usage_timestamp_seconds" "When the quota accounting was read."
    UsageMissing Gauge "lltop_usage_missing_targets" "How many targets are missing from the last sample of the quota accounting. Usage is published only if none is."

    RoundTrip Seconds "lustre_round_trip_seconds_total" "Summed time of the monitored clients' RPCs to a target, from request to reply."
    RoundTrips Counter "lustre_round_trip_samples_total" "Those RPCs, pings included."
    MountReadBytes Counter "lustre_mount_read_bytes_total" "Bytes that a mount read over the wire."
    MountWriteBytes Counter "lustre_mount_write_bytes_total" "Bytes that a mount wrote over the wire."
    MountAppReadBytes Counter "lustre_mount_app_read_bytes_total" "Bytes that programs read from a mount, cached or not."
    MountAppWriteBytes Counter "lustre_mount_app_write_bytes_total" "Bytes that programs wrote to a mount."
    MountReadAheadHits Counter "lustre_mount_read_ahead_hits_total" "Pages that read-ahead had ready."
    MountReadAheadMisses Counter "lustre_mount_read_ahead_misses_total" "Pages that read-ahead did not have ready."
    MountDirty Gauge "lustre_mount_dirty_bytes" "Bytes that a mount has yet to write to OSTs."
    MountInFlight Gauge "lustre_mount_rpcs_in_flight" "RPCs in flight on a mount's fullest connection."
    MountMaxInFlight Gauge "lustre_mount_max_rpcs_in_flight" "The limit of that connection."

    Recovering Gauge "lustre_recovering" "1 while a target is in recovery."
    RecoveryExpected Gauge "lustre_recovery_expected_clients" "Clients that a recovery waits for."
    RecoveryConnected Gauge "lustre_recovery_connected_clients" "Clients that have reconnected."
    RecoveryCompleted Gauge "lustre_recovery_completed_clients" "Clients that have finished replay."
    RecoveryEvicted Gauge "lustre_recovery_evicted_clients" "Clients that the recovery evicted."
    RecoveryRemaining Gauge "lustre_recovery_remaining_seconds" "Time until a recovery stops waiting."
    Failovers Counter "lustre_failovers_total" "Moves of a target to another server."
    Evictions Counter "lustre_evictions_total" "Clients that a target evicted."
    Dropped Counter "lustre_dropped_connections_total" "Connections that a target dropped by force, which may have been those of other servers or of clients."

    Healthy Gauge "lustre_health_healthy" "1 if a server's health_check says healthy."
    HealthCheck Gauge "lustre_health_check" "The same as lustre_health_healthy."

    Findings Gauge "lltop_findings" "How many findings of a kind there are now."
    Finding Gauge "lltop_finding" "A finding that stands now, with whom and what it names."

    ServerUp Gauge "lltop_server_up" "1 if a server responds."
    ServerLate Gauge "lltop_server_late" "1 if a server's response is late, so that its last values are repeated."
    Fetch Gauge "lltop_server_fetch_seconds" "How long a server's response took."
    SkippedLines Counter "lltop_skipped_lines_total" "Lines of a server's responses that could not be read."
    TargetMissing Gauge "lltop_target_missing" "1 if no server reports a known target."
    MissingTargets Gauge "lltop_missing_targets" "How many known targets no server reports."
    Gaps Counter "lltop_gaps_total" "Readings in which a target's traffic may have been missed."
    JobStatsOn Gauge "lltop_job_stats_on" "1 if some target has job statistics."
    JobStatsLate Gauge "lltop_job_stats_late" "How many targets have job statistics older than their client counters."
    LastReading Gauge "lltop_last_reading_timestamp_seconds" "When these metrics were made."
    Interval Gauge "lltop_interval_seconds" "The time between readings."
    BuildInfo Gauge "lltop_build_info" "lltop's version."
}

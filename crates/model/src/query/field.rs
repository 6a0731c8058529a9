//! The columns that a view of load can have, and their headings.

use super::key::Key;
use crate::series::Series;
use crate::table::Unit;

/// A column that a view of load can have. Bytes and requests are per second, unless the view
/// has counts only.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The key at this position of `by`.
    Key(usize),
    /// The looked-up name of the key at this position of `by`.
    Name(usize),
    /// The name or uid of the job's owner.
    JobUser,
    /// The job's scheduler account.
    JobAccount,
    /// The job's nodes, as a folded host list.
    JobNodes,
    /// The server that reports the target.
    TargetServer,
    /// Bytes written to targets.
    Write,
    /// Bytes read from targets.
    Read,
    /// Requests, without lock operations.
    Req,
    /// Lock requests and callbacks.
    Lock,
    /// The row's share of the total, from 0 to 1.
    Share,
    /// The mean size of a read or write, in bytes.
    Size,
    /// The mean time of a request on the server, in microseconds.
    Latency,
    /// The column of a series of targets or services.
    Series(Series),
    /// The mean round-trip time of an RPC as clients measure it, in microseconds.
    RoundTrip,
    /// Bytes that programs wrote, including those that are still in the cache.
    ApplicationWrite,
    /// Bytes that programs read, including cache hits.
    ApplicationRead,
    /// The share of the bytes read that came from the client's cache, from 0 to 1.
    CacheShare,
    /// The share of pages that read-ahead had ready, from 0 to 1.
    ReadAheadHits,
    /// The RPCs in flight and their limit, on the connection that is nearest to its limit.
    InFlight,
    /// Bytes that programs wrote and that are not yet on an OST.
    Dirty,
    /// The share of the targets' space that is used, from 0 to 1.
    Fill,
    /// The share of their inodes that is used.
    Inodes,
    /// Whether the targets are ok, late, missing or in recovery.
    State,
    /// The three busiest operations with their rates, without lock operations.
    TopOps,
    /// The row's label, and whether it is estimated or stale.
    Note,
}

impl Field {
    /// Its CSV name, title and unit in a view of rates by these keys.
    pub(super) fn heading(self, by: &[Key]) -> (&'static str, &'static str, Unit) {
        match self {
            Self::Key(at) => {
                let name = by.get(at).map_or("key", |key| key.name());
                (name, name, Unit::Text)
            }
            Self::Name(at) => match by.get(at) {
                Some(Key::Mount) => ("pod", "POD", Unit::Text),
                Some(Key::User) => ("user_name", "NAME", Unit::Text),
                Some(Key::Job) => ("job_name", "NAME", Unit::Text),
                _ => ("client_name", "NAME", Unit::Text),
            },
            Self::JobUser => ("job_user", "USER", Unit::Text),
            Self::JobAccount => ("job_account", "ACCOUNT", Unit::Text),
            Self::JobNodes => ("job_nodes", "NODES", Unit::Text),
            Self::TargetServer => ("server", "SERVER", Unit::Text),
            Self::Write => ("write_bytes_per_s", "WRITE(MBps)", Unit::Mebibytes),
            Self::Read => ("read_bytes_per_s", "READ(MBps)", Unit::Mebibytes),
            Self::Req => ("req_per_s", "REQ/s", Unit::Number),
            Self::Lock => ("lock_per_s", "LOCK/s", Unit::Number),
            Self::Share => ("share", "SHARE", Unit::Fraction),
            Self::Size => ("mean_request_bytes", "SIZE", Unit::Bytes),
            Self::Latency => ("mean_us", "LATENCY", Unit::Micros),
            Self::Series(series) => match series.definition().column {
                Some(column) => (column.csv_name, column.title, column.unit),
                None => (series.definition().name, "", Unit::Number),
            },
            Self::RoundTrip => ("round_trip_us", "RTT", Unit::Micros),
            Self::ApplicationWrite => ("app_write_bytes_per_s", "APP W", Unit::Mebibytes),
            Self::ApplicationRead => ("app_read_bytes_per_s", "APP R", Unit::Mebibytes),
            Self::CacheShare => ("cache_share", "CACHE", Unit::Fraction),
            Self::ReadAheadHits => ("read_ahead_hit_share", "RA HITS", Unit::Fraction),
            Self::InFlight => ("rpcs_in_flight", "IN FLIGHT", Unit::Text),
            Self::Dirty => ("dirty_bytes", "DIRTY", Unit::Bytes),
            Self::Fill => ("fill", "FILL", Unit::Fraction),
            Self::Inodes => ("inode_use", "INODES", Unit::Fraction),
            Self::State => ("state", "STATE", Unit::Text),
            Self::TopOps => ("top_ops", "TOP OPS", Unit::Text),
            Self::Note => ("note", "NOTE", Unit::Text),
        }
    }
}

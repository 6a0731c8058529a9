//! The counters that a view's latency comes from.

/// Where the times of a view's reads and writes come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum LatencySource {
    /// The counters of exports and jobs. A write's time leaves out the disk.
    Handler,
    /// A write's handler time plus its target's time on disk, including the journal. A read's
    /// handler time already includes the disk.
    Disk,
    /// Reads and writes from each server's I/O service.
    Service,
}

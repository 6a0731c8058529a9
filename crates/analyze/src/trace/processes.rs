//! The order of processes.

use lltop_model::observation::ObservationKind;
use lltop_model::process::Process;

/// What processes are sorted by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ProcessOrder {
    /// Waits in Lustre and MiB together.
    #[default]
    Load,
    /// How often it waits in Lustre. The cause of a storm waits often, and its victims wait long.
    Requests,
    /// The bytes that it reads and writes.
    Bytes,
    /// For how long it waits in Lustre.
    Time,
}

impl ProcessOrder {
    /// The order that puts the cause of a finding first.
    pub fn for_finding(kind: ObservationKind) -> Self {
        match kind {
            ObservationKind::MetadataStorm => Self::Requests,
            ObservationKind::BandwidthHog | ObservationKind::Filling => Self::Bytes,
            _ => Self::Load,
        }
    }

    fn value(self, process: &Process) -> f64 {
        let waits = process.waits.unwrap_or_default();
        match self {
            Self::Load => process.load(),
            // Waits inside reads and writes are not metadata requests.
            Self::Requests if process.lustre_bytes_per_s() > waits.per_s * 512.0 => 0.0,
            Self::Requests => waits.per_s,
            Self::Bytes => process.lustre_bytes_per_s(),
            Self::Time => waits.threads,
        }
    }
}

/// Sorts the likeliest cause of load first. What was not seen to work on Lustre comes last.
pub fn sort_processes(processes: &mut [Process], order: ProcessOrder) {
    let key = |it: &Process| {
        [
            f64::from(it.is_active()),
            order.value(it),
            it.load(),
            it.waits.map_or(0.0, |waits| waits.threads),
            f64::from(it.has_short_children),
            it.sleeps_per_s,
        ]
    };
    processes.sort_by(|a, b| {
        let mut orders = key(b).into_iter().zip(key(a)).map(|(b, a)| b.total_cmp(&a));
        (orders.find(|order| order.is_ne()))
            .unwrap_or_else(|| (&a.node, a.pid).cmp(&(&b.node, b.pid)))
    });
}

//! The order in which findings are listed.

use std::cmp::Reverse;

use super::kind::ObservationKind;
use super::record::Observation;
use super::severity::Severity;

impl Observation {
    /// Lower is more important. What stops work comes first, then what slows many users, then what
    /// affects one client, and then what will do harm later.
    pub fn rank(&self) -> (u8, Reverse<Severity>) {
        use ObservationKind::*;
        let group = match (self.kind, self.severity) {
            (_, Severity::Info) => 12,
            (ServerUnreachable, Severity::Critical) => 0,
            (TargetMissing, _) => 1,
            (Unhealthy, Severity::Critical) => 2,
            (Recovery, _) => 3,
            (TargetFull | InodesFull, Severity::Critical) => 4,
            (ServerUnreachable, _) => 5,
            (Queueing | Unhealthy, _) => 8,
            (LockContention | SlowClient, _) => 7,
            (Eviction, _) => 9,
            (TargetFull | InodesFull, _) => 10,
            (Filling, _) => 11,
            _ => 6,
        };
        (group, Reverse(self.severity))
    }

    /// Whether it ranks below the failures that stop work.
    pub fn is_load(&self) -> bool {
        self.rank().0 > 5
    }
}

/// Sorts findings by [`Observation::rank`], and keeps the order of equals.
pub fn sort_by_importance(findings: &mut [Observation]) {
    findings.sort_by_key(Observation::rank);
}

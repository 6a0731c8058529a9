//! What happened to a target between two reports of it.

use lltop_model::observation::Change;
use lltop_model::status::TargetStatus;

/// `has_moved`: different machines gave the two reports.
pub(super) fn between(before: &TargetStatus, after: &TargetStatus, has_moved: bool) -> Vec<Change> {
    let mut changes = Vec::new();
    if has_moved {
        changes.push(Change::Failover {
            from: before.server.clone(),
            to: after.server.clone(),
        });
    }
    if before.is_recovering() && after.recovery.is_some() && !after.is_recovering() {
        changes.push(Change::Recovered);
    }
    changes
}

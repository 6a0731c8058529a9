//! What happened to a target between two reports of it.

use crate::status::{Change, TargetStatus};

/// `is_unbroken`: one server gave both in a row. `is_alias`: one machine did, under two names.
pub(super) fn between(
    before: &TargetStatus,
    after: &TargetStatus,
    is_unbroken: bool,
    is_alias: bool,
) -> Vec<Change> {
    let mut changes = Vec::new();
    if before.server != after.server && !is_alias {
        changes.push(Change::Failover {
            from: before.server.clone(),
            to: after.server.clone(),
        });
    }
    if before.is_recovering() && after.recovery.is_some() && !after.is_recovering() {
        changes.push(Change::Recovered);
    }
    let evicted = |status: &TargetStatus| {
        [
            status.evictions,
            status
                .recovery
                .as_ref()
                .and_then(|recovery| recovery.evicted_clients),
        ]
    };
    let earlier = if is_unbroken || is_alias {
        evicted(before)
    } else {
        [Some(0); 2]
    };
    let clients = evicted(after)
        .into_iter()
        .zip(earlier)
        .filter_map(|(now, earlier)| now?.checked_sub(earlier?))
        .max();
    changes.extend(
        clients
            .filter(|&clients| clients > 0)
            .map(|clients| Change::Evicted { clients }),
    );
    changes
}

//! Format 1 recorded every dropped connection as an evicted client, other servers' included.

use lltop_model::frame::Frame;
use lltop_model::status::Change;
use lltop_model::target::Target;

/// An eviction stands only if the rest of its frame rules servers out.
pub(super) fn reclassify(frame: &mut Frame) {
    let is_move = |change: &Change| matches!(change, Change::Failover { .. } | Change::Recovered);
    let moved = frame.events.iter().filter(|event| is_move(&event.change));
    let recovering = frame.targets.iter().filter(|status| status.is_recovering());
    let disturbed: Vec<Target> = (moved.map(|event| &event.target))
        .chain(recovering.map(|status| &status.target))
        .chain(&frame.missing_targets)
        .cloned()
        .collect();
    let are_clients = |target: &Target, count: u64| {
        let own = frame.targets.iter().find(|it| it.target == *target);
        let in_recovery = own.and_then(|status| status.recovery.as_ref()?.evicted_clients);
        let is_peer = |it: &Target| it.connects_to(target);
        let mut seen = frame.targets.iter().map(|status| &status.target);
        in_recovery >= Some(count)
            || (seen.any(|it| is_peer(it) && it.kind() != target.kind())
                && !disturbed.iter().any(is_peer))
    };
    for event in &mut frame.events {
        if let Change::Evicted { clients } = event.change
            && !are_clients(&event.target, clients)
        {
            event.change = Change::Dropped {
                connections: clients,
            };
        }
    }
}

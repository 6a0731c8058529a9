//! The `nrs_policies` file of a service.

use std::fmt::Write;

use super::Server;

/// `service` is a name such as `ost.OSS.ost_io`.
pub(super) fn policies(server: &Server, service: &str) -> String {
    let (names, is_settable): (&[&str], _) = match service {
        "ost.OSS.ost_io" => (&["fifo", "crrn", "orr", "trr", "tbf", "delay"], true),
        _ => (&["fifo", "crrn", "tbf", "delay"], service == "mds.MDS.mdt"),
    };
    let headings = ["\nregular_requests:\n", "high_priority_requests:\n"];
    let queues = if is_settable { 2 } else { 1 };
    let mut text = String::new();
    for (heading, chosen) in headings.into_iter().zip(server.nrs_policies).take(queues) {
        text += heading;
        for &name in names {
            let is_chosen = is_settable && chosen.split(' ').next() == Some(name);
            let (name, state, fallback) = match name {
                "fifo" => (name, "started", "yes"),
                _ if is_chosen => (chosen, "started", "no"),
                _ => (name, "stopped", "no"),
            };
            _ = write!(
                text,
                "  - name: {name}\n    state: {state}\n    fallback: {fallback}\n    \
                 queued: {0:<20}\n    active: {0:<20}\n\n",
                0
            );
        }
    }
    text
}

//! What `lltop why` checks, in the words of someone who reads a ticket.

use lltop_model::explanation::Explanation;
use lltop_model::host_role::HostRole;
use lltop_model::observation::ObservationKind::{self, *};

/// The kinds that one check covers, its name, and why it may lack data.
type Check = (&'static [ObservationKind], &'static str, &'static str);

#[rustfmt::skip]
const CHECKS: [Check; 14] = [
    (&[ServerUnreachable, TargetMissing], "servers and targets", "some servers could not be read"),
    (&[Unhealthy], "health_check", "it was not read on every server"),
    (&[Recovery], "recovery", "recovery_status was not read"),
    (&[SlowTarget], "disk and server latency", "some requests are not timed, or too few were made to be sure"),
    (&[BandwidthHog, SmallIo, HotTarget], "load on the OSTs", "no OST is in view, or its reads and writes are not timed"),
    (&[MetadataStorm], "load on the MDTs", "no MDT is in view, or its requests are not timed"),
    (&[Queueing], "waits for threads", "the services' statistics were not read"),
    (&[LockContention], "waits for locks", "the lock counters are missing, or cannot tell"),
    (&[SlowClient], "clients' links", "reads and writes are not timed by client"),
    (&[Eviction], "evictions", "neither eviction_count nor the kernel logs could be read"),
    (&[TargetFull], "free space", "it was not read"),
    (&[InodesFull], "free inodes", "they were not read"),
    (&[Filling], "the trend of free space", "that takes ten minutes while much is being written"),
    (&[Lnet], "LNet", "it is read only from live servers on which lnetctl may be run"),
];

/// The checks that found nothing, and those that could not be made, each with the reason.
pub(super) fn split(
    explanation: &Explanation,
) -> (Vec<&'static str>, Vec<(&'static str, &'static str)>) {
    let (mut healthy, mut unchecked) = (Vec::new(), Vec::new());
    let is_from_clients = explanation.frame.measured_on == HostRole::Clients;
    for (kinds, name, reason) in CHECKS {
        let mut found = explanation.findings.iter().chain(&explanation.remarks);
        if found.any(|it| kinds.contains(&it.kind)) {
            continue;
        }
        let needs_servers = ![
            SlowTarget,
            BandwidthHog,
            MetadataStorm,
            LockContention,
            SlowClient,
        ]
        .contains(&kinds[0]);
        match explanation
            .unchecked
            .iter()
            .any(|kind| kinds.contains(kind))
        {
            true if is_from_clients && needs_servers => {
                unchecked.push((name, "that needs the servers"))
            }
            true => unchecked.push((name, reason)),
            false => healthy.push(name),
        }
    }
    (healthy, unchecked)
}

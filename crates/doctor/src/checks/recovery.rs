//! Targets in recovery, and clients that a recovery left behind.

use lltop_lustre::recovery::RecoveryStatus;
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{DATE, Evidence, LUSTRE_CLOCK, Probe, Role, Unread};
use crate::findings::Findings;

pub const CHECK: Definition = Definition::of_nodes(
    "recovery",
    Role::has_targets,
    &[STATUS, LUSTRE_CLOCK, DATE],
    judge,
);

const STATUS: Probe = Probe::lctl(
    "`lctl get_param` for recovery",
    &["get_param", "*.*.recovery_status"],
);

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    for param in evidence.params(&STATUS)?.iter() {
        let Some(recovery) = RecoveryStatus::parse(param.value) else {
            findings
                .unknown(&Unread::garbled(&STATUS))
                .about(param.device);
            continue;
        };
        let (message, advice) = match recovery.status.as_str() {
            // There was nobody to recover.
            "INACTIVE" => continue,
            "COMPLETE" => {
                report_left_behind(param.device, &recovery, evidence, limits, findings);
                continue;
            }
            "RECOVERING" => (
                "is in recovery, and refuses new clients",
                "wait: it ends when all clients are back, or when its time is up",
            ),
            "WAITING_FOR_CLIENTS" => (
                "waits for a first client before its recovery can start",
                "check that the clients can reach this server",
            ),
            "WAITING" => (
                "waits for other MDTs before its recovery can start",
                "mount the MDTs that its recovery_status lists as not ready",
            ),
            other => {
                let unread = Unread::new(
                    format!("has the recovery status {other}, which lltop does not know"),
                    "read its recovery_status",
                );
                findings.unknown(&unread).about(param.device);
                continue;
            }
        };
        let back = recovery.connected_clients.zip(recovery.expected_clients);
        let progress = [
            Some(recovery.status.clone()),
            back.map(|(connected, all)| format!("{connected} of {all} clients connected")),
            recovery
                .remaining_s
                .map(|left| format!("{} left", duration(left as f64))),
        ];
        let progress = Vec::from_iter(progress.into_iter().flatten()).join(", ");
        findings
            .warning(message)
            .about(param.device)
            .detail(progress)
            .advise(advice);
    }
    Ok(())
}

fn report_left_behind(
    target: &str,
    recovery: &RecoveryStatus,
    evidence: &Evidence,
    limits: &Thresholds,
    findings: &mut Findings,
) {
    let (Some(evicted @ 1..), Some(all), Some(start)) = (
        recovery.evicted_clients,
        recovery.expected_clients,
        recovery.started_s,
    ) else {
        return;
    };
    let end = start.saturating_add(recovery.duration_s.unwrap_or(0));
    let age_s = evidence.now(end).map(|now| now.saturating_sub(end));
    let message = format!("its last recovery evicted {evicted} of {all} clients");
    let ago = age_s
        .map(|age| format!("{} ago", duration(age as f64)))
        .unwrap_or_default();
    if age_s.is_some_and(|age| age <= limits.recent_seconds) {
        findings.warning(message).about(target).detail(ago).advise(
            "jobs on those clients may have lost data; --check imports on the clients finds them",
        );
    } else {
        findings.note(message).about(target).detail(ago);
    }
}

//! Recent events in the kernel's ring buffer. Lustre logs a lot, so only events that lose data
//! or show a persistent fault are findings.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::klog::{self, Event, Hint, Kind};
use lltop_model::check::{CheckMetric, MetricKind};
use lltop_model::entity::Entity;
use lltop_model::observation::{
    DoctorAdvice, DoctorDetail, HealthEvidence, LoggedFault, ObservationKind, Severity,
};

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{KERNEL_LOG, NodeData, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(
    ObservationKind::KernelLog,
    |_| true,
    &[KERNEL_LOG],
    evaluate,
);

static EVENTS: CheckMetric = CheckMetric {
    name: "log_events",
    help: "Recent messages of Lustre in the kernel log, with those that the kernel skipped",
    kind: MetricKind::Count,
};

#[derive(Default)]
struct FaultCount {
    lines: u64,
    skipped: u64,
    latest_age_s: Option<f64>,
}

fn evaluate(
    data: &NodeData,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    let events = klog::events(data.text(&KERNEL_LOG)?.as_bytes());
    let uptime_s = (data.uptime_s).ok_or_else(|| ProbeError::unreadable("`cat /proc/uptime`"))?;
    let age_s = |event: &Event| {
        event
            .stamp
            .uptime_us
            .map(|stamp| (uptime_s - stamp as f64 / 1e6).max(0.0))
    };
    // A line without a time may well be recent.
    let is_recent =
        |event: &Event| age_s(event).is_none_or(|age| age <= limits.recent_seconds as f64);

    let mut by_kind = BTreeMap::from([(Kind::Other, 0.0)]);
    for event in &events {
        *by_kind.entry(event.kind).or_default() += if is_recent(event) {
            1.0 + event.skipped as f64
        } else {
            0.0
        };
    }
    for (kind, events) in by_kind {
        findings.measure(
            &EVENTS,
            &[("node", &data.node), ("kind", kind.name())],
            events,
        );
    }

    let mut counts: BTreeMap<_, FaultCount> = BTreeMap::new();
    for event in unresolved(&events) {
        // A thread that hit an LBUG stays stopped until the next boot.
        let Some(fault) = fault_of(event).filter(|_| is_recent(event) || event.kind == Kind::Lbug)
        else {
            continue;
        };
        let count = counts.entry((fault, event.target.as_deref())).or_default();
        count.lines += 1;
        count.skipped = count.skipped.saturating_add(event.skipped);
        count.latest_age_s = count.latest_age_s.or(age_s(event));
    }
    for ((fault, target), count) in counts {
        if fault == LoggedFault::Timeouts
            && count.lines.saturating_add(count.skipped) < limits.log_timeouts
        {
            continue;
        }
        let (severity, advice) = response_to(fault);
        let finding = findings
            .add(severity, HealthEvidence::Logged { fault })
            .detail(DoctorDetail::LogLines {
                lines: count.lines,
                skipped: count.skipped,
                age_s: count.latest_age_s.map(f64::round),
            })
            .advise(advice);
        if let Some(target) = target {
            finding.about(Entity::target(target));
        }
    }
    Ok(())
}

/// The events, newest first, without those that another event explains or has fixed.
fn unresolved(events: &[Event]) -> Vec<&Event> {
    let mut deactivated = BTreeSet::new();
    let unexplained = events.iter().filter(|event| {
        if event.hint == Some(Hint::Deactivated) {
            deactivated.insert(&event.target);
        }
        // Activating a target again logs one eviction.
        !(event.kind == Kind::Evicted && deactivated.remove(&event.target))
    });
    // The kernel's rate limiter may print one "restored" for all the targets of a server.
    let mut restored = BTreeSet::new();
    let newest_first = Vec::from_iter(unexplained)
        .into_iter()
        .rev()
        .filter(|event| {
            let mut names = event.target.iter().chain(&event.nid);
            match event.kind {
                Kind::ConnectionRestored => restored.extend(names),
                Kind::ConnectionLost | Kind::SlowReply | Kind::SentDelay | Kind::NetworkError => {
                    return !names.any(|name| restored.contains(name));
                }
                _ if event.hint == Some(Hint::Deactivated) => restored.extend(&event.target),
                _ => {}
            }
            true
        });
    newest_first.collect()
}

fn fault_of(event: &Event) -> Option<LoggedFault> {
    Some(match event.kind {
        Kind::Lbug => LoggedFault::Lbug,
        Kind::DataLost => LoggedFault::DataLost,
        Kind::OutOfDevices => LoggedFault::OutOfDevices,
        Kind::UnknownOst => LoggedFault::UnknownOst,
        Kind::Evicted => LoggedFault::Evicted,
        Kind::Evicting if event.hint == Some(Hint::ByAdministrator) => {
            LoggedFault::EvictingOnRequest
        }
        Kind::Evicting => LoggedFault::Evicting,
        Kind::ConnectionLost => LoggedFault::ConnectionLost,
        Kind::SlowReply | Kind::SentDelay | Kind::NetworkError => LoggedFault::Timeouts,
        Kind::Sluggish => LoggedFault::Sluggish,
        Kind::Watchdog => LoggedFault::Watchdog,
        _ => return None,
    })
}

fn response_to(fault: LoggedFault) -> (Severity, Option<DoctorAdvice>) {
    use Severity::{Critical, Info, Warning};
    let (severity, advice) = match fault {
        LoggedFault::Lbug => (Critical, DoctorAdvice::Reboot),
        LoggedFault::DataLost => (Critical, DoctorAdvice::RewriteLostFiles),
        LoggedFault::OutOfDevices => (Critical, DoctorAdvice::RemountAfterUnmounting),
        LoggedFault::UnknownOst => (Critical, DoctorAdvice::Remount),
        LoggedFault::Evicted | LoggedFault::Evicting | LoggedFault::Timeouts => {
            (Warning, DoctorAdvice::CompareLogs)
        }
        LoggedFault::ConnectionLost => (Warning, DoctorAdvice::CheckImports),
        LoggedFault::Sluggish => (Warning, DoctorAdvice::CheckNetwork),
        LoggedFault::Watchdog => (Warning, DoctorAdvice::ReadStackTrace),
        LoggedFault::EvictingOnRequest => return (Info, None),
    };
    (severity, Some(advice))
}

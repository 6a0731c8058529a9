//! Recent events in the kernel's ring buffer. Lustre is talkative, so only those that cost data
//! or mean a lasting fault are findings.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::klog::{self, Event, Hint, Kind};
use lltop_model::check::{Metric, MetricKind, Status};
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Unread};
use crate::findings::{Findings, count};

pub const CHECK: Definition = Definition::of_nodes("kernel-log", |_| true, &[DMESG, UPTIME], judge);

const DMESG: Probe = Probe::new("`dmesg`", "dmesg", &[]).root();
const UPTIME: Probe = Probe::new("`cat /proc/uptime`", "cat", &["/proc/uptime"]);

const READ_THE_LOGS: &str =
    "`lltop logs --nodes NODES`, with the servers among them, tells where the fault lies";
const TIMEOUTS: &str = "requests time out";

static EVENTS: Metric = Metric {
    name: "log_events",
    help: "Recent messages of Lustre in the kernel log, with those that the kernel skipped",
    kind: MetricKind::Count,
};

#[derive(Default)]
struct Tally {
    lines: u64,
    skipped: u64,
    latest_age_s: Option<f64>,
}

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let events = klog::events(evidence.text(&DMESG)?.as_bytes());
    let uptime = evidence
        .text(&UPTIME)?
        .split(' ')
        .next()
        .and_then(|word| word.parse::<f64>().ok());
    let uptime_s = uptime.ok_or_else(|| Unread::garbled(&UPTIME))?;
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
            &[("node", &evidence.node), ("kind", kind.name())],
            events,
        );
    }

    let mut tallies: BTreeMap<_, Tally> = BTreeMap::new();
    for event in standing(&events) {
        // A thread that hit an LBUG stays stopped until the next boot.
        let Some(meaning) = meaning(event).filter(|_| is_recent(event) || event.kind == Kind::Lbug)
        else {
            continue;
        };
        let tally = tallies
            .entry((meaning, event.target.as_deref()))
            .or_default();
        tally.lines += 1;
        tally.skipped = tally.skipped.saturating_add(event.skipped);
        tally.latest_age_s = tally.latest_age_s.or(age_s(event));
    }
    for (((status, message, advice), target), tally) in tallies {
        if message == TIMEOUTS && tally.lines.saturating_add(tally.skipped) < limits.log_timeouts {
            continue;
        }
        let skipped = if tally.skipped > 0 {
            format!(" and {} skipped", tally.skipped)
        } else {
            String::new()
        };
        let when = tally
            .latest_age_s
            .map_or("without a time".to_owned(), |age| {
                format!("the last {} ago", duration(age.round()))
            });
        let finding = findings.add(status, message).detail(format!(
            "{}{skipped}, {when}",
            count(tally.lines, "line", "lines")
        ));
        finding.subject = target.map(str::to_owned);
        finding.advise(advice);
    }
    Ok(())
}

/// The events, newest first, without those that another event explains or has mended.
fn standing(events: &[Event]) -> Vec<&Event> {
    let mut deactivated = BTreeSet::new();
    let meant = events.iter().filter(|event| {
        if event.hint == Some(Hint::Deactivated) {
            deactivated.insert(&event.target);
        }
        // Activating a target again logs one eviction.
        !(event.kind == Kind::Evicted && deactivated.remove(&event.target))
    });
    // The kernel's rate limiter may print one "restored" for all the targets of a server.
    let mut mended = BTreeSet::new();
    let newest_first = Vec::from_iter(meant).into_iter().rev().filter(|event| {
        let mut names = event.target.iter().chain(&event.nid);
        match event.kind {
            Kind::ConnectionRestored => mended.extend(names),
            Kind::ConnectionLost | Kind::SlowReply | Kind::SentDelay | Kind::NetworkError => {
                return !names.any(|name| mended.contains(name));
            }
            _ if event.hint == Some(Hint::Deactivated) => mended.extend(&event.target),
            _ => {}
        }
        true
    });
    newest_first.collect()
}

fn meaning(event: &Event) -> Option<(Status, &'static str, &'static str)> {
    use Status::{Critical, Ok, Warning};
    Some(match event.kind {
        Kind::Lbug => (
            Critical,
            "Lustre has hit an LBUG since the node booted",
            "save the kernel log, then reboot the node",
        ),
        Kind::DataLost => (
            Critical,
            "written data was discarded",
            "`dmesg` on the node names the files; their jobs must write them again",
        ),
        Kind::OutOfDevices => (
            Critical,
            "a mount ran out of OBD devices",
            "unmount file systems that are not in use, and mount it again",
        ),
        Kind::UnknownOst => (
            Critical,
            "a file lies on an OST that this node has not set up",
            "mount the file system again; see also --check obd-devices",
        ),
        Kind::Evicted => (Warning, "evicted this node", READ_THE_LOGS),
        Kind::Evicting if event.hint == Some(Hint::ByAdministrator) => {
            (Ok, "evicted a client at an administrator's request", "")
        }
        Kind::Evicting => (Warning, "evicted a client", READ_THE_LOGS),
        Kind::ConnectionLost => (
            Warning,
            "the connection was lost, and is not logged as restored",
            "--check imports shows whether it is back",
        ),
        Kind::SlowReply | Kind::SentDelay | Kind::NetworkError => {
            (Warning, TIMEOUTS, READ_THE_LOGS)
        }
        Kind::Sluggish => (
            Warning,
            "requests cannot be taken back from the network",
            "check the node's network; see also --check lnet",
        ),
        Kind::Watchdog => (
            Warning,
            "a service thread has stalled",
            "the stack trace in `dmesg` shows what it waits for, often a disk",
        ),
        _ => return None,
    })
}

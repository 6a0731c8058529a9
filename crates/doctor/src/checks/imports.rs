//! A node's connections to targets: a client's to all of them, and an MDS's to the OSTs.

use std::collections::BTreeSet;

use lltop_lustre::import::{self, Health, Import};
use lltop_model::check::Status;
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Answer, DATE, Evidence, LUSTRE_CLOCK, Params, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition =
    Definition::of_nodes("imports", |_| true, &[IMPORTS, LUSTRE_CLOCK, DATE], judge);

/// An MDS lists its `osp` devices under `osc` as well, on most versions.
const IMPORTS: Probe = Probe::lctl(
    "`lctl get_param` for the imports",
    &[
        "get_param",
        "osc.*.import",
        "mdc.*.import",
        "mgc.*.import",
        "osp.*.import",
        "osc.*.state",
        "mdc.*.state",
        "mgc.*.state",
        "osp.*.state",
        "osc.*.active",
        "mdc.*.active",
        "osp.*.active",
        "osp.*.prealloc_status",
        "osp.*.max_create_count",
    ],
)
.again_when(any_is_unsettled);

/// A connection that wakes from idle is through within this time.
const WAKING_S: u64 = 5;
const ENOSPC: i64 = -28;

fn is_up(import: &Import) -> bool {
    import.health() == Some(Health::Connected)
}

fn is_unsettled(import: &Import) -> bool {
    !import.deactivated && import.state.is_some() && !is_up(import)
}

fn any_is_unsettled(evidence: &Evidence) -> bool {
    evidence
        .answer(&IMPORTS)
        .is_some_and(|answer| import::parse(&answer.stdout).iter().any(is_unsettled))
}

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let params = evidence.params(&IMPORTS)?;
    let read = |answer: &Answer| {
        answer
            .params(&IMPORTS)
            .map(|_| import::parse(&answer.stdout))
            .ok()
    };
    let before = evidence.answer(&IMPORTS).and_then(read).unwrap_or_default();
    let later = evidence.later(&IMPORTS).and_then(read);
    let imports = later.as_ref().unwrap_or(&before);
    if imports.iter().all(|import| import.state.is_none()) {
        return Err(evidence
            .text(&IMPORTS)
            .err()
            .unwrap_or_else(|| Unread::garbled(&IMPORTS)));
    }
    let was_up = BTreeSet::from_iter(
        before
            .iter()
            .filter(|import| is_up(import))
            .map(|import| &import.device),
    );
    let stamps = imports
        .iter()
        .flat_map(|import| &import.history)
        .map(|(time, _)| time.unsigned_abs());
    let now = evidence.now(stamps.max().unwrap_or(0));
    let age = |(stamp, _): &(i64, String)| Some(now?.saturating_sub(stamp.unsigned_abs()));

    for import in imports {
        if import.deactivated {
            findings
                .note("deactivated by an administrator")
                .about(import.target());
            continue;
        }
        let mut stretches = import
            .history
            .rsplit(|(_, state)| Health::of(state) == Some(Health::Connected));
        let since_up = stretches.next().unwrap_or_default();
        let is_waking = import.state.as_deref() == Some("CONNECTING")
            && (was_up.contains(&import.device)
                || matches!(since_up, [only] if age(only).is_some_and(|age| age < WAKING_S)));
        if is_up(import) {
            judge_creation(import, &params, findings);
        } else if import.state.is_none() {
            findings
                .unknown(&Unread::garbled(&IMPORTS))
                .about(import.target());
        } else if !is_waking {
            report_outage(import, imports, since_up.first().and_then(age), findings);
        }
        // The MGS forgets its clients whenever it restarts, and nothing is lost by it.
        let eviction = import.history.iter().rfind(|(_, state)| state == "EVICTED");
        if let Some(eviction) = eviction.filter(|_| import.name().is_some()) {
            report_eviction(import.target(), age(eviction), limits, findings);
        }
    }
    Ok(())
}

fn report_outage(import: &Import, all: &[Import], age_s: Option<u64>, findings: &mut Findings) {
    let since = age_s.map(|age| format!(", down for at least {}", duration(age as f64)));
    let detail = format!(
        "state {}{}",
        import.state.as_deref().unwrap_or_default(),
        since.unwrap_or_default()
    );
    // Without the MGS, I/O goes on; only new mounts and changes of configuration wait.
    let gravity = if import.name().is_some() {
        Status::Critical
    } else {
        Status::Warning
    };
    let (status, message, advice) = match import.health() {
        Some(Health::Recovering) => (
            Status::Warning,
            "is reconnecting, and in recovery".to_owned(),
            "I/O to it resumes by itself; `lltop doctor --check recovery SERVER` shows the time left",
        ),
        Some(Health::Evicted) => (
            gravity,
            "has just evicted this node".to_owned(),
            FIND_THE_CAUSE,
        ),
        _ => {
            let (message, advice) = locate_outage(import, all);
            (gravity, message, advice)
        }
    };
    findings
        .add(status, message)
        .about(import.target())
        .detail(detail)
        .advise(advice);
}

/// The other targets of the same server tell a target that is gone from a server that is.
fn locate_outage(import: &Import, all: &[Import]) -> (String, &'static str) {
    let in_doubt = "see whether its server is up and has it mounted, and the network to it";
    let Some(nid) = import.nid() else {
        return ("not connected".to_owned(), in_doubt);
    };
    let mut neighbours = all.iter().filter(|other| {
        other.nid() == Some(nid) && other.target() != import.target() && !other.deactivated
    });
    // An idle connection has not been tried, and proves nothing.
    if neighbours
        .clone()
        .any(|other| other.state.as_deref() == Some("FULL"))
    {
        (
            format!("not connected, though other targets of its server {nid} are"),
            "see whether the target is mounted on its server or on the failover partner",
        )
    } else if neighbours.any(is_unsettled) {
        (
            format!("not connected, nor is any other target of the server {nid}"),
            "see whether that server is down or frozen, and the network to it",
        )
    } else {
        (format!("not connected at {nid}"), in_doubt)
    }
}

const FIND_THE_CAUSE: &str = "jobs on these nodes may have got I/O errors and lost unwritten data; \
                              `lltop logs --nodes SERVER` tells why the server evicted them";

fn report_eviction(target: &str, age_s: Option<u64>, limits: &Thresholds, findings: &mut Findings) {
    let ago = age_s.map_or("at an unknown time".to_owned(), |age| {
        format!("{} ago", duration(age as f64))
    });
    if age_s.is_none_or(|age| age <= limits.recent_seconds) {
        findings
            .warning("evicted this node")
            .about(target)
            .detail(ago)
            .advise(FIND_THE_CAUSE);
    } else if age_s.is_some_and(|age| age <= 86_400) {
        findings
            .note("evicted this node earlier")
            .about(target)
            .detail(ago);
    }
}

/// Whether the MDS can place new files on an OST.
fn judge_creation(import: &Import, params: &Params, findings: &mut Findings) {
    let number = |key: &str| {
        params
            .get(&format!("osp.{}.{key}", import.device))?
            .parse::<i64>()
            .ok()
    };
    match number("prealloc_status") {
        _ if number("max_create_count") == Some(0) => {
            _ = findings
                .note("gets no new objects, since max_create_count is 0")
                .about(import.target())
        }
        Some(ENOSPC) => findings
            .warning("the MDS puts no new files on it, since it is out of space or inodes")
            .about(import.target())
            .detail("prealloc_status -28")
            .advise("free space on the OST; --check ost-fill shows how full it is"),
        Some(error @ ..0) => findings
            .warning("the MDS cannot create objects on it")
            .about(import.target())
            .detail(format!("prealloc_status {error}"))
            .advise("look for this OST in the kernel logs of the MDS and of its server"),
        _ => {}
    }
}

//! Doctor's checks of LNet, and of the MDS's connections, which know every OST of the file system.

use std::collections::BTreeSet;
use std::time::Duration;

use lltop_doctor::{Node, Plan, Thresholds};
use lltop_model::check::CheckReport;
use lltop_model::entity::Entity;
use lltop_model::explanation::Explanation;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::observation::{
    Detail, Evidence, FailureAdvice, FailureEvidence, Observation, ObservationKind, Severity,
    sort_by_importance,
};
use lltop_model::target::Target;
use lltop_transport::Connector;
use tokio::time::Instant;

/// The time between the two readings of LNet's error counters.
pub(super) const WAIT: Duration = Duration::from_secs(3);

/// Runs the checks on the servers that respond, until `end` at the latest.
pub(super) async fn check(
    connector: &Connector,
    frame: &Frame,
    end: Instant,
) -> Option<CheckReport> {
    let servers = frame.hosts.iter().filter(|it| !it.is_down);
    let nodes = Vec::from_iter(servers.map(|server| Node {
        name: server.name.to_string(),
        host: server.name.to_string(),
    }));
    let deadline = end.saturating_duration_since(Instant::now());
    let plan = Plan {
        only: [ObservationKind::Lnet, ObservationKind::Imports]
            .map(|it| it.name().to_owned())
            .into(),
        thresholds: Thresholds::default(),
        timeout: deadline,
        deadline,
        wait: WAIT.min(deadline / 3),
    };
    match frame.measured_on {
        HostRole::Servers => Some(lltop_doctor::run(connector, &nodes, &plan, || ()).await),
        HostRole::Clients => None,
    }
}

/// Adds the results of [`check`].
pub(super) fn add(explanation: &mut Explanation, report: CheckReport) {
    let is_lnet = |it: &Observation| it.kind == ObservationKind::Lnet;
    let (lnet, imports): (Vec<_>, Vec<_>) = report.observations.into_iter().partition(is_lnet);
    let is_checked =
        |it: &(_, Severity)| it.0 == ObservationKind::Lnet && it.1 != Severity::Unknown;
    if report.statuses.iter().any(is_checked)
        && lnet.iter().all(|it| it.severity != Severity::Unknown)
    {
        (explanation.unchecked).retain(|kind| *kind != ObservationKind::Lnet);
    }
    add_lnet(explanation, lnet);
    add_lost_targets(explanation, &imports);
    sort_by_importance(&mut explanation.findings);
}

/// Only a failed interface or route is a finding. Errors without slow requests harm nobody.
fn add_lnet(explanation: &mut Explanation, observations: Vec<Observation>) {
    for mut observation in observations {
        if observation.places.is_empty() {
            observation.places.clone_from(&observation.witnesses);
        }
        match observation.severity {
            Severity::Critical => explanation.findings.push(observation),
            Severity::Warning => {
                observation.severity = Severity::Info;
                explanation.remarks.push(observation);
            }
            Severity::Info | Severity::Unknown => {}
        }
    }
}

/// Reports the targets that were gone before the run began, which no server's counters show.
fn add_lost_targets(explanation: &mut Explanation, imports: &[Observation]) {
    let frame = &explanation.frame;
    let is_unseen = |target: &&Target| {
        frame.status_of(target).is_none()
            && !frame.missing_targets.contains(target)
            && (frame.targets.iter())
                .any(|it| (it.target.fs(), it.target.kind()) == (target.fs(), target.kind()))
    };
    let (mut lost, mut witnesses) = (BTreeSet::new(), BTreeSet::new());
    for outage in imports
        .iter()
        .filter(|it| it.severity == Severity::Critical)
    {
        for target in outage
            .places
            .iter()
            .filter_map(Entity::as_target)
            .filter(is_unseen)
        {
            lost.insert(target.clone());
            witnesses.extend(outage.witnesses.iter().cloned());
        }
    }
    if lost.is_empty() {
        return;
    }
    for finding in &mut explanation.findings {
        if let Evidence::Failure(FailureEvidence::HostDown {
            missing_targets, ..
        }) = &mut finding.evidence
        {
            finding.severity = Severity::Critical;
            return missing_targets.extend(lost);
        }
    }
    let (kind, evidence) = (
        ObservationKind::TargetMissing,
        FailureEvidence::ConnectionsDown,
    );
    let finding = Observation {
        witnesses: witnesses.into_iter().collect(),
        period: explanation.period,
        ..Observation::new(kind, Severity::Critical, evidence)
    };
    let finding = finding
        .at(lost.iter().map(Entity::from))
        .with_details([Detail::AlreadyUnderWay]);
    explanation
        .findings
        .push(finding.with_advice([FailureAdvice::InspectFailover]));
}

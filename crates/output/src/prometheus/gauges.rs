//! The gauges that need only the newest frame: server state, space, recovery and findings.

use std::collections::BTreeSet;

use lltop_model::entity::Entity;
use lltop_model::frame::{Frame, JobStats};
use lltop_model::observation::{Culprit, ObservationKind, RuleResults};
use lltop_model::status::{HostStatus, State, TargetStatus};

use super::catalogue::MetricFamily;
use super::series;
use super::snapshot::{Labels, Snapshot};

/// A finding about more places than this gets no `target` or `server` label.
const MAX_CULPRITS: usize = 4;
const MAX_PLACES: usize = 8;

const MAX_FINDINGS: usize = 25;

/// Whether a server counts as up. A slow or throttled server does; one whose last request failed
/// does not.
pub fn is_up(server: &HostStatus) -> bool {
    match server.state {
        State::Ok => true,
        State::Late => server.fetch_s.is_some(),
        State::Missing => false,
    }
}

pub(super) fn publish(frame: &Frame, snapshot: &mut Snapshot) {
    for server in &frame.hosts {
        publish_server(server, snapshot);
    }
    for status in &frame.targets {
        publish_target(status, snapshot);
    }
    for target in &frame.missing_targets {
        let labels = Labels::of_target(target);
        snapshot.flag(MetricFamily::TargetMissing, &labels, Some(true));
    }
    if !frame.clients.deltas.is_empty() || !frame.jobs.deltas.is_empty() {
        publish_findings(&frame.results, snapshot);
    }
    let none = Labels::default();
    let missing = frame.missing_targets.len() as f64;
    let is_counted = !frame.targets.is_empty() || missing > 0.0;
    snapshot.gauge(
        MetricFamily::MissingTargets,
        &none,
        is_counted.then_some(missing),
    );
    let is_on = (frame.job_stats != JobStats::Unread).then_some(frame.job_stats == JobStats::On);
    snapshot.flag(MetricFamily::JobStatsOn, &none, is_on);
    let late = is_on.map(|_| frame.late_jobs.len() as f64);
    snapshot.gauge(MetricFamily::JobStatsLate, &none, late);
    let time_s = frame.time.map(|time| time.as_millisecond() as f64 / 1e3);
    snapshot.gauge(MetricFamily::LastReading, &none, time_s);
    snapshot.gauge(MetricFamily::Interval, &none, frame.interval_s);
}

fn publish_server(server: &HostStatus, snapshot: &mut Snapshot) {
    let labels = Labels::of_server(&server.name);
    let is_late = server.state == State::Late;
    snapshot.flag(MetricFamily::ServerUp, &labels, Some(is_up(server)));
    snapshot.flag(MetricFamily::ServerLate, &labels, Some(is_late));
    snapshot.gauge(MetricFamily::Fetch, &labels, server.fetch_s);
    snapshot.flag(MetricFamily::Healthy, &labels, server.healthy);
    for service in &server.services {
        series::publish(
            &service.series,
            &labels.clone().with("service", &service.name),
            snapshot,
        );
    }
    let as_gsi = labels.with("component", "health").with("target", "lustre");
    snapshot.flag(MetricFamily::HealthCheck, &as_gsi, server.healthy);
}

fn publish_target(status: &TargetStatus, snapshot: &mut Snapshot) {
    let anywhere = Labels::of_target(&status.target);
    snapshot.flag(MetricFamily::TargetMissing, &anywhere, Some(false));
    let labels = anywhere.with("server", &status.server);
    series::publish(&status.series, &labels, snapshot);
    let mut publish = |metric, value: Option<u64>| {
        snapshot.gauge(metric, &labels, value.map(|value| value as f64));
    };
    if let Some(recovery) = &status.recovery {
        let is_under_way = recovery.is_under_way().into();
        publish(MetricFamily::Recovering, Some(is_under_way));
        publish(MetricFamily::RecoveryExpected, recovery.expected_clients);
        publish(MetricFamily::RecoveryConnected, recovery.connected_clients);
        publish(MetricFamily::RecoveryCompleted, recovery.completed_clients);
        publish(MetricFamily::RecoveryEvicted, recovery.evicted_clients);
        publish(MetricFamily::RecoveryRemaining, recovery.remaining_s);
    }
}

fn publish_findings(results: &RuleResults, snapshot: &mut Snapshot) {
    let of_kind = |kind: ObservationKind| Labels::default().with("kind", kind.name());
    for kind in ObservationKind::FINDINGS {
        let count = results.findings.iter().filter(|it| it.kind == kind);
        let count = count.count();
        let is_known = count > 0 || !results.unchecked.contains(&kind);
        let count = is_known.then_some(count as f64);
        snapshot.gauge(MetricFamily::Findings, &of_kind(kind), count);
    }
    let mut series = BTreeSet::new();
    let findings = results.findings.iter().take(MAX_FINDINGS);
    let with_each_culprit = findings.flat_map(|finding| {
        let mut ids = Vec::from_iter(finding.culprits.iter().take(MAX_CULPRITS).map(Culprit::ids));
        ids.resize(ids.len().max(1), [None; 3]);
        ids.into_iter().map(move |ids| (finding, ids))
    });
    for (finding, [client, job, user]) in with_each_culprit {
        let labels = of_kind(finding.kind)
            .with_known("client", client)
            .with_known("jobid", job)
            .with_known("user", user);
        if (1..=MAX_PLACES).contains(&finding.places.len()) {
            let placed = |place: &Entity| {
                let label = place.as_target().map_or("server", |_| "target");
                labels.clone().with(label, place.id())
            };
            series.extend(finding.places.iter().map(placed));
        } else {
            series.insert(labels);
        }
    }
    for labels in &series {
        snapshot.flag(MetricFamily::Finding, labels, Some(true));
    }
}

//! What stands out in a file system's load, who causes it, and what to do next.
//!
//! People kill jobs on these findings, so each rule needs a load that matters in itself as well as
//! a large share of it. Totals by target come first; cells are grouped only where those allow a
//! finding.

mod bandwidth_hog;
mod blame;
mod hot_target;
mod lock_contention;
mod metadata_storm;
mod queueing;
mod rule;
mod scene;
mod slow_target;
mod small_io;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::observation::{Detail, LoadAdvice, Observation, ObservationKind, RuleResults};
use lltop_model::status::State;
use lltop_model::when::Period;

use self::rule::{LackedData, LoadRule, Window};
use self::scene::{Scene, TargetLoad};

/// Every rule. Findings come in this order, so causes stand before their symptoms.
const RULES: &[&LoadRule] = &[
    &metadata_storm::MetadataStorm,
    &slow_target::SlowTarget,
    &lock_contention::LockContention,
    &small_io::SmallIo,
    &hot_target::HotTarget,
    &bandwidth_hog::BandwidthHog,
    &queueing::Queueing,
];

/// A longer list would not be read.
const MAX_FINDINGS: usize = 8;

/// Runs every rule on `frame`. `earlier` holds a few frames from just before, oldest first.
pub fn judge(frame: &Frame, earlier: &[Arc<Frame>]) -> RuleResults {
    if frame.span_s.is_none() {
        return RuleResults {
            findings: Vec::new(),
            unchecked: ObservationKind::FINDINGS.into(),
        };
    }
    let as_clients_see_it = frame.with_round_trips();
    let mut connections = frame.mounts.iter().flat_map(|it| &it.mount.connections);
    let window = Window {
        scene: Scene::new(as_clients_see_it.as_ref().unwrap_or(frame)),
        earlier,
        counts_lock_waits: frame.measured_on == HostRole::Servers
            || connections.any(|it| it.lock_waits.is_some()),
    };
    let mut results = RuleResults::default();
    for rule in RULES {
        match rule.check(&window) {
            Err(LackedData) => results.unchecked.push(rule.kind()),
            Ok(findings) => {
                for finding in merge_by_culprit(findings) {
                    if !is_symptom_of_contention(&finding, &results.findings) {
                        results.findings.push(with_limits(finding, &window));
                    }
                }
            }
        }
    }
    results.unchecked.sort();
    put_congestion_first(&mut results.findings, &window.scene);
    results.findings.truncate(MAX_FINDINGS);
    results
}

/// One culprit doing the same on several targets is one finding, with the values of the first.
fn merge_by_culprit(findings: Vec<Observation>) -> Vec<Observation> {
    let mut merged: Vec<(Observation, Vec<Entity>)> = Vec::new();
    for finding in findings {
        let is_alike = |it: &Observation| !it.culprits.is_empty() && it.has_same_culprits(&finding);
        match merged.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, others)) => others.extend(finding.places),
            None => merged.push((finding, Vec::new())),
        }
    }
    let join = |(mut first, others): (Observation, Vec<Entity>)| {
        if !others.is_empty() {
            first.places.extend_from_slice(&others);
            first.places.sort();
            first.details.push(Detail::AlsoAt { places: others });
        }
        first
    };
    merged.into_iter().map(join).collect()
}

/// Lock contention forces many small requests onto one target, which need no finding of their own.
fn is_symptom_of_contention(finding: &Observation, found: &[Observation]) -> bool {
    use ObservationKind::{HotTarget, LockContention, SmallIo};
    matches!(finding.kind, SmallIo | HotTarget)
        && found.iter().any(|cause| {
            cause.kind == LockContention
                && cause.has_same_culprits(finding)
                && finding.places.iter().all(|it| cause.places.contains(it))
        })
}

/// Adds the period, and what the frame could not show.
fn with_limits(mut finding: Observation, window: &Window) -> Observation {
    let (frame, is_from_clients) = (window.scene.frame, window.scene.is_from_clients());
    finding.period = Period {
        from: frame.timing().start(),
        to: frame.time,
    };
    let has_late_client = is_from_clients && frame.hosts_in(State::Late).next().is_some();
    if has_late_client && !finding.details.contains(&Detail::StaleValues) {
        finding.details.push(Detail::StaleValues);
    }
    let names_only_a_client =
        (finding.culprit()).is_some_and(|it| it.job.is_none() && it.client.is_some());
    let mut outdated = window.with_outdated_jobs();
    if names_only_a_client && outdated.any(|target| finding.places.contains(&target.into())) {
        finding.details.push(Detail::JobsFromOtherPeriod);
    }
    if is_from_clients {
        finding.details.push(Detail::MonitoredClientsOnly);
    }
    let missing = frame.hosts_in(State::Missing);
    let mut missing = Vec::from_iter(missing.map(|it| Entity::Host(it.name.clone())));
    if missing.is_empty() {
        missing.extend(frame.missing_targets.iter().map(Entity::from));
    }
    if !missing.is_empty() {
        finding.details.push(Detail::SharesExclude { missing });
    }
    finding
}

/// Findings on a server whose requests wait come first. Suspending a job is advised only on such a
/// server, and only if the values are not stale.
fn put_congestion_first(findings: &mut [Observation], scene: &Scene) {
    let queues = findings
        .iter()
        .filter(|it| it.kind == ObservationKind::Queueing);
    let mut congested: Vec<Entity> = queues.flat_map(|it| it.places.clone()).collect();
    let is_served = |it: &&TargetLoad| congested.iter().any(|server| server.id() == it.server);
    let targets = Vec::from_iter(scene.targets.iter().filter(is_served));
    let are_new = !targets.iter().any(|it| it.is_stale());
    congested.extend(targets.iter().map(|it| it.entity()));
    let is_congested = |it: &Observation| it.places.iter().any(|place| congested.contains(place));
    findings.sort_by_cached_key(|it| !is_congested(it));
    for finding in findings.iter_mut().filter(|it| are_new && is_congested(it)) {
        if finding.culprit().is_some_and(|it| it.job.is_some()) {
            finding.advice.push(LoadAdvice::SuspendJob.into());
        }
    }
}

//! Findings and events as formats 1 and 2 stored them. They are read, and never written.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{
    Change, Culprit, LoadAdvice, Observation, ObservationKind, RecordedAdvice, RecordedEvidence,
    Severity,
};
use lltop_model::target::Target;
use serde::Deserialize;

/// A finding with finished sentences.
#[derive(Deserialize)]
pub struct TextFinding {
    kind: String,
    client: Option<Arc<str>>,
    job: Option<Arc<str>>,
    user: Option<Arc<str>>,
    places: Vec<Arc<str>>,
    share: Option<f64>,
    message: String,
    advice: String,
}

impl TextFinding {
    /// `None` for a kind that this lltop does not know.
    pub fn into_observation(self) -> Option<Observation> {
        let kind = self.kind.parse().ok()?;
        let place = |name| match kind {
            ObservationKind::Queueing => Entity::Host(name),
            _ => Entity::Target(Target::new(name)),
        };
        let culprit = Culprit {
            job: self.job,
            user: self.user,
            client: self.client,
            share: self.share,
            hosts: Vec::new(),
        };
        let evidence = RecordedEvidence::Text {
            message: self.message,
        };
        Some(
            Observation::new(kind, Severity::Warning, evidence)
                .at(self.places.into_iter().map(place))
                .caused_by(Some(culprit).filter(|it| *it != Culprit::default()))
                .with_advice([RecordedAdvice::Text {
                    message: self.advice,
                }]),
        )
    }
}

/// An event with the fields of all its kinds.
#[derive(Deserialize)]
pub struct FlatEvent {
    time_ns: Option<i64>,
    target: Arc<str>,
    kind: String,
    from: Option<Arc<str>>,
    to: Option<Arc<str>>,
    clients: Option<u64>,
}

impl FlatEvent {
    /// `None` for a kind that this lltop does not know.
    pub fn into_observation(self) -> Option<Observation> {
        let change = match self.kind.parse().ok()? {
            ObservationKind::Failover => Change::Failover {
                from: self.from?,
                to: self.to?,
            },
            ObservationKind::Recovered => Change::Recovered,
            ObservationKind::Eviction => Change::Evicted {
                clients: self.clients?,
            },
            ObservationKind::ConnectionsDropped => Change::Dropped {
                connections: self.clients?,
            },
            _ => return None,
        };
        let time = self
            .time_ns
            .and_then(|ns| Timestamp::from_nanosecond(ns.into()).ok());
        Some(Observation::event(time, Target::new(self.target), change))
    }
}

/// Corrects what format 1 got wrong.
pub fn correct_format_1(frame: &mut Frame) {
    reclassify_evictions(frame);
    for finding in &mut frame.results.findings {
        let steps = generic_advice(finding.kind).iter().cloned();
        finding.advice = steps.map(Into::into).collect();
    }
}

/// Format 1 holds advice with commands that can crash a server or block a job. These steps, which
/// have no commands, take its place.
fn generic_advice(kind: ObservationKind) -> &'static [LoadAdvice] {
    match kind {
        ObservationKind::MetadataStorm => &[LoadAdvice::ReduceMetadataLoad],
        ObservationKind::BandwidthHog => &[LoadAdvice::ReduceBandwidth],
        ObservationKind::SmallIo => &[LoadAdvice::UseLargerRequests],
        ObservationKind::LockContention => &[LoadAdvice::SplitFile, LoadAdvice::SplitDirectory],
        ObservationKind::HotTarget => &[LoadAdvice::StripeWider],
        ObservationKind::SlowTarget => &[LoadAdvice::ReviewServerLogs],
        ObservationKind::Queueing => &[LoadAdvice::ReviewServerUsers],
        _ => &[],
    }
}

/// Format 1 recorded every dropped connection as an evicted client, other servers' included. An
/// eviction stands only if the rest of its frame rules servers out.
fn reclassify_evictions(frame: &mut Frame) {
    let changes = frame.events.iter().filter_map(Observation::as_change);
    let moved = changes.filter(|(_, it)| matches!(it, Change::Failover { .. } | Change::Recovered));
    let recovering = frame.targets.iter().filter(|status| status.is_recovering());
    let disturbed: Vec<Target> = (moved.map(|(target, _)| target))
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
        if let Some((target, &Change::Evicted { clients })) = event.as_change()
            && !are_clients(target, clients)
        {
            let dropped = Change::Dropped {
                connections: clients,
            };
            *event = Observation::event(event.period.to, target.clone(), dropped);
        }
    }
}

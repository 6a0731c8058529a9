//! The observation itself.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::collection::CollectionEvidence;
use super::culprit::Culprit;
use super::detail::Detail;
use super::evidence::{Advice, Evidence};
use super::failure::FailureEvidence;
use super::kind::ObservationKind;
use super::node::{Deviation, NodeEvidence};
use super::severity::Severity;
use super::status::Change;
use super::stored;
use crate::entity::Entity;
use crate::target::Target;
use crate::when::Period;

/// Something that lltop noticed: what it is, where, who causes it, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// What scripts select it by.
    pub kind: ObservationKind,
    /// How urgent it is.
    pub severity: Severity,
    /// Where it happens: targets, servers, mounts, settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub places: Vec<Entity>,
    /// Who is responsible, largest share first. It is empty unless the evidence shows that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub culprits: Vec<Culprit>,
    /// Who is harmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub affected: Vec<Entity>,
    /// The hosts or clients whose logs, probes or counters show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub witnesses: Vec<Entity>,
    /// When it was seen. An end is `None` where it has no date.
    #[serde(default)]
    pub period: Period,
    /// What was measured.
    #[serde(deserialize_with = "stored::evidence_or_unknown")]
    pub evidence: Evidence,
    /// Further measurements, and limits of the evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub details: Vec<Detail>,
    /// The next steps, the least disruptive first. lltop prints them and never runs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "stored::known_items")]
    pub advice: Vec<Advice>,
}

impl Observation {
    /// An observation with no entities, period or advice yet.
    pub fn new(kind: ObservationKind, severity: Severity, evidence: impl Into<Evidence>) -> Self {
        Self {
            kind,
            severity,
            places: Vec::new(),
            culprits: Vec::new(),
            affected: Vec::new(),
            witnesses: Vec::new(),
            period: Period::default(),
            evidence: evidence.into(),
            details: Vec::new(),
            advice: Vec::new(),
        }
    }

    /// A statement about what lltop could and could not see.
    pub fn coverage(severity: Severity, evidence: impl Into<Evidence>) -> Self {
        Self::new(ObservationKind::Coverage, severity, evidence)
    }

    /// Something that happened to a target, in the frame that ends at `time`.
    pub fn event(time: Option<Timestamp>, target: Target, change: Change) -> Self {
        Self {
            places: vec![Entity::Target(target)],
            period: Period {
                from: time,
                to: time,
            },
            ..Self::new(change.kind(), Severity::Warning, change)
        }
    }

    /// A remark on how a frame was read, recorded or merged.
    pub fn collection(evidence: CollectionEvidence) -> Self {
        Self::coverage(Severity::Info, evidence)
    }

    /// Adds places.
    #[must_use]
    pub fn at(mut self, places: impl IntoIterator<Item = Entity>) -> Self {
        self.places.extend(places);
        self
    }

    /// Adds culprits.
    #[must_use]
    pub fn caused_by(mut self, culprits: impl IntoIterator<Item = Culprit>) -> Self {
        self.culprits.extend(culprits);
        self
    }

    /// Adds details.
    #[must_use]
    pub fn with_details(mut self, details: impl IntoIterator<Item = Detail>) -> Self {
        self.details.extend(details);
        self
    }

    /// Adds next steps.
    #[must_use]
    pub fn with_advice(mut self, steps: impl IntoIterator<Item = impl Into<Advice>>) -> Self {
        self.advice.extend(steps.into_iter().map(Into::into));
        self
    }

    /// When it began, unless that was before lltop looked.
    pub fn since(&self) -> Option<Timestamp> {
        let is_known = !self.details.contains(&Detail::AlreadyUnderWay);
        self.period.from.filter(|_| is_known)
    }

    /// The culprit, if there is exactly one.
    pub fn culprit(&self) -> Option<&Culprit> {
        match self.culprits.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The largest culprit's share, from 0 to 1.
    pub fn share(&self) -> Option<f64> {
        self.culprits.first()?.share
    }

    /// Those who send its load now. They are its culprits, unless those are charged with earlier writes.
    pub fn senders(&self) -> &[Culprit] {
        match &self.evidence {
            Evidence::Failure(FailureEvidence::SpaceFalling { other_writers, .. })
                if !other_writers.is_empty() =>
            {
                other_writers
            }
            // These clients are named for their silence.
            Evidence::Failure(
                FailureEvidence::ClientsEvicted { .. } | FailureEvidence::CallbacksTimeOut { .. },
            ) => &[],
            _ => &self.culprits,
        }
    }

    /// Whether both blame the same jobs, users and clients, or both blame nobody.
    pub fn has_same_culprits(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|it| BTreeSet::from_iter(it.culprits.iter().map(Culprit::ids)));
        own == theirs
    }

    /// The ids of its places.
    pub fn place_ids(&self) -> Vec<&str> {
        self.places.iter().map(Entity::id).collect()
    }

    /// The id of its first place, which doctor and `logs` call the subject.
    pub fn subject(&self) -> Option<&str> {
        self.places.first().map(Entity::id)
    }

    /// Every entity, in whatever role. Observations that share one may belong together.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let listed = [&self.places, &self.affected, &self.witnesses];
        let senders = (self.senders().iter()).filter(|_| self.senders() != self.culprits);
        let culprits = (self.culprits.iter().chain(senders)).flat_map(Culprit::entities);
        listed.into_iter().flatten().cloned().chain(culprits)
    }

    /// The target and what happened to it, if this is an [event](Self::event).
    pub fn as_change(&self) -> Option<(&Target, &Change)> {
        match &self.evidence {
            Evidence::Change(change) => Some((self.places.first()?.as_target()?, change)),
            _ => None,
        }
    }

    /// The node and its value, if this is an outlier.
    pub fn as_deviation(&self) -> Option<(&str, &Deviation)> {
        match &self.evidence {
            Evidence::Node(NodeEvidence::FarFromMedian(deviation)) => {
                Some((self.subject()?, deviation))
            }
            _ => None,
        }
    }

    /// Roughly the memory that it takes. A job or a lock may involve thousands of hosts.
    pub fn size_bytes(&self) -> usize {
        const ENTITY_BYTES: usize = 56;
        let hosts: usize = self.culprits.iter().map(|it| it.hosts.len()).sum();
        let entities = self.places.len() + self.affected.len() + self.witnesses.len();
        size_of::<Self>() + (hosts + entities) * ENTITY_BYTES
    }
}

/// The results of the rules on one frame.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RuleResults {
    /// Most important first.
    pub findings: Vec<Observation>,
    /// Heavy or wasteful load that harms nobody, or whose harm cannot be measured.
    pub remarks: Vec<Observation>,
    /// The kinds whose rules lacked data.
    pub unchecked: Vec<ObservationKind>,
}

impl RuleResults {
    /// The findings, and then the remarks.
    pub fn observations(&self) -> impl Iterator<Item = &Observation> {
        self.findings.iter().chain(&self.remarks)
    }
}

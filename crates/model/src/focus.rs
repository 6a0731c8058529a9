//! The part of the load whose files and processes are looked for.

use crate::entity::Entity;
use crate::observation::{Culprit, Observation, ObservationKind};
use crate::query::{Filter, Key, Query};
use crate::target::Kind;

/// Some traffic of a frame. By default it is all traffic.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Focus {
    /// The traffic passes all of these.
    pub filters: Vec<Filter>,
    /// Unless this is empty, the traffic also passes all filters of one of these.
    pub culprits: Vec<Vec<Filter>>,
    /// The finding that the filters are from.
    pub finding: Option<Observation>,
}

impl Focus {
    /// The traffic that passes all `filters`.
    pub fn filtered(filters: Vec<Filter>) -> Self {
        Self {
            filters,
            ..Self::default()
        }
    }

    /// The traffic that `query` counts.
    pub fn of_query(query: Query) -> Self {
        let glob = query.kind.map(|kind| {
            if kind == Kind::Mdt {
                "target=*-MDT*"
            } else {
                "target=*-OST*"
            }
        });
        Self::filtered(
            query
                .filters
                .into_iter()
                .chain(glob.and_then(|it| it.parse().ok()))
                .collect(),
        )
    }

    /// The load that causes `finding`, or `None` if it is not about load and names no sender.
    pub fn of_finding(finding: &Observation) -> Option<Self> {
        use ObservationKind::{BandwidthHog, HotTarget, LockContention, MetadataStorm, SmallIo};
        let is_about_load = matches!(
            finding.kind,
            MetadataStorm | BandwidthHog | SmallIo | LockContention | HotTarget
        );
        if !is_about_load && finding.senders().is_empty() {
            return None;
        }
        let (targets, servers): (Vec<&Entity>, _) =
            (finding.places.iter()).partition(|it| it.as_target().is_some());
        let (key, places) = match targets.is_empty() {
            true => (Key::Server, servers),
            false => (Key::Target, targets),
        };
        let at_places = Filter::any_of(key, places.iter().map(|it| it.id().into()));
        let filters = |culprit: &Culprit| {
            let user = culprit.user.clone().filter(|_| culprit.job.is_none());
            let ids = [
                (Key::Job, culprit.job.clone()),
                (Key::User, user),
                (Key::Client, culprit.client.clone()),
            ];
            let known = ids.into_iter().filter(|(_, id)| id.is_some());
            Vec::from_iter(known.map(|(key, id)| Filter::exactly(key, id)))
        };
        Some(Self {
            filters: Vec::from_iter((!places.is_empty()).then_some(at_places)),
            culprits: finding
                .senders()
                .iter()
                .map(filters)
                .filter(|it| !it.is_empty())
                .collect(),
            finding: Some(finding.clone()),
        })
    }

    /// The filters of each part of the traffic: one part for each culprit.
    pub fn parts(&self) -> Vec<Vec<Filter>> {
        if self.culprits.is_empty() {
            return vec![self.filters.clone()];
        }
        let with = |culprit: &Vec<Filter>| [&self.filters[..], culprit].concat();
        self.culprits.iter().map(with).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observation::{FailureEvidence, Severity};

    #[test]
    fn any_finding_that_names_a_sender_leads_to_its_load() {
        let keys = |kind, evidence: FailureEvidence, place: Entity, job: Option<&str>| {
            let culprit = job.map(|job| Culprit {
                job: Some(job.into()),
                ..Culprit::default()
            });
            let finding = Observation::new(kind, Severity::Warning, evidence);
            let focus = Focus::of_finding(&finding.at([place]).caused_by(culprit))?;
            Some(Vec::from_iter(focus.parts()[0].iter().map(|it| it.key)))
        };
        let (ost, server) = (Entity::target("fs-OST0000"), Entity::Host("oss1".into()));
        let any = || FailureEvidence::InternalError;
        assert_eq!(
            keys(ObservationKind::Filling, any(), ost.clone(), Some("7")),
            Some(vec![Key::Target, Key::Job])
        );
        assert_eq!(
            keys(ObservationKind::Queueing, any(), server, Some("7")),
            Some(vec![Key::Server, Key::Job])
        );
        assert_eq!(
            keys(ObservationKind::SlowTarget, any(), ost.clone(), None),
            None
        );
        let silent = FailureEvidence::CallbacksTimeOut { messages: 1 };
        assert_eq!(
            keys(ObservationKind::SlowClient, silent, ost, Some("7")),
            None
        );
    }
}

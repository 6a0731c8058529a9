//! Clients that block others, or that were evicted.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use lltop_model::entity::Entity;
use lltop_model::log_event::{LogEvent, LogEventKind, LogHint};
use lltop_model::observation::{
    Change, Culprit, FailureAdvice, FailureEvidence, Observation, ObservationKind, Rule,
};
use lltop_model::series::Series;

use crate::load::rule::{Checked, LackedData, RuleInput};

/// A server gives up on a callback after 100 s by default, and logs it less and less often.
const CALLBACK_MEMORY: SignedDuration = SignedDuration::from_secs(100);

/// If more clients than this stop replying together, the cause is more likely the network.
const MAX_FROZEN: usize = 3;

/// The recent messages of an OST or MDT about a client, other than a server that acts as one.
fn about_clients<'a>(input: &'a RuleInput) -> impl Iterator<Item = &'a LogEvent> + Clone {
    input.recent.log.iter().filter(|event| {
        let is_client = |nid| !input.load.frame.server_nids.contains(nid);
        event.target().is_some()
            && event.nid().is_some_and(is_client)
            && event.hint != Some(LogHint::BetweenServers)
    })
}

fn culprits<'a>(events: impl Iterator<Item = &'a LogEvent>) -> Vec<Culprit> {
    let culprit = |nid: &str| Culprit {
        client: Some(nid.into()),
        ..Culprit::default()
    };
    let nids = BTreeSet::from_iter(events.filter_map(LogEvent::nid));
    nids.into_iter().map(culprit).collect()
}

/// A client that does not give up a lock when it is asked to, so that other clients wait.
pub(in crate::load) struct FrozenClient;

impl Rule<RuleInput<'_>, Checked> for FrozenClient {
    fn kind(&self) -> ObservationKind {
        ObservationKind::SlowClient
    }

    fn check(&self, input: &RuleInput) -> Checked {
        let is_evicted = |timeout: &LogEvent| {
            let mut evictions = about_clients(input).filter(|it| it.kind == LogEventKind::Evicting);
            evictions.any(|it| it.entities == timeout.entities && it.time >= timeout.time)
        };
        let timeouts = Vec::from_iter(about_clients(input).filter(|event| {
            let age = (input.load.frame.time).map(|now| now.duration_since(event.time));
            event.hint == Some(LogHint::LockCallback)
                && age.is_some_and(|age| age < CALLBACK_MEMORY)
                && !is_evicted(event)
        }));
        let Some(first) = timeouts.first() else {
            return Ok(Vec::new());
        };
        let mut finding = self.finding(FailureEvidence::CallbacksTimeOut {
            messages: timeouts.len() as u64,
        });
        finding.period.from = Some(first.time);
        let targets = BTreeSet::from_iter(timeouts.iter().filter_map(|it| it.target()));
        let clients = culprits(timeouts.iter().copied());
        finding = match clients.len() <= MAX_FROZEN {
            true => finding
                .caused_by(clients)
                .with_advice([FailureAdvice::InspectClient]),
            false => Observation {
                affected: clients.iter().flat_map(Culprit::entities).collect(),
                ..finding.with_advice([FailureAdvice::InspectServerLink {
                    server: first.host.clone(),
                }])
            },
        };
        Ok(vec![finding.at(targets.into_iter().map(Entity::from))])
    }
}

/// The evictions of the last few minutes. The counters say how many, and only a log says who.
pub(in crate::load) struct Eviction;

impl Rule<RuleInput<'_>, Checked> for Eviction {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Eviction
    }

    fn check(&self, input: &RuleInput) -> Checked {
        let frame = input.load.frame;
        let logged = about_clients(input).filter(|it| it.kind == LogEventKind::Evicting);
        let counted = frame
            .events
            .iter()
            .filter_map(|event| match event.as_change()? {
                (target, Change::Evicted { clients }) => {
                    Some((target, *clients, event.period.from))
                }
                _ => None,
            });
        let mut targets = BTreeSet::from_iter(logged.clone().filter_map(LogEvent::target));
        targets.extend(counted.clone().map(|it| it.0));
        if targets.is_empty() {
            let mut statuses = frame.targets.iter();
            let is_counted = statuses.all(|it| it.series.gauge(Series::Evictions).is_some());
            return (is_counted || frame.has_kernel_logs())
                .then(Vec::new)
                .ok_or(LackedData);
        }
        let named = culprits(logged.clone());
        // One client is usually evicted by many targets.
        let most_counted = counted.clone().map(|it| it.1).max().unwrap_or(0);
        let has_hint = |hint| logged.clone().any(|it| it.hint == Some(hint));
        let mut finding = self.finding(FailureEvidence::ClientsEvicted {
            clients: most_counted.max(named.len() as u64),
            by_administrator: has_hint(LogHint::ByAdministrator),
            held_lock: has_hint(LogHint::LockCallback),
        });
        let times = logged.clone().map(|it| it.time);
        finding.period.from = times.chain(counted.filter_map(|it| it.2)).min();
        let advice = match named.is_empty() {
            true => FailureAdvice::InspectServerLog,
            false => FailureAdvice::InspectClient,
        };
        let places = targets.into_iter().map(Entity::from);
        Ok(vec![
            finding.at(places).caused_by(named).with_advice([advice]),
        ])
    }
}

//! One client has far more errors than the others, in its own log or in the servers' logs.

use std::collections::BTreeMap;

use lltop_lustre::klog::Kind;
use lltop_model::entity::Entity;
use lltop_model::observation::{
    LogAdvice, LogEvidence, Observation, ObservationKind, Rule, Severity,
};

use crate::logs::analysis::{LogAnalysis, entity};
use crate::logs::counter::LogCounter;
use crate::logs::faulty::FaultyClient;

const MIN_EVICTIONS: u64 = 5;

/// Uses the servers' logs only if no client's own log stands out.
pub(super) struct ClientFault;

impl Rule<LogAnalysis<'_>> for ClientFault {
    fn kind(&self) -> ObservationKind {
        ObservationKind::ClientFault
    }

    fn check(&self, logs: &LogAnalysis) -> Vec<Observation> {
        match logs.faulty_clients.as_slice() {
            [] => Vec::from_iter(self.repeatedly_evicted(logs.counter)),
            clients => clients
                .iter()
                .map(|it| self.of_own_log(logs.counter, it))
                .collect(),
        }
    }
}

impl ClientFault {
    fn of_own_log(&self, counter: &LogCounter, client: &FaultyClient) -> Observation {
        let node = &counter.nodes[client.index];
        let evidence = LogEvidence::ClientErrors {
            errors: node.errors,
            targets: client.targets.iter().copied().map(entity).collect(),
            other_nodes: client.other_nodes,
            next_errors: client.next_errors,
        };
        let verdict = Observation {
            witnesses: vec![node.entity()],
            ..Observation::new(self.kind(), Severity::Critical, evidence)
        };
        verdict
            .at(node.is_named.then(|| node.entity()))
            .with_advice([LogAdvice::CheckClient])
    }

    /// One NID that at least 80% of the servers' eviction messages name.
    fn repeatedly_evicted(&self, counter: &LogCounter) -> Option<Observation> {
        let mut by_nid = BTreeMap::<u32, u64>::new();
        for (key, count) in &counter.rows {
            if let (Kind::Evicting, None, Some(nid)) = (key.kind, key.hint, key.nid) {
                *by_nid.entry(nid).or_default() += count.lines;
            }
        }
        let all_lines: u64 = by_nid.values().sum();
        let (nid, lines) = by_nid.into_iter().max_by_key(|&(_, lines)| lines)?;
        (lines >= MIN_EVICTIONS && lines * 5 >= all_lines * 4).then(|| {
            let evidence = LogEvidence::RepeatedEvictions { lines, all_lines };
            Observation::new(self.kind(), Severity::Critical, evidence)
                .at([Entity::Nid(counter.name_of(nid).into())])
                .with_advice([LogAdvice::ReadClientLog])
        })
    }
}

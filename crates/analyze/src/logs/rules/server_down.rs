//! Several nodes lost one server or target.

use lltop_model::observation::{
    LogAdvice, LogEvidence, Observation, ObservationKind, Rule, Severity,
};

use crate::logs::analysis::{LogAnalysis, entity};

/// Gives one verdict for each outage of a server.
pub(super) struct ServerDown;

impl Rule<LogAnalysis<'_>> for ServerDown {
    fn kind(&self) -> ObservationKind {
        ObservationKind::ServerDown
    }

    fn check(&self, logs: &LogAnalysis) -> Vec<Observation> {
        let verdicts = logs.outages.iter().map(|outage| {
            let evidence = LogEvidence::TargetsLost {
                targets: outage.subjects.iter().copied().map(entity).collect(),
                server: outage.nid.map(entity),
                lines: outage.lines,
                length_s: outage.length_s.unsigned_abs(),
                is_restored: outage.is_restored,
                is_end_unknown: outage.is_end_unknown,
                is_orderly: outage.is_orderly,
            };
            let advice = match outage.is_restored {
                true => LogAdvice::ReadServerLog,
                false => LogAdvice::CheckServerIsUp,
            };
            let verdict = Observation::new(self.kind(), Severity::Critical, evidence)
                .at(outage.place().map(entity))
                .with_advice([advice]);
            logs.seen_by(&outage.nodes, outage.span, verdict)
        });
        verdicts.collect()
    }
}

//! Several nodes lost one server or target.

use lltop_model::observation::{
    LogAdvice, LogEvidence, Observation, ObservationKind, Rule, Severity,
};

use crate::logs::analysis::{LogAnalysis, entity, subjects};
use crate::logs::disruption::merged;

/// Gives one verdict for each outage of a server.
pub(super) struct ServerDown;

impl Rule<LogAnalysis<'_>> for ServerDown {
    fn kind(&self) -> ObservationKind {
        ObservationKind::ServerDown
    }

    fn check(&self, logs: &LogAnalysis) -> Vec<Observation> {
        let verdicts = logs.outages.iter().filter_map(|group| {
            let all = merged(group)?;
            // A server that still responds for other targets has lost only this one.
            let is_whole_server = group.len() > 1 || all.seen.unsent > 0;
            let subject = all.nid.filter(|_| is_whole_server).unwrap_or(all.subject);
            let evidence = LogEvidence::TargetsLost {
                targets: subjects(group),
                server: all.nid.map(entity),
                lines: all.seen.lines,
                length_s: all.length_s.unsigned_abs(),
                is_restored: all.is_restored,
            };
            let advice = match all.is_restored {
                true => LogAdvice::ReadServerLog,
                false => LogAdvice::CheckServerIsUp,
            };
            let verdict = Observation::new(self.kind(), Severity::Critical, evidence)
                .at([entity(subject)])
                .with_advice([advice]);
            Some(logs.seen_by(&all.seen.disconnected, &all, verdict))
        });
        verdicts.collect()
    }
}

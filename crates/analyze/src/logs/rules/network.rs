//! Several nodes cannot reach several servers at the same time.

use lltop_model::observation::{
    LogAdvice, LogEvidence, Observation, ObservationKind, Rule, Severity,
};

use crate::logs::analysis::{LogAnalysis, nids};
use crate::logs::disruption::{Disruption, merged};

/// Blames the network, so its verdicts have no subject.
pub(super) struct Network;

impl Rule<LogAnalysis<'_>> for Network {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Network
    }

    fn check(&self, logs: &LogAnalysis) -> Vec<Observation> {
        let verdict = |all: &Disruption, evidence: LogEvidence, advice: LogAdvice| {
            let verdict = Observation::new(self.kind(), Severity::Critical, evidence);
            logs.seen_by(&all.seen.disconnected, all, verdict.with_advice([advice]))
        };
        let unreachable = logs.unreachable.iter().filter_map(|group| {
            let all = merged(group)?;
            let evidence = LogEvidence::ServersUnreachable {
                servers: nids(group),
                errors: all.seen.unsent,
                length_s: all.length_s.unsigned_abs(),
            };
            Some(verdict(&all, evidence, LogAdvice::CheckSharedPaths))
        });
        let lost = logs.joint_outages.iter().filter_map(|group| {
            let all = merged(group)?;
            let evidence = LogEvidence::ServersLost {
                servers: nids(group),
                lines: all.seen.lines,
                length_s: all.length_s.unsigned_abs(),
            };
            Some(verdict(&all, evidence, LogAdvice::CheckSharedEquipment))
        });
        unreachable.chain(lost).collect()
    }
}

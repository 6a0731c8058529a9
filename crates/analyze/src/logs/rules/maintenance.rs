//! A short spike of errors, as during a restart or a failover.

use lltop_model::observation::{
    LogAdvice, LogEvidence, Observation, ObservationKind, Rule, SpikeEnd,
};

use crate::logs::analysis::{FEW_TARGETS, LogAnalysis, entity, subjects};
use crate::logs::disruption::{Disruption, merged};

/// Gives a verdict for each of a few targets, or one verdict for many.
pub(super) struct Maintenance;

impl Rule<LogAnalysis<'_>> for Maintenance {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Maintenance
    }

    fn check(&self, logs: &LogAnalysis) -> Vec<Observation> {
        let mut verdicts = Vec::new();
        for group in &logs.spikes {
            let usual = logs.background.usual(group);
            let mut spikes = group.clone();
            spikes.retain(|it| it.seen.restarted || logs.background.is_exceeded_by(it, usual));
            let per_verdict = if spikes.len() <= FEW_TARGETS {
                1
            } else {
                spikes.len()
            };
            verdicts.extend(
                spikes
                    .chunks(per_verdict)
                    .filter_map(|it| self.verdict(logs, it)),
            );
        }
        verdicts
    }
}

impl Maintenance {
    fn verdict(&self, logs: &LogAnalysis, spikes: &[Disruption]) -> Option<Observation> {
        let all = merged(spikes)?;
        let log_end_s = logs.background.span.map(|(_, last)| last);
        let (end, advice) = if all.seen.restarted {
            (SpikeEnd::Restarted, LogAdvice::IgnoreIfPlanned)
        } else if all.is_over(log_end_s) {
            (SpikeEnd::Stopped, LogAdvice::IgnoreIfPlanned)
        } else {
            (SpikeEnd::Unknown, LogAdvice::CheckAgainLater)
        };
        let evidence = LogEvidence::ErrorSpike {
            targets: subjects(spikes),
            lines: all.seen.lines,
            length_s: all.length_s.unsigned_abs(),
            end,
        };
        let subject = (spikes.len() == 1).then(|| entity(all.subject));
        let verdict = self.finding(evidence).at(subject).with_advice([advice]);
        Some(logs.seen_by(&all.seen.nodes, &all, verdict))
    }
}

//! The message of an outlier.

use lltop_model::observation::{NodeEvidence, Observation};

/// The message for this area's evidence.
pub fn message(evidence: &NodeEvidence, outlier: &Observation) -> String {
    let NodeEvidence::FarFromMedian(deviation) = evidence;
    let metric = deviation.column.metric();
    format!(
        "{}{} on {} is {}, and the median of {} peers is {}",
        metric.name,
        String::from_iter(deviation.item.iter().map(|item| format!(" of {item}"))),
        outlier.subject().unwrap_or_default(),
        metric.measure.show(deviation.value),
        deviation.peers,
        metric.measure.show(deviation.median),
    )
}

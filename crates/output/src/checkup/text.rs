//! Text that several of doctor's output formats share.

use lltop_model::check::CheckReport;
use lltop_model::entity::Entity;
use lltop_model::hostlist;
use lltop_model::names::Names;
use lltop_model::observation::{Observation, Severity};
use lltop_model::text::printable;

use crate::wording::Wording;

/// The severities of findings, in the order in which their counts are printed.
pub const SEVERITIES: [Severity; 3] = [Severity::Critical, Severity::Warning, Severity::Unknown];

/// The nodes that have a finding: `c[001-480,502]`.
pub fn nodes(finding: &Observation) -> String {
    hostlist::fold(finding.witnesses.iter().map(Entity::id))
}

/// The message of a finding. Doctor does not resolve names.
pub fn message(finding: &Observation) -> String {
    Wording::new(&Names::default()).message(finding)
}

/// All next steps.
pub fn advice(finding: &Observation) -> String {
    Wording::new(&Names::default()).advice(finding)
}

/// `labfs-OST0001: 91% full`.
pub fn statement(finding: &Observation) -> String {
    match finding.subject() {
        Some(subject) => format!("{}: {}", printable(subject), message(finding)),
        None => message(finding),
    }
}

/// `1 critical, 2 warning on 8 nodes`.
pub fn summary(checkup: &CheckReport) -> String {
    let counts: Vec<String> = SEVERITIES
        .into_iter()
        .filter(|&severity| checkup.count(severity) > 0)
        .map(|severity| format!("{} {}", checkup.count(severity), severity.name()))
        .collect();
    let counts = if counts.is_empty() {
        "no findings".to_owned()
    } else {
        counts.join(", ")
    };
    let plural = if checkup.node_count == 1 { "" } else { "s" };
    format!("{counts} on {} node{plural}", checkup.node_count)
}

//! The rules that locate a fault: on a client, on a server or in the network. With too little
//! evidence, they give no verdict.

mod client_fault;
mod hotspot;
mod maintenance;
mod network;
mod server_down;

use std::cmp::Reverse;

use lltop_model::observation::{Observation, Rule};

use super::analysis::LogAnalysis;
use super::counter::LogCounter;

/// Every rule, the most important first.
const RULES: &[&dyn for<'a> Rule<LogAnalysis<'a>>] = &[
    &network::Network,
    &server_down::ServerDown,
    &client_fault::ClientFault,
    &hotspot::Hotspot,
    &maintenance::Maintenance,
];

/// The verdicts of all rules. Within a kind, the newest comes first.
pub(super) fn verdicts(counter: &LogCounter) -> Vec<Observation> {
    let analysis = LogAnalysis::of(counter);
    let each = RULES.iter().flat_map(|rule| {
        let mut verdicts = rule.check(&analysis);
        verdicts.sort_by_key(|verdict| Reverse(verdict.period.to));
        verdicts
    });
    each.collect()
}

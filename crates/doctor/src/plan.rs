//! Which checks a run makes, and so which probes it needs.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::checks::{self, Check};
use crate::probes::{NodeData, PROCESS_AGES, Probe, ROLE_PROBES};
use crate::thresholds::Thresholds;

/// The options of one run.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The names of the checks to run. If empty, each node gets the checks for its role.
    pub only: Vec<String>,
    /// The limits that the checks apply.
    pub thresholds: Thresholds,
    /// The time limit of one probe.
    pub timeout: Duration,
    /// The time limit of the whole run.
    pub deadline: Duration,
    /// The time between two runs of a probe whose counters are compared.
    pub wait: Duration,
}

impl Plan {
    /// Whether the user named the checks.
    pub(crate) fn names_checks(&self) -> bool {
        !self.only.is_empty()
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &'static Check> {
        let all = checks::ALL.iter();
        all.filter(|check| {
            self.only.is_empty() || self.only.iter().any(|name| name == check.kind.name())
        })
    }

    /// A node with an unknown role gets every check, so that each reports what it lacked.
    pub(crate) fn checks_for(&self, data: &NodeData) -> impl Iterator<Item = &'static Check> {
        let all = data.is_requested || !data.role.is_known();
        self.checks()
            .filter(move |check| all || (check.applies_to)(&data.role))
            .filter(|check| !data.role.is_idle || checks::applies_when_idle(check, data))
    }

    /// The probes that find a node's role, unless the user named the checks.
    pub(crate) fn role_probes(&self) -> impl Iterator<Item = Probe> {
        ROLE_PROBES.into_iter().filter(|_| !self.names_checks())
    }

    pub(crate) fn node_probes(&self, data: &NodeData) -> Vec<Probe> {
        let probes = self.checks_for(data).flat_map(Check::probes);
        self.role_probes().chain(probes).collect()
    }

    pub(crate) fn file_system_probes(&self) -> Vec<Probe> {
        self.checks()
            .flat_map(|check| check.file_system_probes)
            .copied()
            .collect()
    }

    /// Every command that the run may start, and the sudoers lines that allow them to `user`.
    pub fn describe(&self, user: &str, with_sudo: bool) -> String {
        let mut on_nodes = vec![PROCESS_AGES];
        on_nodes.extend(self.node_probes(&NodeData::default()));
        let mut text = String::new();
        let mut rules = BTreeSet::new();
        for (heading, probes) in [
            ("On each node, as needed for its role and state", on_nodes),
            (
                "On one client of each file system",
                self.file_system_probes(),
            ),
        ] {
            if !probes.is_empty() {
                let seconds = self.timeout.as_secs_f32();
                text += &format!("# {heading}, each under `timeout {seconds}`:\n");
            }
            let mut shown = BTreeSet::new();
            let probes = probes.iter().filter(|probe| shown.insert(probe.name));
            for command in probes.flat_map(Probe::commands) {
                if command.may_use_root() && with_sudo {
                    text += "sudo -n ";
                    rules.insert(command.rule(user));
                }
                text += &format!("{}\n", command.line());
            }
        }
        if rules.is_empty() {
            return text;
        }
        let rules = String::from_iter(rules.into_iter().map(|rule| rule + "\n"));
        format!("# For /etc/sudoers.d/lltop-doctor, unless the login is root:\n{rules}\n{text}")
    }
}

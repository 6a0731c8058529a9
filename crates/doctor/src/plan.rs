//! Which checks a run makes, and so which probes it needs.

use std::collections::BTreeSet;
use std::time::Duration;

use lltop_transport::sudo::sudoers_line;

use crate::Thresholds;
use crate::checks::{self, Definition};
use crate::evidence::{DEVICE_LIST, Evidence, IDENTITY, PROCESS_AGES, Probe};

#[derive(Debug, Clone)]
pub struct Plan {
    /// Names of checks; none for all that fit each node's role.
    pub only: Vec<String>,
    pub thresholds: Thresholds,
    /// For one probe.
    pub timeout: Duration,
    /// For the whole run.
    pub deadline: Duration,
    /// Between the two readings of what is judged by its growth.
    pub wait: Duration,
}

impl Plan {
    pub(crate) fn checks(&self) -> impl Iterator<Item = &'static Definition> {
        let all = checks::ALL.iter();
        all.filter(|check| self.only.is_empty() || self.only.iter().any(|name| name == check.name))
    }

    /// A node whose role cannot be told gets every check, so that each says what it lacked.
    pub(crate) fn checks_for(
        &self,
        evidence: &Evidence,
    ) -> impl Iterator<Item = &'static Definition> {
        let all = evidence.insists || !evidence.role.is_known();
        self.checks()
            .filter(move |check| all || (check.fits)(&evidence.role))
    }

    pub(crate) fn node_probes(&self, evidence: &Evidence) -> Vec<Probe> {
        let role = if self.only.is_empty() {
            &[IDENTITY, DEVICE_LIST][..]
        } else {
            &[]
        };
        let probes = self
            .checks_for(evidence)
            .flat_map(|check| check.node_probes);
        role.iter().chain(probes).copied().collect()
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
        on_nodes.extend(self.node_probes(&Evidence::default()));
        let mut text = String::new();
        let mut rules = BTreeSet::new();
        for (heading, probes) in [
            (
                "On each node, as far as its role and its answers call for them",
                on_nodes,
            ),
            (
                "On one client of each file system",
                self.file_system_probes(),
            ),
        ] {
            if !probes.is_empty() {
                let seconds = self.timeout.as_secs_f32();
                text += &format!("# {heading}, each under `timeout -s KILL {seconds}`:\n");
            }
            let mut shown = BTreeSet::new();
            for probe in probes.iter().filter(|probe| shown.insert(probe.name)) {
                let sudo = if probe.as_root && with_sudo {
                    "sudo -n "
                } else {
                    ""
                };
                text += &format!("{sudo}{}\n", probe.command());
                if !sudo.is_empty() {
                    let folder = if probe.program.ends_with("ctl") {
                        "sbin"
                    } else {
                        "bin"
                    };
                    rules.insert(sudoers_line(
                        user,
                        &format!("/usr/{folder}/{}", probe.program),
                        probe.args,
                    ));
                }
            }
        }
        if !rules.is_empty() {
            text += "# For /etc/sudoers.d/lltop-doctor, unless the login is root:\n";
            text.extend(rules.into_iter().map(|rule| rule + "\n"));
        }
        text
    }
}

//! The checks, a file each. All are pure functions of what the nodes answered.

mod changelog;
mod ena;
mod hang;
mod health;
mod hsm;
mod imports;
mod inodes;
mod jobstats;
mod kernel_log;
mod lnet;
mod mount_options;
mod obd_devices;
mod ost_fill;
mod ost_imbalance;
mod quota;
mod recovery;
mod tunables;
mod versions;

use lltop_lustre::df::Unit;

use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Role, Unread};
use crate::file_system::FileSystem;
use crate::findings::Findings;

/// An error makes the check unknown on that node; what it wrote down before stays.
pub type Judge = fn(&Evidence, &Thresholds, &mut Findings) -> Result<(), Unread>;
pub type FileSystemJudge = fn(&str, &FileSystem, &Thresholds, &mut Findings);

pub struct Definition {
    pub name: &'static str,
    pub fits: fn(&Role) -> bool,
    pub node_probes: &'static [Probe],
    pub judge_node: Option<Judge>,
    /// These call every target, so they run on one client of each file system.
    pub file_system_probes: &'static [Probe],
    pub judge_client: Option<Judge>,
    pub judge_file_system: Option<(Unit, FileSystemJudge)>,
}

impl Definition {
    const fn of_nodes(
        name: &'static str,
        fits: fn(&Role) -> bool,
        probes: &'static [Probe],
        judge: Judge,
    ) -> Self {
        Self {
            name,
            fits,
            node_probes: probes,
            judge_node: Some(judge),
            file_system_probes: &[],
            judge_client: None,
            judge_file_system: None,
        }
    }

    const fn of_file_systems(
        name: &'static str,
        probes: &'static [Probe],
        unit: Unit,
        judge: FileSystemJudge,
    ) -> Self {
        use crate::evidence::{DEVICE_LIST, IDENTITY};
        Self {
            name,
            fits: |_| true,
            node_probes: &[IDENTITY, DEVICE_LIST, crate::file_system::SERVED],
            judge_node: None,
            file_system_probes: probes,
            judge_client: None,
            judge_file_system: Some((unit, judge)),
        }
    }
}

/// Its answer can be many megabytes and it needs no other, so it is judged first and then dropped.
pub const JUDGED_FIRST: &str = kernel_log::CHECK.name;

pub static ALL: [Definition; 18] = [
    ost_fill::CHECK,
    ost_imbalance::CHECK,
    inodes::CHECK,
    obd_devices::CHECK,
    imports::CHECK,
    recovery::CHECK,
    health::CHECK,
    lnet::CHECK,
    ena::CHECK,
    kernel_log::CHECK,
    versions::CHECK,
    mount_options::CHECK,
    tunables::CHECK,
    jobstats::CHECK,
    quota::CHECK,
    hang::CHECK,
    hsm::CHECK,
    changelog::CHECK,
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|check| check.name)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::ALL;
    use crate::evidence::PROCESS_AGES;

    /// Answers are filed by name.
    #[test]
    fn no_two_probes_share_a_name() {
        let probes = ALL
            .iter()
            .flat_map(|check| check.node_probes.iter().chain(check.file_system_probes));
        let mut commands = HashMap::new();
        for probe in probes.chain([&PROCESS_AGES]) {
            assert_eq!(
                *commands.entry(probe.name).or_insert(probe.command()),
                probe.command()
            );
        }
    }
}

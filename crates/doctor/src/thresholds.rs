//! Where the checks draw their lines: the `[doctor]` section of the configuration.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub fill_warning_percent: f64,
    pub fill_critical_percent: f64,
    pub inodes_warning_percent: f64,
    pub inodes_critical_percent: f64,
    /// Without it: the MDS's own `qos_threshold_rr` or, if no MDS is asked, Lustre's default.
    pub imbalance_percent: Option<f64>,
    pub spread_points: f64,
    pub quota_warning_percent: f64,
    pub devices_warning: usize,
    pub devices_critical: usize,
    /// How long an eviction or a line of the kernel log counts as a finding.
    pub recent_seconds: u64,
    pub log_timeouts: u64,
    pub lnet_errors: u64,
    pub ena_packets: u64,
    pub hsm_waiting: u64,
    pub changelog_records: u64,
    pub changelog_idle_seconds: u64,
    /// `CHECK:SUBJECT` patterns of findings that the site lives with, which become notes.
    pub accept: Vec<String>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            fill_warning_percent: 75.0,
            fill_critical_percent: 90.0,
            inodes_warning_percent: 75.0,
            inodes_critical_percent: 90.0,
            imbalance_percent: None,
            spread_points: 20.0,
            quota_warning_percent: 90.0,
            devices_warning: 6200,
            devices_critical: 8000,
            recent_seconds: 300,
            log_timeouts: 5,
            lnet_errors: 1,
            ena_packets: 1,
            hsm_waiting: 10_000,
            changelog_records: 10_000_000,
            changelog_idle_seconds: 3600,
            accept: Vec::new(),
        }
    }
}

impl Thresholds {
    /// Says which key is wrong, and what it may be.
    pub fn validate(&self) -> Result<(), String> {
        for (key, percent) in [
            ("fill_warning_percent", self.fill_warning_percent),
            ("fill_critical_percent", self.fill_critical_percent),
            ("inodes_warning_percent", self.inodes_warning_percent),
            ("inodes_critical_percent", self.inodes_critical_percent),
            ("imbalance_percent", self.imbalance_percent.unwrap_or(0.0)),
            ("spread_points", self.spread_points),
            ("quota_warning_percent", self.quota_warning_percent),
        ] {
            if !(0.0..=100.0).contains(&percent) {
                return Err(format!("{key} is {percent}; give a number from 0 to 100"));
            }
        }
        for (keys, in_order) in [
            (
                "fill_warning_percent is above fill_critical_percent",
                self.fill_warning_percent <= self.fill_critical_percent,
            ),
            (
                "inodes_warning_percent is above inodes_critical_percent",
                self.inodes_warning_percent <= self.inodes_critical_percent,
            ),
            (
                "devices_warning is above devices_critical",
                self.devices_warning <= self.devices_critical,
            ),
        ] {
            if !in_order {
                return Err(format!("{keys}; raise the second too"));
            }
        }
        let names_a_check = |pattern: &&String| {
            let check = pattern.split_once(':').map(|(check, _)| check);
            crate::names().any(|name| Some(name) == check)
        };
        match self.accept.iter().find(|pattern| !names_a_check(pattern)) {
            Some(pattern) => Err(format!(
                "accept has {pattern:?}; write CHECK:SUBJECT, such as \"tunables:max_dirty_mb\" or \"ena:*\""
            )),
            None => Ok(()),
        }
    }
}

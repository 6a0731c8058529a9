//! The node's own time, against which Lustre's time stamps are aged.

use super::data::{NodeData, Probe};

pub const LUSTRE_CLOCK: Probe = Probe::lctl(
    "`lctl get_param` for the time",
    &["get_param", "ldlm.services.ldlm_cbd.stats"],
);
pub const DATE: Probe = Probe::new("`date`", "date", &["+%s.%N"]);

/// Probes follow each other, so a stamp may be a little newer than the clock's reading.
const SLACK_S: u64 = 60;

impl NodeData {
    /// Seconds since 1970. Lustre's own clock comes first, unless it is behind a stamp of its
    /// own, as on 2.15.0 and 2.15.1, where it counts from boot.
    pub fn now(&self, newest_stamp: u64) -> Option<u64> {
        let seconds = |text: &str| text.trim().split(['.', ' ']).next()?.parse::<u64>().ok();
        let stats = self
            .result(&LUSTRE_CLOCK)
            .map_or("", |result| &*result.stdout);
        let lustre = stats
            .split_once("snapshot_time")
            .and_then(|(_, rest)| seconds(rest));
        lustre
            .filter(|now| now.saturating_add(SLACK_S) >= newest_stamp)
            .or_else(|| seconds(self.text(&DATE).ok()?))
    }
}

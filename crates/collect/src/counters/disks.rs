//! The increase in each target's disk times between two responses.

use std::collections::BTreeMap;

use lltop_lustre::brw::IoTime;
use lltop_model::status::TargetStatus;
use lltop_model::target::Target;

#[derive(Debug, Default)]
pub(super) struct Disks {
    staged: BTreeMap<Target, IoTime>,
    last: BTreeMap<Target, IoTime>,
}

impl Disks {
    /// Lustre 2.16 prints the file twice. The first complete copy counts.
    pub fn stage(&mut self, target: &Target, brw_stats: &str) {
        if let Some(times) = IoTime::parse(brw_stats) {
            self.staged.entry(target.clone()).or_insert(times);
        }
    }

    pub fn abandon(&mut self) {
        self.staged.clear();
    }

    pub fn commit(&mut self, targets: &mut [TargetStatus], is_lifetime: bool) {
        let earlier = std::mem::replace(&mut self.last, std::mem::take(&mut self.staged));
        let increase = |target: &Target| {
            let now = self.last.get(target)?;
            match earlier.get(target) {
                Some(before) => Some(now.since(before)?.totals()),
                None => is_lifetime.then(|| now.totals()),
            }
        };
        for status in targets {
            status.disk = increase(&status.target).map(Into::into);
        }
    }
}

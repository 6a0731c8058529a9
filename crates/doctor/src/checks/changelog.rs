//! Changelog readers that fall behind. The slowest keeps every later record on the MDT.

use lltop_lustre::changelog;
use lltop_model::check::{Metric, MetricKind};
use lltop_model::text::or_placeholder;
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition =
    Definition::of_nodes("changelog", |role| role.is_mds, &[READERS], judge);

const READERS: Probe = Probe::lctl(
    "`lctl get_param` for the changelog readers",
    &["get_param", "mdd.*.changelog_users"],
);
/// A reader of a quiet MDT is idle for long, and then a few records behind for a moment.
const FEWEST_NEGLECTED: u64 = 1000;

static LAG: Metric = Metric {
    name: "changelog_lag_records",
    help: "Changelog records that a reader has not cleared",
    kind: MetricKind::Count,
};

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    for param in evidence.params(&READERS)?.iter() {
        let Some(readers) = changelog::parse_readers(param.value) else {
            findings
                .unknown(&Unread::garbled(&READERS))
                .about(param.device);
            continue;
        };
        for reader in readers {
            findings.measure(
                &LAG,
                &[("target", param.device), ("reader", reader.id)],
                reader.lag as f64,
            );
            let is_idle = reader
                .idle_s
                .is_some_and(|idle| idle >= limits.changelog_idle_seconds);
            if reader.lag >= limits.changelog_records.max(1)
                || (is_idle && reader.lag >= FEWEST_NEGLECTED)
            {
                let idle = reader
                    .idle_s
                    .map(|idle| format!("it last cleared any {} ago", duration(idle as f64)));
                findings
                    .warning(format!("changelog reader {} is {} records behind", reader.id, reader.lag))
                    .about(param.device)
                    .detail(idle.unwrap_or_default())
                    .advise(format!(
                        "restart the reader; only if it is gone for good, run `lctl --device {} changelog_deregister {}` \
                         on the node, which discards its unread records and cannot be undone",
                        or_placeholder(param.device, "MDT"),
                        or_placeholder(reader.id, "READER"),
                    ));
            }
        }
    }
    Ok(())
}

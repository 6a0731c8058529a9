//! The allowance counters of EC2's Elastic Network Adapter, by their growth.

use std::collections::BTreeMap;

use lltop_model::check::{Metric, MetricKind};
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition = Definition::of_nodes("ena", |_| true, &[ALLOWANCES], judge);

const ALLOWANCES: Probe = Probe::new(
    "`ethtool -S`",
    "sh",
    &[
        "-c",
        "for path in /sys/class/net/*; do \
         echo \"interface ${path##*/} $(readlink \"$path/device/driver\")\"; \
         ethtool -S \"${path##*/}\" 2>&1 | grep allowance_; done; true",
    ],
)
.again_when(|evidence| {
    evidence
        .text(&ALLOWANCES)
        .is_ok_and(|text| text.contains("allowance_"))
});

static EXCEEDED: Metric = Metric {
    name: "ena_allowance_exceeded",
    help: "Packets queued or dropped at an allowance of the instance, since the driver was reset",
    kind: MetricKind::Counter,
};
static CONNECTIONS_LEFT: Metric = Metric {
    name: "ena_conntrack_available",
    help: "Connections that the instance may still have tracked",
    kind: MetricKind::Count,
};

/// The counters of each ENA interface.
fn parse(text: &str) -> BTreeMap<&str, BTreeMap<&str, u64>> {
    let mut interfaces = BTreeMap::new();
    for block in text.split("interface ").skip(1) {
        let (heading, lines) = block.split_once('\n').unwrap_or((block, ""));
        let counters = lines.lines().filter_map(|line| {
            let (name, value) = line.split_once(':')?;
            Some((name.trim(), value.trim().parse().ok()?))
        });
        let counters = BTreeMap::from_iter(counters);
        if heading.ends_with("/ena") || !counters.is_empty() {
            interfaces.insert(heading.split(' ').next().unwrap_or_default(), counters);
        }
    }
    interfaces
}

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let before = parse(evidence.text(&ALLOWANCES)?);
    if before.is_empty() {
        findings.nothing_to_check(
            "no interface shows ENA counters",
            "this check is for EC2 instances, and needs ethtool",
        );
        return Ok(());
    }
    for (interface, counters) in &before {
        if counters.is_empty() {
            let unread = Unread::new(
                "shows no allowance counters",
                "install ethtool, and an ENA driver of 2.2.10 or later",
            );
            findings.unknown(&unread).about(*interface);
            continue;
        }
        let after = parse(evidence.later_text(&ALLOWANCES)?);
        for (&name, &now) in after.get(interface).into_iter().flatten() {
            let labels = [("node", evidence.node.as_str()), ("interface", interface)];
            if name == "conntrack_allowance_available" {
                findings.measure(&CONNECTIONS_LEFT, &labels, now as f64);
            }
            let Some(allowance) = name.strip_suffix("_allowance_exceeded") else {
                continue;
            };
            findings.measure(
                &EXCEEDED,
                &[labels[0], labels[1], ("allowance", allowance)],
                now as f64,
            );
            // A fall is a reset of the driver.
            let growth = counters
                .get(name)
                .and_then(|&earlier| now.checked_sub(earlier));
            if let Some(growth) = growth.filter(|&growth| growth >= limits.ena_packets.max(1)) {
                findings
                    .warning(format!(
                        "{name} is growing: the instance queues or drops packets"
                    ))
                    .about(*interface)
                    .detail(format!(
                        "+{growth} in {}",
                        duration(evidence.waited.as_secs_f64())
                    ))
                    .advise("use a larger instance type, or spread the work over more instances");
            }
        }
    }
    Ok(())
}

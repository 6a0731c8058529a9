//! Increases in the allowance counters of EC2's Elastic Network Adapter.

use std::collections::BTreeMap;

use lltop_model::check::{CheckMetric, MetricKind};
use lltop_model::entity::Entity;
use lltop_model::observation::{
    ConnectionEvidence, DoctorAdvice, DoctorDetail, ObservationKind, ProbeFailure,
};

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{NodeData, Probe, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(ObservationKind::Ena, |_| true, &[ALLOWANCES], evaluate);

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
.again_when(|data| {
    data.text(&ALLOWANCES)
        .is_ok_and(|text| text.contains("allowance_"))
});

static EXCEEDED: CheckMetric = CheckMetric {
    name: "ena_allowance_exceeded",
    help: "Packets queued or dropped at an allowance of the instance, since the driver was reset",
    kind: MetricKind::Counter,
};
static CONNECTIONS_LEFT: CheckMetric = CheckMetric {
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

fn evaluate(
    data: &NodeData,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    let before = parse(data.text(&ALLOWANCES)?);
    if before.is_empty() {
        findings.nothing_to_check(ProbeFailure::NoEnaInterface, DoctorAdvice::UseEc2Host);
        return Ok(());
    }
    for (interface, counters) in &before {
        if counters.is_empty() {
            let error = ProbeError::new(
                ProbeFailure::NoAllowanceCounters,
                DoctorAdvice::InstallEnaTools,
            );
            findings
                .unknown(&error)
                .about(Entity::Device((*interface).into()));
            continue;
        }
        let after = parse(data.later_text(&ALLOWANCES)?);
        for (&name, &now) in after.get(interface).into_iter().flatten() {
            let labels = [("node", data.node.as_str()), ("interface", interface)];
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
            // A counter that decreased was reset with the driver.
            let growth = counters
                .get(name)
                .and_then(|&earlier| now.checked_sub(earlier));
            if let Some(growth) = growth.filter(|&growth| growth >= limits.ena_packets.max(1)) {
                findings
                    .warning(ConnectionEvidence::AllowanceExceeded {
                        counter: name.to_owned(),
                    })
                    .about(Entity::Device((*interface).into()))
                    .detail(DoctorDetail::PacketGrowth {
                        packets: growth,
                        span_s: data.waited.as_secs_f64(),
                    })
                    .advise(DoctorAdvice::UseLargerInstance);
            }
        }
    }
    Ok(())
}

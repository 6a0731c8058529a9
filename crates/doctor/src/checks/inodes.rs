//! Inodes in use: an MDT's are the files, an OST's their objects.

use lltop_lustre::df::Unit;
use lltop_model::check::{CheckMetric, MetricKind};
use lltop_model::entity::Entity;
use lltop_model::observation::{DoctorAdvice, ObservationKind, Severity, SpaceEvidence};

use super::definition::Check;
use super::ost_fill;
use crate::file_system::{DF_INODES, FileSystem, TARGETS, TargetUsage};
use crate::findings::Findings;
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_file_systems(
    ObservationKind::Inodes,
    &[TARGETS, DF_INODES],
    Unit::Inodes,
    evaluate,
);

static INODES: CheckMetric = CheckMetric {
    name: "target_inodes_ratio",
    help: "The share of an OST's or MDT's inodes that is in use",
    kind: MetricKind::Ratio,
};

fn evaluate(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    for (target_name, target) in &fs.targets {
        findings.node.clone_from(&target.node);
        let Some(TargetUsage::Known(usage, flags)) = &target.inodes else {
            continue;
        };
        let Some(used_ratio) = usage.fill() else {
            continue;
        };
        findings.measure(
            &INODES,
            &[("fs", name), ("target", target_name)],
            used_ratio,
        );
        let level = ost_fill::level(
            usage,
            limits.inodes_warning_percent,
            limits.inodes_critical_percent,
        );
        if let Some(severity) = flags.out_of_inodes.then_some(Severity::Critical).or(level) {
            findings
                .add(
                    severity,
                    SpaceEvidence::InodesUsed {
                        used_ratio,
                        free_inodes: usage.available,
                    },
                )
                .about(Entity::target(target_name))
                .advise(DoctorAdvice::FreeInodes);
        }
    }
    fs.report_unknown_targets(name, Unit::Inodes, findings);
}

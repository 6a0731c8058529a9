//! How full each OST and MDT is, and what else `lfs df` says of it.

use lltop_lustre::df::{Flags, Unit, Usage};
use lltop_lustre::name::TargetKind;
use lltop_model::check::{CheckMetric, MetricKind};
use lltop_model::entity::Entity;
use lltop_model::observation::{
    DoctorAdvice, DoctorDetail, ObservationKind, Severity, SpaceEvidence,
};
use lltop_model::target::Target;

use super::definition::Check;
use crate::file_system::{DF, DF_LAZY, FileSystem, TARGETS, TargetUsage};
use crate::findings::Findings;
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_file_systems(
    ObservationKind::OstFill,
    &[TARGETS, DF, DF_LAZY],
    Unit::Bytes,
    evaluate,
);

static USED_RATIO: CheckMetric = CheckMetric {
    name: "target_fill_ratio",
    help: "The share of an OST's or MDT's usable space that is in use",
    kind: MetricKind::Ratio,
};

fn evaluate(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    for (target_name, target) in &fs.targets {
        findings.node.clone_from(&target.node);
        match &target.bytes {
            Some(TargetUsage::Known(usage, flags)) => {
                let Some(used_ratio) = usage.fill() else {
                    continue;
                };
                findings.measure(
                    &USED_RATIO,
                    &[("fs", name), ("target", target_name)],
                    used_ratio,
                );
                evaluate_flags(target_name, *flags, findings);
                let (warning, critical) =
                    (limits.fill_warning_percent, limits.fill_critical_percent);
                let severity = if flags.out_of_space {
                    Some(Severity::Critical)
                } else {
                    level(usage, warning, critical)
                };
                let Some(severity) = severity else { continue };
                let evidence = SpaceEvidence::SpaceUsed {
                    used_ratio,
                    available_bytes: usage.available,
                };
                let finding = findings
                    .add(severity, evidence)
                    .about(Entity::target(target_name))
                    .detail(flags.out_of_space.then_some(DoctorDetail::MarkedOutOfSpace));
                match target.kind {
                    TargetKind::Ost => finding.advise(DoctorAdvice::FreeOstSpace).advise(
                        DoctorAdvice::MoveFilesOff {
                            target: Target::new(target_name.as_str()),
                        },
                    ),
                    TargetKind::Mdt => finding.advise(DoctorAdvice::FreeMdtSpace),
                };
            }
            Some(TargetUsage::Deactivated) => {
                _ = findings
                    .note(SpaceEvidence::NotMeasured)
                    .about(Entity::target(target_name))
            }
            Some(TargetUsage::Unknown(error)) => {
                _ = findings.unknown(error).about(Entity::target(target_name))
            }
            None => {}
        }
    }
    fs.report_df_error(name, findings);
}

/// The severity of this use. It avoids a division, so that a value exactly at a threshold counts.
pub fn level(usage: &Usage, warning_percent: f64, critical_percent: f64) -> Option<Severity> {
    let reaches = |percent: f64| {
        usage.used as f64 * 100.0 >= percent * (usage.used as f64 + usage.available as f64)
    };
    if reaches(critical_percent) {
        Some(Severity::Critical)
    } else {
        reaches(warning_percent).then_some(Severity::Warning)
    }
}

fn evaluate_flags(target: &str, flags: Flags, findings: &mut Findings) {
    if flags.read_only {
        findings
            .critical(SpaceEvidence::ReadOnly)
            .about(Entity::target(target))
            .advise(DoctorAdvice::CheckBackingStore);
    }
    if flags.degraded {
        findings
            .warning(SpaceEvidence::Degraded)
            .about(Entity::target(target))
            .advise(DoctorAdvice::CheckRaid);
    }
    if flags.no_create {
        findings
            .note(SpaceEvidence::NoNewObjects)
            .about(Entity::target(target));
    }
}

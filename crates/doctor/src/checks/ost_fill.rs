//! How full each OST and MDT is, and what else `lfs df` says of it.

use lltop_lustre::df::{Flags, Unit, Usage};
use lltop_lustre::name::TargetKind;
use lltop_model::check::{Metric, MetricKind, Status};
use lltop_model::units::bytes;

use super::Definition;
use crate::Thresholds;
use crate::file_system::{DF, DF_LAZY, FileSystem, Reading, TARGETS};
use crate::findings::Findings;
use crate::remedy;

pub const CHECK: Definition =
    Definition::of_file_systems("ost-fill", &[TARGETS, DF, DF_LAZY], Unit::Bytes, judge);

static FILL: Metric = Metric {
    name: "target_fill_ratio",
    help: "The share of an OST's or MDT's usable space that is in use",
    kind: MetricKind::Ratio,
};

fn judge(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    for (target_name, target) in &fs.targets {
        findings.node.clone_from(&target.node);
        match &target.bytes {
            Some(Reading::Usage(usage, flags)) => {
                let Some(fill) = usage.fill() else { continue };
                findings.measure(&FILL, &[("fs", name), ("target", target_name)], fill);
                judge_flags(target_name, *flags, findings);
                let (warning, critical) =
                    (limits.fill_warning_percent, limits.fill_critical_percent);
                let status = if flags.out_of_space {
                    Some(Status::Critical)
                } else {
                    level(usage, warning, critical)
                };
                let Some(status) = status else { continue };
                let free = bytes(usage.available as f64);
                findings
                    .add(
                        status,
                        format!("{:.1}% full, {free} available", fill * 100.0),
                    )
                    .about(target_name)
                    .detail(if flags.out_of_space {
                        "marked as out of space"
                    } else {
                        ""
                    })
                    .advise(match target.kind {
                        TargetKind::Ost => format!(
                            "delete data or add OSTs; if others have room, {}",
                            remedy::move_files_off(target_name)
                        ),
                        TargetKind::Mdt => {
                            "delete files, and look for stalled changelog readers and for \
                                            Data-on-MDT layouts, which fill an MDT"
                                .to_owned()
                        }
                    });
            }
            Some(Reading::Deactivated) => {
                _ = findings
                    .note("deactivated, so not measured")
                    .about(target_name)
            }
            Some(Reading::Unread(unread)) => _ = findings.unknown(unread).about(target_name),
            None => {}
        }
    }
    fs.report_cut_short(name, findings);
}

/// Without a division, so that a target exactly at a threshold is on it.
pub fn level(usage: &Usage, warning_percent: f64, critical_percent: f64) -> Option<Status> {
    let reaches = |percent: f64| {
        usage.used as f64 * 100.0 >= percent * (usage.used as f64 + usage.available as f64)
    };
    if reaches(critical_percent) {
        Some(Status::Critical)
    } else {
        reaches(warning_percent).then_some(Status::Warning)
    }
}

fn judge_flags(target: &str, flags: Flags, findings: &mut Findings) {
    if flags.read_only {
        findings.critical("is read-only").about(target).advise(
            "look for disk errors in its server's kernel log; it needs a file system check",
        );
    }
    if flags.degraded {
        findings
            .warning("is marked as degraded, so new files avoid it")
            .about(target)
            .advise("see whether its RAID set is rebuilding; `obdfilter.*.degraded` on its server holds the mark");
    }
    if flags.no_create {
        findings.note("takes no new objects").about(target);
    }
}

//! Inodes in use: an MDT's are the files, an OST's their objects.

use lltop_lustre::df::Unit;
use lltop_model::check::{Metric, MetricKind, Status};

use super::{Definition, ost_fill};
use crate::Thresholds;
use crate::file_system::{DF_INODES, FileSystem, Reading, TARGETS};
use crate::findings::Findings;

pub const CHECK: Definition =
    Definition::of_file_systems("inodes", &[TARGETS, DF_INODES], Unit::Inodes, judge);

static INODES: Metric = Metric {
    name: "target_inodes_ratio",
    help: "The share of an OST's or MDT's inodes that is in use",
    kind: MetricKind::Ratio,
};

fn judge(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    for (target_name, target) in &fs.targets {
        findings.node.clone_from(&target.node);
        let Some(Reading::Usage(usage, flags)) = &target.inodes else {
            continue;
        };
        let Some(fill) = usage.fill() else { continue };
        findings.measure(&INODES, &[("fs", name), ("target", target_name)], fill);
        let level = ost_fill::level(
            usage,
            limits.inodes_warning_percent,
            limits.inodes_critical_percent,
        );
        if let Some(status) = flags.out_of_inodes.then_some(Status::Critical).or(level) {
            findings
                .add(
                    status,
                    format!(
                        "{:.1}% of its inodes are in use, {} are free",
                        fill * 100.0,
                        usage.available
                    ),
                )
                .about(target_name)
                .advise("delete or pack small files; `lfs quota` tells who has the most");
        }
    }
    fs.report_unread(name, Unit::Inodes, findings);
}

//! Whether OSTs fill evenly, by two rules that disagree often: the allocator's, which compares
//! available bytes, and the spread between the fullest and the emptiest in points of `Use%`.

use lltop_lustre::df::{Unit, Usage};
use lltop_lustre::name::TargetKind;
use lltop_model::entity::Entity;
use lltop_model::observation::{
    AvailableGap, DoctorAdvice, ObservationKind, ProbeFailure, Severity, SpaceEvidence, UseSpread,
};
use lltop_model::target::Target;

use super::definition::Check;
use crate::file_system::{DF, DF_LAZY, FileSystem, TARGETS, TargetUsage};
use crate::findings::Findings;
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_file_systems(
    ObservationKind::OstImbalance,
    &[TARGETS, DF, DF_LAZY],
    Unit::Bytes,
    evaluate,
);

/// Lustre's default of 17%, as it stores it.
const ROUND_ROBIN_SHARE: f64 = 43.0 / 256.0;

#[derive(Clone, Copy)]
struct Ost<'a> {
    name: &'a str,
    node: &'a str,
    usage: Usage,
    used_ratio: f64,
}

fn evaluate(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    let all = allocatable(fs);
    let whole = || Entity::FileSystem(name.into());
    if let Some(target) = fs.targets.values().next().filter(|_| !fs.has_all_targets) {
        findings.node.clone_from(&target.node);
        if all.len() < 2 {
            return findings.nothing_to_check(ProbeFailure::TooFewOsts, DoctorAdvice::NameClient);
        }
        findings
            .note(SpaceEvidence::OstsOfServersOnly { osts: all.len() })
            .about(whole());
    }
    let percent = limits.imbalance_percent.or(fs.round_robin_percent);
    let share = percent.map_or(ROUND_ROBIN_SHARE, |percent| percent / 100.0);
    let mut report = |subject: Entity, severity, osts: &[Ost]| {
        if let Some((fullest, evidence)) = imbalance(osts, share, limits.spread_points) {
            fullest.node.clone_into(&mut findings.node);
            let finding = findings.add(severity, evidence).about(subject);
            if severity != Severity::Info {
                let target = Target::new(fullest.name);
                finding
                    .advise(DoctorAdvice::StripeLargeFiles)
                    .advise(DoctorAdvice::MoveFilesOff { target });
            }
        }
    };

    for (pool, members) in &fs.pools {
        let osts = Vec::from_iter(all.iter().copied().filter(|ost| members.contains(ost.name)));
        report(
            Entity::Pool(format!("{name}.{pool}").into()),
            Severity::Warning,
            &osts,
        );
    }
    let in_no_pool = |ost: &Ost| !fs.pools.values().any(|members| members.contains(ost.name));
    let rest = Vec::from_iter(all.iter().copied().filter(in_no_pool));
    let sizes = || all.iter().map(|ost| ost.usage.total);
    let sizes_differ = sizes()
        .min()
        .zip(sizes().max())
        .is_some_and(|(min, max)| (min as f64) < max as f64 * (1.0 - share));
    // Pools that hold every OST, or OSTs of another size, are tiers, and meant to differ.
    if !fs.pools.is_empty() && (rest.is_empty() || sizes_differ) {
        report(whole(), Severity::Info, &all);
        report(whole(), Severity::Warning, &rest);
    } else {
        report(whole(), Severity::Warning, &all);
    }
    fs.report_unknown_targets(name, Unit::Bytes, findings);
}

/// The allocator does not weigh an OST that takes no new objects.
fn allocatable(fs: &FileSystem) -> Vec<Ost<'_>> {
    let osts = fs
        .targets
        .iter()
        .filter(|(_, target)| target.kind == TargetKind::Ost);
    let osts = osts.filter_map(|(name, target)| match target.bytes {
        Some(TargetUsage::Known(usage, flags)) if !flags.read_only && !flags.no_create => {
            Some(Ost {
                name,
                node: &target.node,
                usage,
                used_ratio: usage.fill()?,
            })
        }
        _ => None,
    });
    osts.collect()
}

fn imbalance<'a>(
    osts: &[Ost<'a>],
    share: f64,
    max_points: f64,
) -> Option<(Ost<'a>, SpaceEvidence)> {
    let least = osts.iter().min_by_key(|ost| ost.usage.available)?;
    let most = osts.iter().max_by_key(|ost| ost.usage.available)?;
    let emptiest = osts
        .iter()
        .min_by(|a, b| a.used_ratio.total_cmp(&b.used_ratio))?;
    let fullest = osts
        .iter()
        .max_by(|a, b| a.used_ratio.total_cmp(&b.used_ratio))?;

    let [least_bytes, most_bytes] = [least, most].map(|ost| ost.usage.available);
    let has_gap =
        least_bytes < most_bytes && least_bytes as f64 <= most_bytes as f64 * (1.0 - share);
    let available = has_gap.then(|| AvailableGap {
        least: Target::new(least.name),
        least_bytes,
        most: Target::new(most.name),
        most_bytes,
        threshold_ratio: share,
    });
    let has_spread = (fullest.used_ratio - emptiest.used_ratio) * 100.0 > max_points + 1e-9;
    let spread = has_spread.then(|| UseSpread {
        fullest: Target::new(fullest.name),
        fullest_ratio: fullest.used_ratio,
        emptiest: Target::new(emptiest.name),
        emptiest_ratio: emptiest.used_ratio,
        threshold_points: max_points,
    });
    (has_gap || has_spread).then_some((*fullest, SpaceEvidence::Imbalance { available, spread }))
}

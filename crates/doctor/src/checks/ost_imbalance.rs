//! Whether OSTs fill evenly, by two rules that disagree often: the allocator's, which compares
//! available bytes, and the spread between the fullest and the emptiest in points of `Use%`.

use lltop_lustre::df::{Unit, Usage};
use lltop_lustre::name::TargetKind;
use lltop_model::check::Status;
use lltop_model::units::bytes;

use super::Definition;
use crate::Thresholds;
use crate::file_system::{DF, DF_LAZY, FileSystem, Reading, TARGETS};
use crate::findings::Findings;
use crate::remedy;

pub const CHECK: Definition =
    Definition::of_file_systems("ost-imbalance", &[TARGETS, DF, DF_LAZY], Unit::Bytes, judge);

/// Lustre's default of 17%, as it stores it.
const ROUND_ROBIN_SHARE: f64 = 43.0 / 256.0;

#[derive(Clone, Copy)]
struct Ost<'a> {
    name: &'a str,
    node: &'a str,
    usage: Usage,
    fill: f64,
}

fn judge(name: &str, fs: &FileSystem, limits: &Thresholds, findings: &mut Findings) {
    let all = allocatable(fs);
    if let Some(target) = fs.targets.values().next().filter(|_| !fs.is_whole) {
        findings.node.clone_from(&target.node);
        if all.len() < 2 {
            return findings
                .nothing_to_check("fewer than two OSTs were read", "name a client as well");
        }
        let message = format!(
            "no client was asked, so only the {} OSTs of these servers are compared",
            all.len()
        );
        findings.note(message).about(name);
    }
    let percent = limits.imbalance_percent.or(fs.round_robin_percent);
    let share = percent.map_or(ROUND_ROBIN_SHARE, |percent| percent / 100.0);
    let mut report = |subject: &str, status, osts: &[Ost]| {
        if let Some((fullest, message)) = imbalance(osts, share, limits.spread_points) {
            fullest.node.clone_into(&mut findings.node);
            let finding = findings.add(status, message).about(subject);
            if status != Status::Ok {
                let moving = remedy::move_files_off(fullest.name);
                finding.advise(format!(
                    "stripe new large files wider; to empty the fullest OST, {moving}"
                ));
            }
        }
    };

    for (pool, members) in &fs.pools {
        let osts = Vec::from_iter(all.iter().copied().filter(|ost| members.contains(ost.name)));
        report(&format!("{name}.{pool}"), Status::Warning, &osts);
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
        report(name, Status::Ok, &all);
        report(name, Status::Warning, &rest);
    } else {
        report(name, Status::Warning, &all);
    }
    fs.report_unread(name, Unit::Bytes, findings);
}

/// The allocator does not weigh an OST that takes no new objects.
fn allocatable(fs: &FileSystem) -> Vec<Ost<'_>> {
    let osts = fs
        .targets
        .iter()
        .filter(|(_, target)| target.kind == TargetKind::Ost);
    let osts = osts.filter_map(|(name, target)| match target.bytes {
        Some(Reading::Usage(usage, flags)) if !flags.read_only && !flags.no_create => Some(Ost {
            name,
            node: &target.node,
            usage,
            fill: usage.fill()?,
        }),
        _ => None,
    });
    osts.collect()
}

fn imbalance<'a>(osts: &[Ost<'a>], share: f64, most_points: f64) -> Option<(Ost<'a>, String)> {
    let least = osts.iter().min_by_key(|ost| ost.usage.available)?;
    let most = osts.iter().max_by_key(|ost| ost.usage.available)?;
    let emptiest = osts.iter().min_by(|a, b| a.fill.total_cmp(&b.fill))?;
    let fullest = osts.iter().max_by(|a, b| a.fill.total_cmp(&b.fill))?;

    let mut reasons = Vec::new();
    let [least_bytes, most_bytes] = [least, most].map(|ost| ost.usage.available as f64);
    if least_bytes < most_bytes && least_bytes <= most_bytes * (1.0 - share) {
        reasons.push(format!(
            "{} has {} available, {:.0}% less than {} with {}, so the allocator has left round-robin (from {:.0}%)",
            least.name,
            bytes(least_bytes),
            (1.0 - least_bytes / most_bytes) * 100.0,
            most.name,
            bytes(most_bytes),
            share * 100.0
        ));
    }
    let points = (fullest.fill - emptiest.fill) * 100.0;
    if points > most_points + 1e-9 {
        reasons.push(format!(
            "{} is {:.1}% full and {} {:.1}%, a spread of more than {most_points} points",
            fullest.name,
            fullest.fill * 100.0,
            emptiest.name,
            emptiest.fill * 100.0
        ));
    }
    (!reasons.is_empty()).then(|| (*fullest, reasons.join("; ")))
}

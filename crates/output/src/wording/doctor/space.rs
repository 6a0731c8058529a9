//! Findings about space, inodes and quotas.

use lltop_model::observation::{AvailableGap, QuotaState, QuotaUnit, SpaceEvidence, UseSpread};
use lltop_model::units::bytes;

/// The message for this area's evidence.
pub fn message(evidence: &SpaceEvidence) -> String {
    use SpaceEvidence::*;
    match evidence {
        SpaceUsed {
            used_ratio,
            available_bytes,
        } => format!(
            "{:.1}% full, {} available",
            used_ratio * 100.0,
            bytes(*available_bytes as f64)
        ),
        InodesUsed {
            used_ratio,
            free_inodes,
        } => format!(
            "{:.1}% of its inodes are in use, {free_inodes} are free",
            used_ratio * 100.0
        ),
        ReadOnly => "the target is read-only".into(),
        Degraded => "marked as degraded, so new files avoid it".into(),
        NoNewObjects => "the target accepts no new objects".into(),
        NotMeasured => "deactivated, so its space was not measured".into(),
        OstsOfServersOnly { osts } => {
            format!("no client was checked, so only the {osts} OSTs of these servers are compared")
        }
        Imbalance { available, spread } => {
            let reasons = [available.as_ref().map(gap), spread.as_ref().map(use_spread)];
            Vec::from_iter(reasons.into_iter().flatten()).join("; ")
        }
        QuotaUsed {
            state,
            unit,
            limit,
            used,
            is_granted,
        } => {
            let [limit, used] = [*limit, *used].map(|amount| match unit {
                QuotaUnit::Kibibytes => bytes(amount as f64 * 1024.0),
                QuotaUnit::Files => format!("{amount} files"),
            });
            let state = match state {
                QuotaState::AtHardLimit => "at its hard limit",
                QuotaState::GraceExpired => "out of grace time and over its soft limit",
                QuotaState::OverSoftLimit => "over its soft limit",
                QuotaState::NearSoftLimit => "near its soft limit",
                QuotaState::NearHardLimit => "near its hard limit",
            };
            let counted = if *is_granted { "granted" } else { "in use" };
            format!("{state} of {limit}, with {used} {counted}")
        }
    }
}

fn gap(gap: &AvailableGap) -> String {
    let [least, most] = [gap.least_bytes as f64, gap.most_bytes as f64];
    format!(
        "{} has {} available, {:.0}% less than {} with {}, so the allocator no longer uses \
         round-robin (threshold: {:.0}%)",
        gap.least,
        bytes(least),
        (1.0 - least / most) * 100.0,
        gap.most,
        bytes(most),
        gap.threshold_ratio * 100.0
    )
}

fn use_spread(spread: &UseSpread) -> String {
    format!(
        "{} is {:.1}% full and {} is {:.1}% full, a spread of more than {} points",
        spread.fullest,
        spread.fullest_ratio * 100.0,
        spread.emptiest,
        spread.emptiest_ratio * 100.0,
        spread.threshold_points
    )
}

//! The rules that find a layout which does not suit its file, and suggest a better one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lltop_lustre::layout::{Component, Pattern, STRIPE_UNIT, Spread};
use lltop_model::entity::Entity;
use lltop_model::observation::{
    LayoutAdvice, LayoutEvidence, NewLayout, Observation, ObservationKind, OstUse, Rule,
};

use super::case::LayoutCase;

const GIB: u64 = 1 << 30;
/// A file of this size should not be on one OST.
const HUGE_BYTES: u64 = 10 * GIB;
/// A suggested stripe count gives each OST about this much.
const BYTES_PER_OST: u64 = GIB;
/// Enough to saturate a client's network.
const MAX_STRIPE_COUNT: u64 = 32;
const FULL_RATIO: f64 = 0.9;

/// Every rule, the most important first.
const RULES: &[&dyn for<'a> Rule<LayoutCase<'a>, Option<Observation>>] = &[
    &FullOst,
    &SmallFileWide,
    &HugeFileOneOst,
    &TransferCrossesStripes,
];

/// The findings of all rules.
pub(super) fn advise(case: &LayoutCase) -> Vec<Observation> {
    let file = case
        .layout
        .path
        .as_deref()
        .map(|it| Entity::File(it.into()));
    let findings = RULES.iter().filter_map(|rule| rule.check(case));
    findings.map(|it| it.at(file.clone())).collect()
}

fn stripe_count_for(size: u64) -> u64 {
    size.div_ceil(BYTES_PER_OST).clamp(1, MAX_STRIPE_COUNT)
}

struct SmallFileWide;

impl Rule<LayoutCase<'_>, Option<Observation>> for SmallFileWide {
    fn kind(&self) -> ObservationKind {
        ObservationKind::SmallFileWide
    }

    fn check(&self, case: &LayoutCase) -> Option<Observation> {
        let size = case.size.filter(|&size| size > 0)?;
        // Later components are meant to be unused at first.
        let first = case.in_use().next().filter(|it| it.start == 0)?;
        let (objects, used_objects) = (first.osts.len() as u64, size.div_ceil(first.stripe_size));
        (used_objects < objects && !case.is_mirrored()).then(|| {
            let layout = case.new_layout(first, stripe_count_for(size).min(used_objects));
            let evidence = LayoutEvidence::UnusedObjects {
                size_bytes: size,
                used_objects,
                objects,
            };
            self.finding(evidence)
                .with_advice([LayoutAdvice::ChangeLayout(layout)])
        })
    }
}

struct HugeFileOneOst;

impl Rule<LayoutCase<'_>, Option<Observation>> for HugeFileOneOst {
    fn kind(&self) -> ObservationKind {
        ObservationKind::HugeFileOneOst
    }

    fn check(&self, case: &LayoutCase) -> Option<Observation> {
        let size = case.size.filter(|_| !case.is_mirrored())?;
        let (ost, bytes) = Spread::of(&case.layout.components, size).busiest()?;
        let count = stripe_count_for(size).min(case.ost_count.map_or(MAX_STRIPE_COUNT, u64::from));
        let last = case.in_use().last()?;
        (bytes >= HUGE_BYTES && bytes > size / 4 * 3 && count > 1).then(|| {
            self.finding(LayoutEvidence::MostlyOnOneOst { ost, bytes })
                .with_advice([LayoutAdvice::ChangeLayout(case.new_layout(last, count))])
        })
    }
}

struct TransferCrossesStripes;

impl Rule<LayoutCase<'_>, Option<Observation>> for TransferCrossesStripes {
    fn kind(&self) -> ObservationKind {
        ObservationKind::TransferCrossesStripes
    }

    fn check(&self, case: &LayoutCase) -> Option<Observation> {
        let transfer = case.transfer_size.filter(|&transfer| transfer > 0)?;
        let crosses = |it: &&Component| {
            it.osts.len() > 1
                && !it.stripe_size.is_multiple_of(transfer)
                && case.size.is_none_or(|size| size > it.stripe_size)
        };
        let component = case.in_use().filter(crosses).last()?;
        let stripe = component.stripe_size;
        let share = (transfer - common_divisor(transfer, stripe)) as f64 / stripe as f64;
        let evidence = LayoutEvidence::CrossingTransfers {
            transfer_bytes: transfer,
            stripe_bytes: stripe,
            share: if transfer > stripe { 1.0 } else { share },
        };
        let fitting =
            (transfer / common_divisor(transfer, STRIPE_UNIT)).saturating_mul(STRIPE_UNIT);
        let stripes_fit = fitting <= GIB;
        let padded = transfer.min(GIB).next_power_of_two();
        let should_pad = !stripes_fit || !transfer.is_multiple_of(STRIPE_UNIT);
        let pad = should_pad.then_some(LayoutAdvice::PadTransfers {
            bytes: padded,
            stripes_fit,
        });
        let layout = NewLayout {
            is_overstriped: component.pattern == Pattern::Overstriped,
            stripe_bytes: match stripes_fit {
                true => stripe.min(GIB).next_multiple_of(fitting),
                false => stripe.saturating_mul(4).max(padded).min(GIB),
            },
            ..case.new_layout(component, component.osts.len() as u64)
        };
        let finding = self.finding(evidence).with_advice(pad);
        Some(finding.with_advice([LayoutAdvice::ChangeLayout(layout)]))
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

struct FullOst;

impl Rule<LayoutCase<'_>, Option<Observation>> for FullOst {
    fn kind(&self) -> ObservationKind {
        ObservationKind::FullOst
    }

    fn check(&self, case: &LayoutCase) -> Option<Observation> {
        let full: BTreeMap<u32, f64> = (case.in_use().flat_map(|it| &it.osts))
            .filter_map(|ost| Some((*ost, case.space.get(ost)?.used_ratio)))
            .filter(|&(_, used_ratio)| used_ratio >= FULL_RATIO)
            .collect();
        let last = case
            .in_use()
            .last()
            .filter(|_| case.exists && !full.is_empty())?;
        let osts = full
            .into_iter()
            .map(|(index, used_ratio)| OstUse { index, used_ratio });
        let finding = self.finding(LayoutEvidence::OnFullOsts {
            osts: osts.collect(),
        });

        let object_bytes = case.size.unwrap_or(0) / last.osts.len() as u64;
        let mut with_room = Vec::from_iter(case.space.iter().filter(|(_, it)| {
            it.takes_objects && it.used_ratio < FULL_RATIO && it.available_bytes > object_bytes
        }));
        if with_room.is_empty() {
            // A copy would only use more space.
            return Some(
                finding.with_advice([LayoutAdvice::FreeSpaceFirst, LayoutAdvice::ShowOstSpace]),
            );
        }
        with_room.sort_by_key(|(_, it)| Reverse(it.available_bytes));
        // With more objects than OSTs with room, some would land on the full OSTs again.
        with_room.truncate(last.osts.len());
        let mut layout = case.new_layout(last, with_room.len() as u64);
        if last.pool.is_none() {
            layout.osts = with_room.iter().map(|(ost, _)| **ost).collect();
        }
        let finding = finding.with_advice(case.is_mirrored().then_some(LayoutAdvice::VerifyMirror));
        Some(finding.with_advice([LayoutAdvice::ChangeLayout(layout)]))
    }
}

#[cfg(test)]
mod tests {
    use lltop_lustre::layout::{EOF, Layout};
    use lltop_output::wording::LayoutText;

    use super::*;

    fn advice(path: &str, stripes: u32, size: u64, transfer_size: Option<u64>) -> Vec<LayoutText> {
        let layout = Layout {
            path: Some(path.to_owned()),
            components: vec![Component {
                end: EOF,
                stripe_size: 1 << 20,
                osts: (0..stripes).collect(),
                ..Component::default()
            }],
            ..Layout::default()
        };
        let findings = advise(&LayoutCase {
            layout: &layout,
            exists: true,
            size: Some(size),
            transfer_size,
            ost_count: Some(8),
            space: &BTreeMap::new(),
        });
        findings.iter().map(LayoutText::of).collect()
    }

    #[test]
    fn a_suitable_layout_gets_no_advice() {
        assert_eq!(advice("/f", 1, 4096, Some(47_008)), []);
        assert_eq!(advice("/f", 4, 100 * GIB, Some(256 << 10)), []);
    }

    #[test]
    fn stripe_count_follows_size_up_to_the_number_of_osts() {
        assert_eq!(
            advice("/f", 4, 4096, None)[0].command,
            "lfs migrate --non-block -c 1 -S 1M /f"
        );
        assert_eq!(
            advice("/f", 1, 100 * GIB, None)[0].command,
            "lfs migrate --non-block -c 8 -S 1M /f"
        );
    }

    #[test]
    fn the_share_of_crossing_transfers_is_counted() {
        // Of 0-768K, 768K-1536K, 1536K-2304K and 2304K-3M, the middle two cross.
        let given = advice("/f", 4, GIB, Some(768 << 10)).remove(0);
        assert!(given.message.contains("50% of them"), "{}", given.message);
        assert_eq!(given.command, "lfs migrate --non-block -c 4 -S 1536K /f");
    }

    #[test]
    fn a_path_stays_one_word() {
        assert!(advice("/a; b", 4, 1, None)[0].command.ends_with(" '/a; b'"));
        assert!(advice("/a\nb", 4, 1, None)[0].command.ends_with(" FILE"));
    }
}

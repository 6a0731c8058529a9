//! Layouts that do not suit their file, each with its reason and the `lfs` line that mends it.

use std::collections::BTreeMap;

use lltop_lustre::layout::size::spell;
use lltop_lustre::layout::{Component, Layout, Pattern, STRIPE_UNIT, Spread};
use lltop_model::units;

const GIB: u64 = 1 << 30;
/// From here on, a file should not rest on one OST.
const HUGE_BYTES: u64 = 10 * GIB;
/// Suggested counts give each OST about this much, up to a width that fills a client's network.
const BYTES_PER_OST: u64 = GIB;
const WIDEST: u64 = 32;
const FULL: f64 = 0.9;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Advice {
    pub kind: &'static str,
    pub reason: String,
    pub command: String,
}

/// How full one OST is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Room {
    pub fill: f64,
    pub available_bytes: u64,
    pub takes_objects: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    pub layout: &'a Layout,
    /// The objects exist, so a change means moving data.
    pub exists: bool,
    pub size: Option<u64>,
    pub transfer_size: Option<u64>,
    pub ost_count: Option<u32>,
    /// By OST index; empty where unknown.
    pub room: &'a BTreeMap<u32, Room>,
}

pub fn advise(case: &Case) -> Vec<Advice> {
    let rules = [
        full_ost,
        small_and_wide,
        huge_on_one_ost,
        crossing_transfers,
    ];
    rules.iter().filter_map(|rule| rule(case)).collect()
}

impl Case<'_> {
    fn is_mirrored(&self) -> bool {
        self.layout.mirrors().nth(1).is_some()
    }

    /// The components with objects that the file reaches.
    fn in_use(&self) -> impl Iterator<Item = &Component> {
        let reached = self.size.unwrap_or(u64::MAX).max(1);
        let placed = self.layout.current().filter(|c| !c.osts.is_empty());
        placed.filter(move |c| c.start < reached)
    }

    /// The line that gives the file a new layout, in the pool of `like`.
    fn command(&self, like: &Component, options: &str) -> String {
        let verb = match (self.exists, self.is_mirrored()) {
            (false, _) => "setstripe",
            // A migration would drop the other mirrors.
            (true, true) => "mirror extend -N",
            // Without the flag, whoever uses the file is blocked for the whole copy.
            (true, false) => "migrate --non-block",
        };
        let pool = like.pool.as_deref().and_then(shell_word);
        let pool = pool.map(|pool| format!(" -p {pool}")).unwrap_or_default();
        format!("lfs {verb} {options}{pool} {}", self.path_word())
    }

    fn path_word(&self) -> String {
        let path = self.layout.path.as_deref();
        let path = path.filter(|path| !path.starts_with('-'));
        path.and_then(shell_word).unwrap_or_else(|| "FILE".into())
    }
}

/// `None` for text that cannot be pasted safely from a terminal.
fn shell_word(text: &str) -> Option<String> {
    let shown_as_is = lltop_model::text::printable(text) == text && !text.contains('\u{fffd}');
    let word = shlex::try_quote(text).ok().filter(|_| shown_as_is)?;
    Some(word.into_owned())
}

fn stripes(count: u64, stripe_size: u64) -> String {
    format!("-c {count} -S {}", spell(stripe_size))
}

fn same_count(component: &Component) -> String {
    let overstriped = component.pattern == Pattern::Overstriped;
    format!(
        "-{} {}",
        if overstriped { 'C' } else { 'c' },
        component.osts.len()
    )
}

fn suited_count(size: u64) -> u64 {
    size.div_ceil(BYTES_PER_OST).clamp(1, WIDEST)
}

fn small_and_wide(case: &Case) -> Option<Advice> {
    let size = case.size.filter(|&size| size > 0)?;
    // Later components are idle at first by design.
    let first = case.in_use().next().filter(|c| c.start == 0)?;
    let (objects, used) = (first.osts.len() as u64, size.div_ceil(first.stripe_size));
    let count = suited_count(size).min(used);
    (used < objects && !case.is_mirrored()).then(|| Advice {
        kind: "small_file_wide",
        reason: format!(
            "A small file is striped wide: {} fills only {used} of its {objects} objects, \
             and every create, stat and unlink pays for all of them.",
            units::bytes(size as f64)
        ),
        command: case.command(first, &stripes(count, first.stripe_size)),
    })
}

fn huge_on_one_ost(case: &Case) -> Option<Advice> {
    let size = case.size.filter(|_| !case.is_mirrored())?;
    let (ost, bytes) = Spread::of(&case.layout.components, size).busiest()?;
    let count = suited_count(size).min(case.ost_count.map_or(WIDEST, u64::from));
    let last = case.in_use().last()?;
    (bytes >= HUGE_BYTES && bytes > size / 4 * 3 && count > 1).then(|| Advice {
        kind: "huge_file_one_ost",
        reason: format!(
            "A huge file rests on one OST: {} on OST {ost}, which limits its speed \
             and fills faster than the others.",
            units::bytes(bytes as f64)
        ),
        command: case.command(last, &stripes(count, last.stripe_size)),
    })
}

fn crossing_transfers(case: &Case) -> Option<Advice> {
    let transfer = case.transfer_size.filter(|&transfer| transfer > 0)?;
    let crosses = |c: &&Component| {
        c.osts.len() > 1
            && !c.stripe_size.is_multiple_of(transfer)
            && case.size.is_none_or(|size| size > c.stripe_size)
    };
    let component = case.in_use().filter(crosses).last()?;
    let stripe = component.stripe_size;
    let share = (transfer - common_divisor(transfer, stripe)) as f64 / stripe as f64;
    let mut reason = format!(
        "Transfers of {} cross stripes of {}: {} of them touch more than one object, \
         so writers of a shared file contend for locks.",
        spell(transfer),
        spell(stripe),
        units::percent(if transfer > stripe { 1.0 } else { share })
    );
    let fitting = (transfer / common_divisor(transfer, STRIPE_UNIT)).saturating_mul(STRIPE_UNIT);
    let padded = transfer.min(GIB).next_power_of_two();
    let better = if fitting <= GIB {
        if !transfer.is_multiple_of(STRIPE_UNIT) {
            reason += &format!(" Make them {}, or fit the stripes to them:", spell(padded));
        }
        stripe.min(GIB).next_multiple_of(fitting)
    } else {
        reason += &format!(
            " No stripe size up to 1G fits them. Make them {}, or cross less often:",
            spell(padded)
        );
        stripe.saturating_mul(4).max(padded).min(GIB)
    };
    let options = format!("{} -S {}", same_count(component), spell(better));
    Some(Advice {
        kind: "transfer_crosses_stripes",
        reason,
        command: case.command(component, &options),
    })
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

fn full_ost(case: &Case) -> Option<Advice> {
    let fill = |ost: &u32| Some(case.room.get(ost)?.fill).filter(|&fill| fill >= FULL);
    let full: BTreeMap<u32, f64> = (case.in_use().flat_map(|c| &c.osts))
        .filter_map(|ost| Some((*ost, fill(ost)?)))
        .collect();
    let last = case
        .in_use()
        .last()
        .filter(|_| case.exists && !full.is_empty())?;
    let count = last.osts.len();
    let share = case.size.unwrap_or(0) / count as u64;
    let mut roomy: Vec<_> = (case.room.iter())
        .filter(|(_, room)| room.takes_objects && room.fill < FULL && room.available_bytes > share)
        .collect();
    roomy.sort_by_key(|(_, room)| std::cmp::Reverse(room.available_bytes));

    let named: Vec<_> = (full.iter())
        .map(|(ost, fill)| format!("OST {ost} is {} full", units::percent(*fill)))
        .collect();
    let mut reason = format!(
        "{}: writes to this file fail once one of its OSTs has no space, whatever the others have.",
        named.join(", ")
    );
    // As many objects as now would land on the full OSTs again where there are too few others.
    let count = count.min(roomy.len());
    let mut options = stripes(count as u64, last.stripe_size);
    if roomy.is_empty() {
        // A copy would only fill them further.
        return Some(Advice {
            kind: "full_ost",
            reason: reason + " No other OST has room either, so free some space first.",
            command: format!("lfs df -h {}", case.path_word()),
        });
    }
    if last.pool.is_none() {
        let chosen: Vec<_> = roomy
            .iter()
            .take(count)
            .map(|(ost, _)| ost.to_string())
            .collect();
        options += &format!(" -o {}", chosen.join(","));
    }
    if case.is_mirrored() {
        reason += " Add a mirror, check it with `lfs mirror verify FILE`, and only then drop the old one \
                   with `lfs mirror split --mirror-id ID -d FILE`.";
    }
    Some(Advice {
        kind: "full_ost",
        reason,
        command: case.command(last, &options),
    })
}

#[cfg(test)]
mod tests {
    use lltop_lustre::layout::EOF;

    use super::*;

    fn advice(path: &str, stripes: u32, size: u64, transfer_size: Option<u64>) -> Vec<Advice> {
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
        advise(&Case {
            layout: &layout,
            exists: true,
            size: Some(size),
            transfer_size,
            ost_count: Some(8),
            room: &BTreeMap::new(),
        })
    }

    #[test]
    fn a_layout_that_suits_gets_no_advice() {
        assert_eq!(advice("/f", 1, 4096, Some(47_008)), []);
        assert_eq!(advice("/f", 4, 100 * GIB, Some(256 << 10)), []);
    }

    #[test]
    fn width_follows_size_up_to_the_osts_there_are() {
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
        assert!(given.reason.contains("50% of them"), "{}", given.reason);
        assert_eq!(given.command, "lfs migrate --non-block -c 4 -S 1536K /f");
    }

    #[test]
    fn a_path_stays_one_word() {
        assert!(advice("/a; b", 4, 1, None)[0].command.ends_with(" '/a; b'"));
        assert!(advice("/a\nb", 4, 1, None)[0].command.ends_with(" FILE"));
    }
}

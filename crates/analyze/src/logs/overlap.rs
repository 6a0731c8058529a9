//! Recognises lines that were already counted from another log. Equal lines within one log all
//! count.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use lltop_lustre::klog::Line;

/// About 26 MB, for some 450,000 lines.
const MAX_KEYS: usize = 900_000;
const MAX_SIGNATURES: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrence {
    First,
    Repeat,
    /// A repeat by its text alone, since the two logs share no clock.
    SameText,
    /// From a part of another log that was too long to remember.
    Unchecked,
}

#[derive(Hash, Clone, Copy)]
enum Key {
    Uptime(u64),
    Date(i64),
    /// A request's text has its own number and time.
    Request,
    WithoutUptime,
    WithoutDate,
}

#[derive(Debug)]
struct CopyCount {
    first_log: u32,
    copies: u32,
    matching_log: u32,
    matched: u32,
}

#[derive(Debug, Default)]
pub(super) struct Overlap {
    lines: HashMap<u64, CopyCount>,
    /// Lines that only one machine can have written, and that machine.
    signatures: HashMap<u64, usize>,
    /// By node: the log that was not remembered, and its first and last date.
    untracked: HashMap<usize, (u32, Option<i64>, Option<i64>)>,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn is_request(line: &Line<'_>) -> bool {
    line.message.text.contains("[sent ") && line.message.text.contains("req@")
}

fn signatures(line: &Line<'_>) -> impl Iterator<Item = u64> + use<> {
    let text = line.message.text;
    let by_text = (is_request(line) || text.contains("Added LNI ")).then(|| hash(text));
    // Whole seconds come from a tool that rounds, and can be equal on two machines.
    let uptime = line.stamp.uptime_us.filter(|us| us % 1_000_000 != 0);
    by_text.into_iter().chain(uptime.map(|us| hash((text, us))))
}

impl Overlap {
    /// The node that an earlier log shows to have written this line.
    pub fn author(&self, line: &Line<'_>) -> Option<usize> {
        signatures(line).find_map(|signature| self.signatures.get(&signature).copied())
    }

    pub fn see(&mut self, log: u32, node: usize, date: Option<i64>, line: &Line<'_>) -> Occurrence {
        let text = hash((node, line.message.text));
        let uptime = line.stamp.uptime_us;
        let (exact, fallback_lookups, fallback_keys) = if is_request(line) {
            ([Some(Key::Request), None], [None; 2], [None; 2])
        } else {
            let exact = [uptime.map(Key::Uptime), date.map(Key::Date)];
            let lacks = |key, lacking: bool| lacking.then_some(key);
            let [no_uptime, no_date] = exact.map(|key| key.is_none());
            (
                exact,
                [
                    lacks(Key::WithoutDate, no_uptime),
                    lacks(Key::WithoutUptime, no_date),
                ],
                [
                    lacks(Key::WithoutUptime, no_uptime),
                    lacks(Key::WithoutDate, no_date),
                ],
            )
        };
        let keys = |keys: [Option<Key>; 2]| keys.into_iter().flatten().map(|key| hash((text, key)));
        // Every key must be marked as matched, so do not stop at the first.
        let mut matches = |these| keys(these).filter(|&key| self.match_copy(key, log)).count() > 0;
        if matches(exact) {
            return Occurrence::Repeat;
        }
        if matches(fallback_lookups) {
            return Occurrence::SameText;
        }
        if self.lines.len() >= MAX_KEYS {
            return self.mark_untracked(log, node, date);
        }
        for key in keys(exact).chain(keys(fallback_keys)) {
            let copies = self.lines.entry(key).or_insert(CopyCount {
                first_log: log,
                copies: 0,
                matching_log: log,
                matched: 0,
            });
            copies.copies = copies.copies.saturating_add(1);
        }
        if self.signatures.len() < MAX_SIGNATURES {
            self.signatures
                .extend(signatures(line).map(|signature| (signature, node)));
        }
        Occurrence::First
    }

    fn match_copy(&mut self, key: u64, log: u32) -> bool {
        let Some(copies) = self.lines.get_mut(&key).filter(|c| c.first_log != log) else {
            return false;
        };
        if copies.matching_log != log {
            (copies.matching_log, copies.matched) = (log, 0);
        }
        copies.matched = copies.matched.saturating_add(1);
        copies.matched <= copies.copies
    }

    fn mark_untracked(&mut self, log: u32, node: usize, date: Option<i64>) -> Occurrence {
        let (owner, first, last) = self.untracked.entry(node).or_insert((log, date, date));
        if *owner != log && (date.is_none() || first.is_none() || (*first..=*last).contains(&date))
        {
            return Occurrence::Unchecked;
        }
        (*owner, *first, *last) = (log, date.min(*first), date.max(*last));
        Occurrence::First
    }
}

//! Traffic with no job id: all of one target's traffic minus that of its jobs.
//!
//! Jobs are read later than the total, so they lead it by some traffic. The resulting negative
//! remainder is carried forward until the total catches up. At a baseline, the lead is traffic that
//! the total will count and the jobs never will, so it is subtracted.
//!
//! Live, the total is the target's own counters, which are read just before its jobs and count the
//! same events as its exports. Otherwise it is the sum of the exports.

use std::collections::BTreeMap;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::load::ratio;
use lltop_model::op::Op;

use super::span::Window;

/// The usual delay between two reads. Its traffic is too small to estimate from a mean rate.
const SHORT_LEAD_S: f64 = 0.25;

/// How much faster than their mean rate the jobs may have been during that delay.
const PEAK_TO_MEAN: f64 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quantity {
    ReadBytes,
    WriteBytes,
    Requests(Op),
}

type Amounts = BTreeMap<Quantity, i128>;

fn amounts(total: &Cell) -> Amounts {
    let requests = total
        .ops
        .iter()
        .filter(|counted| !counted.op.is_lock())
        .map(|counted| (Quantity::Requests(counted.op), counted.count));
    let bytes = [
        (Quantity::ReadBytes, total.read_bytes),
        (Quantity::WriteBytes, total.write_bytes),
    ];
    requests
        .chain(bytes)
        .filter(|(_, amount)| *amount > 0)
        .map(|(quantity, amount)| (quantity, i128::from(amount)))
        .collect()
}

fn add(sum: &mut Amounts, more: &Amounts, sign: i128) {
    for (&quantity, amount) in more {
        *sum.entry(quantity).or_default() += sign * amount;
    }
}

/// What the exports have gained since the jobs were last read.
#[derive(Debug, Default)]
struct Exports {
    gained: Amounts,
    span_s: f64,
    has_gap: bool,
}

/// The results of a read of jobs, other than their delta.
#[derive(Debug)]
pub(super) struct JobRead {
    pub has_gap: bool,
    /// `None` for saved text.
    pub window: Option<Window>,
    /// By the server's clock, how much later the jobs were read than the target's first counters in
    /// the same response. `None` if it has no job.
    pub delay_s: Option<f64>,
    /// What the target's own counters gained, if they were read live and were not cleared.
    pub totals: Option<Cell>,
}

/// By how many seconds, at most, the jobs were read later than each kind of total.
#[derive(Debug, Clone, Copy, Default)]
struct ReadLag {
    over_exports_s: f64,
    over_totals_s: f64,
}

#[derive(Debug, Default)]
pub(super) struct Balance {
    exports: Exports,
    exports_window: Option<Window>,
    /// The remainder that has not been shown.
    carried: Amounts,
    /// A remainder up to this size may be only a short lead, so it is not shown yet.
    margins: Amounts,
    /// Set from the jobs' baseline until their first span.
    baseline_lead: Option<ReadLag>,
    used_totals: bool,
}

impl Balance {
    /// Adds the increase of the exports. For a baseline, only `close_exports` is called.
    pub fn add_exports(&mut self, total: &Cell, span_s: Option<f64>) {
        add(&mut self.exports.gained, &amounts(total), 1);
        self.exports.span_s += span_s.unwrap_or(0.0);
    }

    /// Ends a reading of the exports, whether or not it gained anything.
    pub fn close_exports(&mut self, has_gap: bool, window: Option<Window>) {
        self.exports.has_gap |= has_gap;
        self.exports_window = window;
    }

    /// Moves the exports' pending increase from `other` to `self`.
    pub fn take_exports(&mut self, other: &mut Self) {
        let more = std::mem::take(&mut other.exports);
        add(&mut self.exports.gained, &more.gained, 1);
        self.exports.span_s += more.span_s;
        self.exports.has_gap |= more.has_gap;
        self.exports_window = other.exports_window;
    }

    /// Adds the remainder to the jobs' delta, which is `None` for a baseline. Returns whether some
    /// traffic was left out because it may or may not have had a job id.
    pub fn settle(&mut self, jobs: Option<&mut TargetDelta>, read: &JobRead) -> bool {
        let exports = std::mem::take(&mut self.exports);
        let lead = self.lead(read);
        let Some(jobs) = jobs else {
            (self.carried, self.margins) = Default::default();
            (self.baseline_lead, self.used_totals) = (Some(lead), false);
            return false;
        };
        let by_totals = read.totals.as_ref().map(amounts);
        let uses_totals = by_totals.is_some();
        // The exports would repeat what the totals counted between the two reads.
        let has_lost_totals = std::mem::replace(&mut self.used_totals, uses_totals) && !uses_totals;
        let pick = |lead: ReadLag| match uses_totals {
            true => lead.over_totals_s,
            false => lead.over_exports_s,
        };
        let (tagged, span_s) = (amounts(&jobs.total()), jobs.span_s.unwrap_or(0.0));

        let mut is_unknown = read.has_gap || has_lost_totals;
        if let Some(lead_s) = self.baseline_lead.take().map(pick) {
            // The jobs' later rate is a poor estimate of their traffic during a long lead.
            is_unknown |= lead_s > SHORT_LEAD_S.max(span_s / 10.0);
            self.allow_for_lead(lead_s, &tagged, span_s);
        }
        add(&mut self.carried, &by_totals.unwrap_or(exports.gained), 1);
        add(&mut self.carried, &tagged, -1);
        let untagged = self.take_remainder();
        if is_unknown || (exports.has_gap && !uses_totals) {
            (self.carried, self.margins) = Default::default();
            self.allow_for_lead(pick(lead), &tagged, span_s);
        }
        if untagged.is_idle() || is_unknown {
            return !untagged.is_idle();
        }
        let own_span_s = if uses_totals { span_s } else { exports.span_s };
        push(jobs, untagged, own_span_s);
        false
    }

    fn lead(&self, read: &JobRead) -> ReadLag {
        let Some(delay_s) = read.delay_s else {
            return ReadLag::default();
        };
        let since = |first: Option<Window>| Some(read.window?.ended_s - first?.asked_s);
        ReadLag {
            over_exports_s: since(self.exports_window).unwrap_or(delay_s),
            over_totals_s: since(read.window).map_or(delay_s, |most_s| most_s.min(delay_s)),
        }
    }

    /// Allows for the jobs' traffic during `lead_s`, estimated from `tagged` in `span_s`.
    fn allow_for_lead(&mut self, lead_s: f64, tagged: &Amounts, span_s: f64) {
        let share = ratio(lead_s, span_s).unwrap_or(0.0);
        let part = |share: f64| {
            let scaled = |amount: &i128| (*amount as f64 * share).ceil() as i128;
            Amounts::from_iter(tagged.iter().map(|(quantity, it)| (*quantity, scaled(it))))
        };
        if lead_s > SHORT_LEAD_S {
            add(&mut self.carried, &part(share), -1);
        } else {
            self.margins = part(PEAK_TO_MEAN * share);
        }
    }

    fn take_remainder(&mut self) -> Cell {
        let mut untagged = Cell::new(Who::Untagged);
        for (quantity, carried) in &mut self.carried {
            if *carried <= self.margins.get(quantity).copied().unwrap_or(0) {
                continue;
            }
            self.margins.remove(quantity);
            let amount = u64::try_from(std::mem::take(carried)).unwrap_or(u64::MAX);
            match *quantity {
                Quantity::ReadBytes => untagged.read_bytes = amount,
                Quantity::WriteBytes => untagged.write_bytes = amount,
                Quantity::Requests(op) => untagged.add_op(OpCount::untimed(op, amount)),
            }
        }
        untagged
    }
}

/// Adds a cell that was gathered over `own_span_s`.
fn push(jobs: &mut TargetDelta, mut untagged: Cell, own_span_s: f64) {
    if jobs.cells.is_empty() && own_span_s > 0.0 {
        jobs.span_s = jobs.span_s.and(Some(own_span_s));
    } else {
        untagged.extra_span_s = (own_span_s - jobs.span_s.unwrap_or(0.0)).max(0.0) as f32;
    }
    jobs.cells.push(untagged);
}

//! Records that the last response lacked, and that have no `start_time` to show that they are new.
//!
//! Such a record may be an old one that a read skipped. Counting it would put its lifetime totals
//! into one interval, so it counts only if other counters confirm it.

use lltop_lustre::stats::Record;
use lltop_model::delta::{Cell, Who};

use super::baseline::BaselineOrigin;
use super::increase::{Gain, PreviousReading, increase};

const FEW_REQUESTS: u64 = 100;
/// How many requests a new record may have gained after the totals were read.
const LATE_REQUESTS: u64 = 1000;

/// A target's own `stats` or `md_stats`, which count the requests of all its clients and jobs.
#[derive(Debug, Default)]
pub(super) struct Totals {
    staged: Option<Record>,
    last: Option<Record>,
}

impl Totals {
    pub fn stage(&mut self, record: &Record) {
        if self.staged.is_none() && record.damaged_lines == 0 && !record.counters.is_empty() {
            self.staged = Some(record.clone());
        }
    }

    pub fn abandon(&mut self) {
        self.staged = None;
    }

    pub fn commit(&mut self) {
        self.last = self.staged.take();
    }

    pub fn last(&self) -> Option<&Record> {
        self.last.as_ref()
    }

    /// Their increase since the last commit.
    pub fn gain(&self) -> Option<Record> {
        let (gain, gained) = self.compare()?;
        matches!(gain, Gain::Unbroken | Gain::Reset).then_some(gained)
    }

    /// Whether they have not been cleared since the last commit.
    pub fn is_unbroken(&self) -> bool {
        matches!(self.compare(), Some((Gain::Unbroken, _)))
    }

    fn compare(&self) -> Option<(Gain, Record)> {
        let mut gained = self.staged.clone()?;
        let earlier = PreviousReading {
            clock_ns: None,
            was_whole: true,
            seems_cut: false,
        };
        let gain = increase(Some(self.last.as_ref()?), &mut gained, None, earlier);
        Some((gain, gained))
    }
}

/// The traffic of one target that its known records do not explain.
pub(super) struct Remainder {
    /// Independent counts of all its traffic.
    totals: Vec<Cell>,
    explained: Cell,
    /// How many requests may count without such evidence.
    allowance: u64,
}

fn requests(cell: &Cell) -> u64 {
    cell.ops
        .iter()
        .map(|it| it.count)
        .fold(0, u64::saturating_add)
}

impl Remainder {
    pub fn new<'a>(totals: Vec<Cell>, known: impl Iterator<Item = &'a Cell>) -> Self {
        let mut explained = Cell::new(Who::Folded);
        known.for_each(|cell| explained.add(cell));
        Self {
            totals,
            explained,
            allowance: 0,
        }
    }

    /// Saved text may have only two readings. If the first had the whole list of exports and there
    /// are no totals, a few requests more likely belong to a new mount than to a skipped record.
    pub fn allow_few_requests(&mut self) {
        if self.totals.is_empty() {
            self.allowance = requests(&self.explained).min(FEW_REQUESTS);
        }
    }

    /// Whether `cell` counts. If it does, its traffic is subtracted from the remainder.
    pub fn admit(&mut self, cell: &Cell, origin: BaselineOrigin) -> bool {
        // A record that two responses lacked is new, unless the totals are far too small for it.
        let is_possible = |total: &Cell| {
            requests(cell)
                <= requests(total)
                    .saturating_mul(2)
                    .saturating_add(LATE_REQUESTS)
        };
        let is_likely = origin == BaselineOrigin::Likely
            && (self.totals.is_empty() || self.totals.iter().any(is_possible));
        if is_likely || cell.is_idle() {
            self.explained.add(cell);
            return true;
        }
        let left = self.allowance.checked_sub(requests(cell));
        if let Some(left) = left.filter(|_| origin == BaselineOrigin::Unproven) {
            self.allowance = left;
            return true;
        }
        // The totals are read a moment earlier than the record, so they may lack a little of it.
        let fits = |own: u64, total: u64, used: u64| own - own / 10 <= total.saturating_sub(used);
        let used = &self.explained;
        let is_admitted = self.totals.iter().any(|total| {
            fits(cell.read_bytes, total.read_bytes, used.read_bytes)
                && fits(cell.write_bytes, total.write_bytes, used.write_bytes)
                && (cell.ops.iter()).all(|it| fits(it.count, total.count(it.op), used.count(it.op)))
        });
        if is_admitted {
            self.explained.add(cell);
        }
        is_admitted
    }
}

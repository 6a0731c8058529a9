//! Traffic with no job id: one target's exports less its jobs.
//!
//! Jobs are read after exports, so they lead by a moment's traffic. That lead is carried as a
//! debt, or the next answer would show it as untagged. The lead of the baseline was never counted,
//! so when the lead falls below it, the difference is taken off at the jobs' present rate.

use std::collections::BTreeMap;

use lltop_model::load::ratio;
use lltop_model::op::Op;
use lltop_model::slice::{Cell, OpCount, Slice, Who};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    ReadBytes,
    WriteBytes,
    Requests(Op),
}

fn figures(slice: &Slice) -> BTreeMap<Figure, i128> {
    let total = slice.total();
    let requests = total
        .ops
        .iter()
        .filter(|counted| !counted.op.is_lock())
        .map(|counted| (Figure::Requests(counted.op), counted.count));
    let bytes = [
        (Figure::ReadBytes, total.read_bytes),
        (Figure::WriteBytes, total.write_bytes),
    ];
    requests
        .chain(bytes)
        .map(|(figure, amount)| (figure, i128::from(amount)))
        .collect()
}

#[derive(Debug, Default)]
pub(super) struct Balance {
    amounts: BTreeMap<Figure, i128>,
    /// What the exports have covered since the jobs were last read.
    exports_span_s: f64,
    /// By how much the lead is above its least so far.
    lead_s: f64,
}

impl Balance {
    pub fn add_exports(&mut self, slice: &Slice) {
        for (figure, amount) in figures(slice) {
            *self.amounts.entry(figure).or_default() += amount;
        }
        self.exports_span_s += slice.span_s.unwrap_or(0.0);
    }

    /// Takes the jobs' traffic off, and adds what is left over to their slice. Only the server's
    /// own clock (`is_timed`) can tell how the lead has changed.
    pub fn settle(&mut self, jobs: &mut Slice, is_timed: bool) {
        let tagged = figures(jobs);
        let span_s = jobs.span_s.unwrap_or(0.0);
        let exports_span_s = std::mem::take(&mut self.exports_span_s);
        let lead_s = if is_timed {
            self.lead_s + span_s - exports_span_s
        } else {
            0.0
        };
        self.lead_s = lead_s.max(0.0).min(span_s);
        let unmatched = ratio((-lead_s).max(0.0), span_s).unwrap_or(0.0);
        for (&figure, &amount) in &tagged {
            let balance = self.amounts.entry(figure).or_default();
            *balance -= amount;
            *balance -= ((amount as f64 * unmatched).round() as i128).min((*balance).max(0));
        }
        let mut untagged = Cell::new(Who::Untagged);
        for (figure, balance) in &mut self.amounts {
            let left = u64::try_from((*balance).max(0)).unwrap_or(u64::MAX);
            // The lead lies within the jobs' last span. More than that is traffic that the exports lost.
            *balance = (*balance).clamp(-tagged.get(figure).unwrap_or(&0), 0);
            match *figure {
                Figure::ReadBytes => untagged.read_bytes = left,
                Figure::WriteBytes => untagged.write_bytes = left,
                Figure::Requests(op) if left > 0 => untagged.add_op(OpCount::untimed(op, left)),
                Figure::Requests(_) => {}
            }
        }
        if untagged.is_idle() {
            return;
        }
        // It was gathered over the exports' span.
        if jobs.cells.is_empty() && exports_span_s > 0.0 {
            jobs.span_s = jobs.span_s.and(Some(exports_span_s));
        } else {
            untagged.extra_span_s = (exports_span_s - span_s).max(0.0) as f32;
        }
        jobs.cells.push(untagged);
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::target::Target;

    use super::*;

    fn slice(span_ms: u64, bytes_per_ms: u64) -> Slice {
        let cell = Cell {
            write_bytes: span_ms * bytes_per_ms,
            ..Cell::new(Who::Folded)
        };
        Slice {
            target: Target::new("fs-OST0000"),
            server: "oss1".into(),
            span_s: Some(span_ms as f64 / 1e3),
            locks_known: false,
            cells: vec![cell],
        }
    }

    /// Exports are read every second, and jobs, which write 100 bytes a millisecond, that much later.
    fn untagged(leads_ms: &[u64], bytes_per_ms: u64) -> Vec<u64> {
        let mut balance = Balance::default();
        let settle = |leads: &[u64]| {
            balance.add_exports(&slice(1000, 100 + bytes_per_ms));
            let mut jobs = slice(1000 + leads[1] - leads[0], 100);
            balance.settle(&mut jobs, true);
            jobs.cells.get(1).map_or(0, |cell| cell.write_bytes)
        };
        leads_ms.windows(2).map(settle).collect()
    }

    #[test]
    fn a_changing_delay_between_the_two_reads_invents_nothing_and_hides_nothing() {
        let leads_ms = [400, 100, 300, 50, 50, 50];
        assert_eq!(untagged(&leads_ms, 0), [0; 5]);
        assert_eq!(
            untagged(&leads_ms, 50),
            [50_000, 30_000, 70_000, 50_000, 50_000]
        );
    }

    #[test]
    fn with_job_statistics_off_the_rate_is_that_of_the_exports() {
        let (mut balance, mut jobs) = (Balance::default(), slice(1300, 0));
        jobs.cells.clear();
        balance.add_exports(&slice(1000, 70));
        balance.settle(&mut jobs, true);
        assert_eq!(
            (jobs.cells[0].write_bytes, jobs.span_s),
            (70_000, Some(1.0))
        );
    }
}

//! The last reading of each counter file of one node.

use foldhash::HashMap;
use lltop_lustre::stats::Record;

use super::response::Counters;
use crate::counters::Window;
use crate::counters::increase::{Gain, PreviousReading, increase};
use crate::counters::span::Moment;

/// A file that was missing for a while may come back with its lifetime totals.
const RESPONSES_KEPT: u64 = 100;

#[derive(Debug, Default)]
pub(crate) struct Baselines {
    /// A single reading gives its totals.
    pub is_lifetime: bool,
    kept: HashMap<String, Kept>,
    responses: u64,
    /// For the whole of the last response, and of the current one.
    last: Option<Moment>,
    now: Moment,
    last_seems_cut: bool,
    pub damaged_lines: u64,
}

#[derive(Debug)]
struct Kept {
    record: Record,
    moment: Moment,
    response: u64,
}

pub(crate) struct FileIncrease {
    pub record: Record,
    pub span_s: Option<f64>,
    /// It was cleared, or another mount took the name: some of the span is lost.
    pub is_short: bool,
    /// How many responses it also covers, in which the file was missing or damaged.
    pub missed_responses: u64,
}

impl FileIncrease {
    /// Whether it covers exactly the time since the last response.
    pub fn is_whole(&self) -> bool {
        !self.is_short && self.missed_responses == 0
    }
}

impl Baselines {
    pub fn begin(&mut self, window: Option<Window>, last_seems_cut: bool) {
        self.last_seems_cut = last_seems_cut;
        self.now = Moment {
            clock_ns: None,
            window,
        };
        self.responses += 1;
        self.damaged_lines = 0;
    }

    /// Ends the response, and returns the node's clock.
    pub fn end(&mut self) -> Option<u64> {
        let responses = self.responses;
        self.kept
            .retain(|_, kept| responses - kept.response < RESPONSES_KEPT);
        // Saved text of a node without mounts has no time.
        let clock_ns = self.now.clock_ns;
        self.last = Some(match self.last {
            Some(last) if clock_ns.is_none() && self.now.window.is_none() => last,
            _ => self.now,
        });
        clock_ns
    }

    pub fn knows(&self, counters: &Counters) -> bool {
        self.kept.contains_key(&counters.name)
    }

    pub fn is_first(&self) -> bool {
        self.responses == 1 && !self.is_lifetime
    }

    /// `None` if the increase is unknown. `is_new_mount`: the last response certainly lacked its mount.
    pub fn advance(&mut self, counters: Counters, is_new_mount: bool) -> Option<FileIncrease> {
        let Counters { name, mut record } = counters;
        let now = Moment {
            clock_ns: record.snapshot_ns,
            ..self.now
        };
        self.now.clock_ns = self.now.clock_ns.into_iter().chain(now.clock_ns).min();
        if record.damaged_lines > 0 {
            self.damaged_lines += u64::from(record.damaged_lines);
            return None;
        }
        let is_stale = |kept: &Kept| kept.response + 1 < self.responses;
        // The kernel may give a new mount the name of one that is long gone.
        let kept = self.kept.get(&name);
        let kept = kept.filter(|kept| !is_stale(kept) || kept.record.start_ns == record.start_ns);
        let then = kept.map(|kept| kept.moment).or(self.last);
        // A first response may have skipped the mount, and saved text may have been cut before it.
        let is_new_mount = is_new_mount && self.responses > 2 && self.now.window.is_some();
        let earlier = PreviousReading {
            clock_ns: then.and_then(|then| now.clock_at(then)),
            was_whole: is_new_mount || self.is_lifetime,
            seems_cut: self.last_seems_cut,
        };
        let mut gained = record.clone();
        let gain = increase(kept.map(|kept| &kept.record), &mut gained, None, earlier);
        record.ending = gained.ending;
        let gained = FileIncrease {
            record: gained,
            span_s: then.and_then(|then| now.since(then)),
            is_short: gain == Gain::Reset,
            missed_responses: kept.map_or(0, |kept| self.responses - kept.response - 1),
        };
        // If the damage persists, the file really has this content now.
        if !gain.is_damage() || gained.missed_responses > 0 {
            let kept = Kept {
                record,
                moment: now,
                response: self.responses,
            };
            self.kept.insert(name, kept);
        }
        (gain != Gain::Baseline && !gain.is_damage()).then_some(gained)
    }
}

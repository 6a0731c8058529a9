//! Puts the frames of many files in order, so that no moment is covered twice.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;
use lltop_model::timeline::Mark;

use crate::scan::Found;
use crate::seal;

const MAX_ODDITIES: usize = 1000;

/// All that stays in memory of a frame. Unknown figures are NaN.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub offset: u64,
    time_ns: u64,
    run: u64,
    pub file: u32,
    pub bytes: u32,
    sequence: u32,
    span_s: f32,
    bytes_per_s: f32,
    req_per_s: f32,
    complete: bool,
}

impl Entry {
    pub fn new(file: u32, found: &Found) -> Self {
        let Found { seal, offset, .. } = found;
        let small = |figure: Option<f64>| figure.map_or(f32::NAN, |figure| figure as f32);
        Self {
            offset: *offset,
            time_ns: seal::nanoseconds(seal.time),
            run: seal.run,
            file,
            bytes: seal.frame_bytes.try_into().unwrap_or(u32::MAX),
            sequence: seal.sequence,
            span_s: small(seal.mark.span_s),
            bytes_per_s: small(seal.mark.bytes_per_s),
            req_per_s: small(seal.mark.req_per_s),
            complete: seal.mark.complete,
        }
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_nanosecond(self.time_ns.into()).unwrap_or(Timestamp::MAX)
    }

    pub fn mark(&self) -> Mark {
        let known = |figure: f32| figure.is_finite().then_some(f64::from(figure));
        Mark {
            time: Some(self.time()),
            span_s: known(self.span_s),
            bytes_per_s: known(self.bytes_per_s),
            req_per_s: known(self.req_per_s),
            complete: self.complete,
        }
    }

    fn start_ns(&self) -> u64 {
        let span_ns = (f64::from(self.span_s) * 1e9) as u64;
        self.time_ns.saturating_sub(span_ns.max(1))
    }
}

/// What a reader should know about the order of frames.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Oddity {
    Lost {
        frames: u32,
        after: Timestamp,
        before: Timestamp,
    },
    ClockBack {
        from: Timestamp,
        to: Timestamp,
    },
}

/// Frames that were left out, since others cover their time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Overlap {
    pub frames: usize,
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Debug, Default)]
pub struct Index {
    entries: VecDeque<Entry>,
    dropped: usize,
    /// The run of the last frame that was taken, and the latest time that any has reached.
    reach: Option<(u64, u64)>,
    pub oddities: Vec<Oddity>,
    pub unlisted_oddities: usize,
    pub overlap: Option<Overlap>,
}

impl Index {
    pub fn positions(&self) -> Range<usize> {
        self.dropped..self.dropped + self.entries.len()
    }

    pub fn get(&self, position: usize) -> Option<&Entry> {
        self.entries.get(position.checked_sub(self.dropped)?)
    }

    pub fn drop_leading(&mut self, gone: impl Fn(&Entry) -> bool) {
        while self.entries.front().is_some_and(&gone) {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    /// One recorder's frames keep their order, even where its clock stepped back: they never
    /// count the same traffic. Another's frame is taken only if it starts after all before it.
    pub fn extend(&mut self, mut found: Vec<Entry>) {
        found.sort_unstable_by_key(|entry| (entry.run, entry.sequence, entry.file));
        let mut reached = HashMap::default();
        let mut order: Vec<(u64, usize)> = Vec::with_capacity(found.len());
        for (at, entry) in found.iter().enumerate() {
            let latest = reached.entry(entry.run).or_insert(0);
            *latest = entry.time_ns.max(*latest);
            order.push((*latest, at));
        }
        order.sort_unstable();
        self.entries.reserve(found.len());
        order.into_iter().for_each(|(_, at)| self.push(found[at]));
    }

    fn push(&mut self, entry: Entry) {
        let last = self.entries.back().filter(|last| last.run == entry.run);
        let is_new = match (last, self.reach) {
            (Some(last), _) => entry.sequence > last.sequence,
            (None, Some((run, reach_ns))) => run == entry.run || entry.start_ns() >= reach_ns,
            (None, None) => true,
        };
        if !is_new {
            let time = entry.time();
            let overlap = self.overlap.get_or_insert(Overlap {
                frames: 0,
                from: time,
                to: time,
            });
            overlap.frames += 1;
            (overlap.from, overlap.to) = (overlap.from.min(time), overlap.to.max(time));
            return;
        }
        if let Some(last) = last {
            let (before, now) = (last.time(), entry.time());
            let frames = entry.sequence - last.sequence - 1;
            self.oddities.extend((frames > 0).then_some(Oddity::Lost {
                frames,
                after: before,
                before: now,
            }));
            self.oddities
                .extend((now < before).then_some(Oddity::ClockBack {
                    from: before,
                    to: now,
                }));
            self.unlisted_oddities += self.oddities.len().saturating_sub(MAX_ODDITIES);
            self.oddities.truncate(MAX_ODDITIES);
        }
        let reach_ns = self.reach.map_or(0, |(_, reach_ns)| reach_ns);
        self.reach = Some((entry.run, reach_ns.max(entry.time_ns)));
        self.entries.push_back(entry);
    }
}

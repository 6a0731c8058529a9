//! Orders the frames of many files, and omits overlapping ones so that no traffic is counted twice.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;
use lltop_model::timeline::Mark;

use crate::scan::FoundFrame;
use crate::seal;

const MAX_DISCONTINUITIES: usize = 1000;

/// The part of a frame that stays in memory. Unknown values are NaN.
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
    pub fn new(file: u32, found: &FoundFrame) -> Self {
        let FoundFrame { seal, offset, .. } = found;
        let to_f32 = |value: Option<f64>| value.map_or(f32::NAN, |value| value as f32);
        Self {
            offset: *offset,
            time_ns: seal::nanoseconds(seal.time),
            run: seal.run,
            file,
            bytes: seal.frame_bytes.try_into().unwrap_or(u32::MAX),
            sequence: seal.sequence,
            span_s: to_f32(seal.mark.span_s),
            bytes_per_s: to_f32(seal.mark.bytes_per_s),
            req_per_s: to_f32(seal.mark.req_per_s),
            complete: seal.mark.complete,
        }
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_nanosecond(self.time_ns.into()).unwrap_or(Timestamp::MAX)
    }

    pub fn mark(&self) -> Mark {
        let known = |value: f32| value.is_finite().then_some(f64::from(value));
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

/// A gap or a clock change between two consecutive frames, which is reported to the user.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Discontinuity {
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

/// Frames that were omitted because other frames cover the same time.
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
    /// The run of the last accepted frame, and the latest time of any accepted frame.
    latest: Option<(u64, u64)>,
    pub discontinuities: Vec<Discontinuity>,
    pub unlisted_discontinuities: usize,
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

    /// Adds frames in time order. One recorder's frames keep their original order even if its clock
    /// was set back, because they never count the same traffic. A frame from another recorder is
    /// accepted only if it starts after all earlier frames have ended.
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
        let is_new = match (last, self.latest) {
            (Some(last), _) => entry.sequence > last.sequence,
            (None, Some((run, latest_ns))) => run == entry.run || entry.start_ns() >= latest_ns,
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
            self.discontinuities
                .extend((frames > 0).then_some(Discontinuity::Lost {
                    frames,
                    after: before,
                    before: now,
                }));
            self.discontinuities
                .extend((now < before).then_some(Discontinuity::ClockBack {
                    from: before,
                    to: now,
                }));
            self.unlisted_discontinuities += self
                .discontinuities
                .len()
                .saturating_sub(MAX_DISCONTINUITIES);
            self.discontinuities.truncate(MAX_DISCONTINUITIES);
        }
        let latest_ns = self.latest.map_or(0, |(_, latest_ns)| latest_ns);
        self.latest = Some((entry.run, latest_ns.max(entry.time_ns)));
        self.entries.push_back(entry);
    }
}

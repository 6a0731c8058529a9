//! Turns what the filter prints back into records of plain text, for the counter parser.

use std::sync::Arc;

use foldhash::HashMap;
use lltop_transport::memory;

use super::edit;
use crate::counters::{FilterHints, MAX_EXPORTS, MAX_NIDS, Position, Scope, ServerCounters};

// The first byte of an instruction. Any other line is part of the text of the previous instruction.
const RAW: u8 = 0o1;
const OLD: u8 = 0o2;
const NEW: u8 = 0o3;
const EDIT: u8 = 0o4;
const GONE: u8 = 0o5;
const DROP: u8 = 0o6;
const TIMES: u8 = 0o16;
const NID: u8 = 0o17;
const TOTAL: u8 = 0o20;
const TICK: u8 = 0o21;
const SINCE: u8 = 0o22;
const IDLE: u8 = 0o23;
const ALL_SENT: u8 = 0o24;

/// The filter restarts after this many refused responses in a row. Each one that lacks records
/// brings their old text, so an early restart costs less.
const MAX_REFUSALS: u8 = 3;
/// A record is a few kB.
const MAX_RECORD_BYTES: usize = 256 << 10;
/// At 100 ticks per second, no response lasts this long.
const MAX_TICKS: usize = 1 << 20;
/// The counters of idle records are kept only while lltop uses less memory than this.
const MEMORY_FOR_IDLE: u64 = 256 << 20;
/// For an export that comes without its times. The parser takes no clock from it.
const NO_TIMES: &[u8] = b"snapshot_time             0.000000000 secs.nsecs\n";

/// Decodes the output of one run of the filter.
#[derive(Debug, Default)]
pub struct Decoder {
    streams: [Stream; 2],
    is_jobs: bool,
    /// The response comes as plain text, and the filter only learns from it.
    is_full: bool,
    /// The filter has no earlier response.
    is_first: bool,
    /// Tests set it to simulate a process that is short of memory.
    pub(super) is_always_lean: bool,
    ticks: Ticks,
    /// The tick at which the records that follow were last read.
    since: u64,
    idle_records: usize,
    instruction: Option<Instruction>,
    text: Vec<u8>,
    times: Vec<u8>,
    /// The number of records on the server. The filter sends it after the last changed record.
    total: Option<u64>,
    is_lost: bool,
    nids: Vec<Arc<str>>,
}

/// The responses about exports, or those about jobs.
#[derive(Debug, Default)]
struct Stream {
    /// The last text of the records that changed recently.
    cached: HashMap<u64, Vec<u8>>,
    /// The number of responses refused since the last accepted one; `None` until one is accepted.
    refusals: Option<u8>,
    /// The ticks of the last accepted response.
    ticks: Ticks,
    idle: Idle,
}

/// What the baseline has of the idle records. They are needed only if the filter is lost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Idle {
    #[default]
    Arriving,
    Complete,
    /// Memory was short, so only the filter has them.
    Dropped,
}

/// The position in the parser's timeline of each tick of one response.
#[derive(Debug, Default)]
struct Ticks {
    first: u64,
    marks: Vec<Position>,
}

impl Ticks {
    fn push(&mut self, tick: u64, mark: Position) {
        if self.marks.is_empty() {
            self.first = tick;
        }
        if self.marks.len() < MAX_TICKS {
            self.marks.push(mark);
        }
    }

    fn mark(&self, tick: u64) -> Option<Position> {
        let at = usize::try_from(tick.checked_sub(self.first)?).ok()?;
        self.marks.get(at).copied()
    }
}

/// An instruction that is followed by text.
#[derive(Debug, Clone, Copy)]
enum Instruction {
    Raw,
    Old(u64),
    New(u64),
    Times,
    Idle,
}

impl Decoder {
    /// Prepares for a response, and returns the verb of its request. `has_baseline` means that there
    /// is an earlier response, so a new filter must send everything.
    pub fn begin(
        &mut self,
        scope: Scope,
        has_baseline: bool,
        counters: &mut ServerCounters,
    ) -> &'static str {
        self.is_jobs = scope == Scope::Jobs;
        (self.instruction, self.total) = (None, None);
        (self.ticks, self.since) = (Ticks::default(), 0);
        let stream = &mut self.streams[usize::from(self.is_jobs)];
        if stream
            .refusals
            .take_if(|count| *count == MAX_REFUSALS)
            .is_some()
        {
            counters.lose_unlisted(scope);
        }
        self.is_first = stream.refusals.is_none();
        self.is_full = self.is_first && has_baseline;
        if self.is_first {
            stream.idle = Idle::Arriving;
        }
        if stream.idle == Idle::Arriving && !self.has_memory() {
            self.stream().idle = Idle::Dropped;
        }
        let stream = self.stream();
        let verbs = match stream.refusals {
            Some(0) => ["keep", "keep lean"],
            Some(_) => ["undo", "undo lean"],
            None if has_baseline => ["full", "full lean"],
            None => ["start", "start lean"],
        };
        if stream.refusals != Some(0) {
            stream.cached = HashMap::default();
        }
        stream.refusals = stream.refusals.map(|count| count + 1);
        verbs[usize::from(stream.idle == Idle::Dropped)]
    }

    /// Call it after the response was committed.
    pub fn accept(&mut self) {
        let ticks = std::mem::take(&mut self.ticks);
        let stream = self.stream();
        (stream.refusals, stream.ticks) = (Some(0), ticks);
    }

    /// The number of records on the server, including unchanged ones, if the response is complete
    /// and valid.
    pub fn total(&self) -> Option<u64> {
        self.total.filter(|_| !self.is_lost)
    }

    /// Returns the NIDs that the filter first saw since the last call, busy or not.
    pub fn take_nids(&mut self) -> Vec<Arc<str>> {
        std::mem::take(&mut self.nids)
    }

    /// Decodes whole lines, and passes the records to `counters`.
    pub fn feed(&mut self, mut text: &[u8], counters: &mut ServerCounters) {
        while !text.is_empty() && !self.is_lost {
            let is_instruction =
                |at: &usize| matches!(text.get(*at), Some(RAW..=DROP | TIMES..=ALL_SENT));
            let mut line_starts = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
            let piece;
            let understood = if is_instruction(&0) {
                (piece, text) = text.split_at(line_starts.next().unwrap_or(text.len()));
                self.finish(counters)
                    .and_then(|()| self.execute(piece, counters))
            } else {
                (piece, text) =
                    text.split_at(line_starts.find(is_instruction).unwrap_or(text.len()));
                self.gather(piece, counters)
            };
            self.is_lost = understood.is_none();
        }
    }

    fn gather(&mut self, lines: &[u8], counters: &mut ServerCounters) -> Option<()> {
        match self.instruction? {
            Instruction::Raw => counters.feed(lines),
            _ => self.text.extend_from_slice(lines),
        }
        (self.text.len() <= MAX_RECORD_BYTES).then_some(())
    }

    /// Executes the instruction whose text has ended.
    fn finish(&mut self, counters: &mut ServerCounters) -> Option<()> {
        let mut text = std::mem::take(&mut self.text);
        let id = match self.instruction.take() {
            None | Some(Instruction::Raw) => return Some(()),
            Some(Instruction::Times) => {
                self.times = text;
                return Some(());
            }
            Some(Instruction::Idle) => return self.take_idle(&text, counters),
            Some(Instruction::Old(id)) => id,
            Some(Instruction::New(id)) => {
                let recalled = self.recalled(false);
                if let Some(old) = self.cached().get(&id) {
                    counters.recall(old, recalled);
                }
                self.stage(&text, counters)?;
                id
            }
        };
        text.shrink_to_fit();
        self.cached().insert(id, text);
        (self.cached().len() <= MAX_EXPORTS).then_some(())
    }

    fn execute(&mut self, line: &[u8], counters: &mut ServerCounters) -> Option<()> {
        let (&instruction, rest) = line.strip_suffix(b"\n")?.split_first()?;
        let rest = str::from_utf8(rest).ok()?;
        let (number, edits) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        let number = number.parse::<u64>().ok();
        match instruction {
            RAW => self.instruction = Some(Instruction::Raw),
            OLD => self.instruction = Some(Instruction::Old(number?)),
            NEW => self.instruction = Some(Instruction::New(number?)),
            TIMES => self.instruction = Some(Instruction::Times),
            IDLE => self.instruction = Some(Instruction::Idle),
            TICK => {
                let mark = counters.note_time(edits.trim(), self.scope());
                self.ticks.push(number?, mark);
            }
            SINCE => self.since = number?,
            ALL_SENT if self.stream().idle == Idle::Arriving => self.stream().idle = Idle::Complete,
            EDIT => {
                let old = self.cached().remove(&number?)?;
                let places = if self.is_jobs {
                    edit::JOB
                } else {
                    edit::EXPORT
                };
                let new = edit::apply(&old, edits, places)?;
                counters.recall(&old, self.recalled(false));
                self.stage(&new, counters)?;
                self.cached().insert(number?, new);
            }
            GONE => drop(counters.recall(&self.cached().remove(&number?)?, self.recalled(true))),
            DROP => drop(self.cached().remove(&number?)),
            NID if self.nids.len() < MAX_NIDS => self.nids.push(rest.into()),
            TOTAL => {
                self.total = Some(number?);
                let (scope, idle) = (self.scope(), self.stream().idle);
                if !self.is_full {
                    counters.set_lacks_idle(scope, idle != Idle::Complete);
                    counters.end_changes(scope, idle != Idle::Dropped);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn scope(&self) -> Scope {
        match self.is_jobs {
            true => Scope::Jobs,
            false => Scope::Clients,
        }
    }

    fn stream(&mut self) -> &mut Stream {
        &mut self.streams[usize::from(self.is_jobs)]
    }

    fn cached(&mut self) -> &mut HashMap<u64, Vec<u8>> {
        &mut self.stream().cached
    }

    fn recalled(&self, is_gone: bool) -> FilterHints {
        let mark = self.streams[usize::from(self.is_jobs)]
            .ticks
            .mark(self.since);
        FilterHints { mark, is_gone }
    }

    fn has_memory(&self) -> bool {
        !self.is_always_lean && memory::uses_less_than(MEMORY_FOR_IDLE)
    }

    fn take_idle(&mut self, text: &[u8], counters: &mut ServerCounters) -> Option<()> {
        // Many servers respond at once, so a check at the start of each response is not enough.
        self.idle_records += 1;
        if self.idle_records.is_multiple_of(512) && !self.has_memory() {
            self.stream().idle = Idle::Dropped;
        }
        match (self.stream().idle, self.is_first) {
            (Idle::Dropped, _) => {}
            (_, true) => self.stage(text, counters)?,
            (_, false) => {
                let (mark, is_gone) = (None, false);
                counters.recall(text, FilterHints { mark, is_gone });
            }
        }
        Some(())
    }

    fn stage(&mut self, text: &[u8], counters: &mut ServerCounters) -> Option<()> {
        let (name, body) = text.split_at(memchr::memchr(b'\n', text)? + 1);
        let times = std::mem::take(&mut self.times);
        let times = match times.as_slice() {
            [] if !self.is_jobs => NO_TIMES,
            times => times,
        };
        counters.feed(&[name, times, body].concat());
        counters.end_block();
        Some(())
    }
}
